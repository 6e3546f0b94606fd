import { isError } from '../check/hit.ts'
import type { Context } from '../context/context.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { brief } from '../json.ts'
import type { Children } from '../log/replay/index.ts'
import { type Phrase, phrase } from '../text/phrase.ts'
import { examineSession } from './session.ts'
import type { VerdictCache } from './verdict-cache.ts'

const brokenChild = phrase<{ name: string; isMember: boolean; code: string; command: string }>(
  'children/broken',
  ({ name, isMember, code, command }) => ({
    en: `Its ${isMember ? 'member' : 'child'} ${name} has an error of its own (${code}), in a log that this command left alone: ${command}`,
    zh: `它的${isMember ? '成员' : '子智能体'} ${name} 自己的日志也有错误（${code}），本命令没有处理那份日志：${command}`,
  }),
)

/** A note for each child that has an error, apart from those that the user named too. */
export async function brokenChildren(
  context: Context,
  children: Children,
  named: readonly SessionEntry[],
  cache?: VerdictCache,
): Promise<Phrase[]> {
  const notes: Phrase[] = []
  for (const { id, name } of children) {
    const entry = context.session(id)
    if (!entry || named.includes(entry)) continue
    const error = (await examineSession(context, context.around(entry), true, cache)).found.find(isError)
    if (!error) continue
    const command = error.fix ?? context.command(['doctor', context.nameOf(entry)])
    notes.push(brokenChild({ name: brief(name ?? id), isMember: name !== undefined, code: error.code, command }))
  }
  return notes
}
