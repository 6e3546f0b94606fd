import fs from 'node:fs'
import { brief } from '../../json.ts'
import type { Phrase } from '../../text/phrase.ts'
import { phrase } from '../../text/phrase.ts'
import { grouped, plural } from '../../text/words.ts'
import type { Imported } from './session.ts'

const RESULTS = {
  extended: phrase('import/extended', () => ({
    en: 'The imported copy goes further, and extends the one that was here.',
    zh: '导入的副本内容更多，已接在原有会话之后。',
  })),
  added: phrase('import/added', () => ({ en: 'It is new in this home.', zh: '这是当前主目录中的新会话。' })),
}

const beside = phrase<{ source: string }>('import/beside', ({ source }) => ({
  en: `${source} went on differently here, or was trimmed or scrubbed, so this copy is a fork beside it. Any children stay with that one.`,
  zh: `${source} 在这里有不同的后续对话，或经过了 trim 或 scrub，因此导入的副本成为它旁边的一个分叉。子会话仍属于原会话。`,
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
  en: `This home has all of ${plural(count, 'session')} already.`,
  zh: `有 ${grouped(count)} 个会话的全部内容已在当前主目录中。`,
}))

export const staysPut = phrase('import/stays-put', () => ({
  en: 'A session that is here already keeps its project, whatever --map says. `relocate` moves it.',
  zh: '已在当前主目录中的会话仍属于原来的项目，不受 --map 影响。可用 `relocate` 移动。',
}))

export function notesOn({ source, result, cwd, access, routes = [] }: Imported): Phrase[] {
  if (result === 'already-here') return []
  return [
    result === 'beside' ? beside({ source }) : RESULTS[result](),
    ...(access.wider
      ? [wider({ sandbox: brief(access.sandbox ?? 'workspace-write'), isNew: result !== 'extended' })]
      : []),
    ...(routes.length > 0 && result !== 'extended' ? [bringsRoutes({ routes: brief(routes.join(', ')) })] : []),
    ...(cwd !== null && !fs.existsSync(cwd) ? [noFolder({ dir: brief(cwd) })] : []),
  ]
}
