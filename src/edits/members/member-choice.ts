// Which sessions `--member` and `--members` stand for.

import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import { hostHas } from '../../home/host.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { brief } from '../../json.ts'
import { catalogName } from '../../log/child-names.ts'
import type { Replay } from '../../log/replay/index.ts'
import { type Phrase, phrase } from '../../text/phrase.ts'
import { verbatim } from '../../text/text.ts'
import { grouped, plural } from '../../text/words.ts'
import type { Vault } from '../../write/vault.ts'
import { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { childNamed, descendantsOf, refuseUnresumable } from './children.ts'
import { logOf } from './family.ts'
import { memberNamed } from './roster.ts'

export interface MemberChoice {
  /** The session is a lead, and the change is for its member of this name. */
  member?: string | undefined
  /** The same, for all its members. */
  members?: boolean | undefined
}

interface Chosen {
  entries: SessionEntry[]
  notes?: Phrase[]
}

const leftOut = phrase<{ count: number }>('member/left-out', ({ count }) => ({
  en: `Left out: ${plural(count, 'member')} that the host cannot resume. \`members\` says why.`,
  zh: `跳过 ${grouped(count)} 个宿主无法恢复的成员。\`members\` 会说明原因。`,
}))

function onRoster(context: Context, lead: SessionEntry, { team, facts }: Replay, member: string | undefined): Chosen {
  if (member !== undefined) {
    const newer = facts.catalog.find(({ data }) => catalogName(data) === member)
    if (newer && ![...team.members.values()].some(({ name }) => name === member)) {
      const [name, id] = [brief(member), brief(newer.data.childId)]
      const fix = context.command(['repair', context.nameOf(lead)])
      throw failure('not-found', {
        en: `"${name}" is a name that a newer release gave to the child ${id}. This host knows no such names, so give that id as the session. The lead opens only after: ${fix}`,
        zh: `“${name}”是较新的版本给子智能体 ${id} 起的名称。此宿主不认识这类名称，请直接用该 id 指定会话。负责人的会话要先修复才能打开：${fix}`,
      })
    }
    return { entries: [logOf(context, memberNamed(team, member).id, verbatim(member))] }
  }
  const roster = [...team.members.values()].filter(({ id, phase }) => phase !== 'failed' || context.session(id))
  if (roster.length === 0)
    throw failure('not-found', {
      en: `${lead.id} has no Team members. \`members\` lists its other children, which take their own id.`,
      zh: `${lead.id} 没有团队成员。\`members\` 会列出它的其他子智能体，请直接使用它们各自的 id。`,
    })
  return { entries: roster.map(({ id, name }) => logOf(context, id, verbatim(name))) }
}

async function amongChildren(
  context: Context,
  lead: SessionEntry,
  replay: Replay,
  member: string | undefined,
): Promise<Chosen> {
  const children = await descendantsOf(context, lead, replay)
  if (member !== undefined) {
    const { id, obstacle } = childNamed(context, replay, children, member)
    if (obstacle) refuseUnresumable(member, obstacle)
    return { entries: [logOf(context, id, verbatim(member))] }
  }
  // Every child that was ever started is a member, so one that is gone must not stand in the way of the others.
  const entries = children.flatMap(({ id, obstacle }) => (obstacle ? [] : (context.session(id) ?? [])))
  if (entries.length === 0)
    throw failure('not-found', {
      en: `${lead.id} has no member that the host can resume.`,
      zh: `${lead.id} 没有宿主可以恢复的成员。`,
    })
  const count = children.length - entries.length
  return { entries, ...(count > 0 && { notes: [leftOut({ count })] }) }
}

async function findChosen(context: Context, entry: SessionEntry, { member, members }: MemberChoice): Promise<Chosen> {
  if (member !== undefined && members)
    throw failure('usage', { en: 'Give --member or --members, not both.', zh: '--member 和 --members 只能指定一个。' })
  if (member === undefined && !members) return { entries: [entry] }
  const { replay } = await context.replay(entry)
  return (hostHas(context.host, 'named-children') ? amongChildren : onRoster)(context, entry, replay, member)
}

export async function planEach(
  named: { context: Context; vault: Vault; entry: SessionEntry },
  choice: MemberChoice,
  plan: (bench: Workbench) => Promise<Part>,
): Promise<Part[]> {
  const { entries, notes } = await findChosen(named.context, named.entry, choice)
  const parts: Part[] = []
  for (const entry of entries) parts.push(await Workbench.use({ ...named, entry }, plan))
  return notes ? [...parts, { changes: [], storeEdits: [], notes }] : parts
}
