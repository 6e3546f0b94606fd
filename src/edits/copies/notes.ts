import fs from 'node:fs'
import { brief } from '../../json.ts'
import type { Access } from '../../log/replay/facts.ts'
import type { Phrase } from '../../text/phrase.ts'
import { phrase } from '../../text/phrase.ts'
import { grouped, plural } from '../../text/words.ts'

/** What became of one session of the source. */
export interface Imported {
  /** Its id there, and here. They differ where a branch has another id in each home. */
  source: string
  id: string
  result: 'added' | 'extended' | 'mended' | 'beside' | 'already-here'
  cwd: string | null
  /** What it may do when it is resumed, and whether that is more than this home's copy, or else `workspace-write`, allows. */
  access: Access & { wider: boolean }
  /** The routes that it may give its children, if it has a policy. */
  routes?: string[]
}

const RESULTS = {
  extended: phrase('import/extended', () => ({
    en: 'The imported copy goes further, and extends the one that was here.',
    zh: '导入的副本内容更多，多出的部分接在原有会话之后。',
  })),
  added: phrase('import/added', () => ({ en: 'It is new in this home.', zh: '这是当前主目录中的新会话。' })),
}

const beside = phrase<{ source: string }>('import/beside', ({ source }) => ({
  en: `${source} has different turns in this home, so both are kept: this copy becomes a separate session beside it.`,
  zh: `${source} 在这里有不同的后续对话，因此两份都保留：导入的副本成为它旁边的一个独立会话。`,
}))

export const mendedFromSource = phrase('import/mended', () => ({
  en: 'Missing or damaged parts of the log here are mended from the imported copy.',
  zh: '本机日志中缺失或损坏的部分借助导入的副本修复。',
}))

export const salvaged = phrase('import/salvaged', () => ({
  en: 'The imported copy has faults, so it is repaired on the way in. The source stays as it is.',
  zh: '导入的副本有问题，因此导入的是它修复后的内容。来源保持不变。',
}))

export const eventsGivenUp = phrase<{ count: number }>('import/given-up', ({ count }) => ({
  en: `The imported copy lacks ${plural(count, 'event')} of the log here, such as a compaction, which only the backup keeps. No prompt or reply is among them.`,
  zh: `导入的副本缺少本机日志中的 ${grouped(count)} 个事件（例如上下文压缩），它们只保留在备份中。其中没有任何提问或回复。`,
}))

export const archivedTwice = phrase<{ id: string }>('import/archived-twice', ({ id }) => ({
  en: `The imported session was split at another turn. Its archives also hold the turns of ${brief(id)}, which you can delete.`,
  zh: `导入的会话是在另一轮拆分的。它的归档会话同样包含 ${brief(id)} 中的各轮，因此可以删除后者。`,
}))

export const staysRemoved = phrase<{ id: string }>('import/stays-removed', ({ id }) => ({
  en: `Not imported: ${brief(id)}, with any newer turns and children, since it holds what you removed from this home. To bring it back, name it or add --bring-back.`,
  zh: `未导入：${brief(id)}（包括它较新的轮次和子会话），因为其中含有你已从这个主目录中移除的内容。如需找回，请指定该会话，或加上 --bring-back。`,
}))

export const staysHidden = phrase<{ id: string }>('import/stays-hidden', ({ id }) => ({
  en: `The source's ${brief(id)} still has text that you trimmed or scrubbed here, which stays out. If it is a secret, scrub the source too, and scrub this home again, since the new turns may repeat it.`,
  zh: `来源中的 ${brief(id)} 仍含有你在这里用 trim 或 scrub 去掉的文字，这些文字不会导入。如果那是密钥，请对来源也运行 scrub；新导入的轮次可能再次提到它，因此请对这个主目录再运行一次。`,
}))

export const broughtBack = phrase('import/brought-back', () => ({
  en: 'As you asked, it comes with what you had removed, trimmed or scrubbed here.',
  zh: '按你的要求，你曾在这里移除或用 trim、scrub 去掉的内容也一并导入。',
}))

const wider = phrase<{ sandbox: string; isNew: boolean }>('import/wider', ({ sandbox, isNew }) => ({
  en: `It resumes with ${sandbox}, which is wider than ${isNew ? 'workspace-write' : 'it had here'}. \`set-preset\` narrows it.`,
  zh: `它恢复时的权限是 ${sandbox}，比${isNew ? ' workspace-write ' : '它在这里原有的权限'}更宽。可用 \`set-preset\` 收紧。`,
}))

const bringsRoutes = phrase<{ routes: string }>('import/routes', ({ routes }) => ({
  en: `It may give its children these routes: ${routes}. \`routes set\` changes that.`,
  zh: `它可以给子智能体使用这些模型路由：${routes}。可用 \`routes set\` 更改。`,
}))

const noFolder = phrase<{ dir: string }>('import/no-folder', ({ dir }) => ({
  en: `Its project, ${dir}, does not exist here, and the session cannot go on without it. \`relocate\` says where it is.`,
  zh: `它的项目 ${dir} 在本机不存在，会话因此无法继续。可用 \`relocate\` 指明它的位置。`,
}))

export const attachmentsMissing = phrase<{ count: number }>('import/attachments-missing', ({ count }) => ({
  en: `${plural(count, 'attachment')} could not be found in the source. \`doctor\` says whether that stops a session.`,
  zh: `有 ${grouped(count)} 个附件在来源中找不到。可用 \`doctor\` 查看这是否会影响会话。`,
}))

export const alreadyHere = phrase<{ count: number }>('import/already-here', ({ count }) => ({
  en: `Already in this home, with nothing new to import: ${plural(count, 'session')}.`,
  zh: `有 ${grouped(count)} 个会话已在当前主目录中，没有需要导入的新内容。`,
}))

export const staysPut = phrase('import/stays-put', () => ({
  en: 'A session that is here already keeps its project, whatever --map says. `relocate` moves it.',
  zh: '已在当前主目录中的会话仍属于原来的项目，不受 --map 影响。可用 `relocate` 移动。',
}))

export function notesOn({ source, result, cwd, access, routes = [] }: Imported): Phrase[] {
  if (result === 'already-here' || result === 'mended') return []
  return [
    result === 'beside' ? beside({ source }) : RESULTS[result](),
    ...(access.wider
      ? [wider({ sandbox: brief(access.sandbox ?? 'workspace-write'), isNew: result !== 'extended' })]
      : []),
    ...(routes.length > 0 && result !== 'extended' ? [bringsRoutes({ routes: brief(routes.join(', ')) })] : []),
    ...(cwd !== null && !fs.existsSync(cwd) ? [noFolder({ dir: brief(cwd) })] : []),
  ]
}
