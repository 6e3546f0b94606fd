// What a user gives up when a log of a newer release is mended for an older one.

import { type Phrase, phrase } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'

const GIVEN_UP = {
  'team/mode': {
    en: 'The session no longer switches Teams on or off. On this host the profile decides',
    zh: '该会话不再自行开关团队功能。在当前宿主上由 profile 决定',
  },
  'action-cards/decision': {
    en: 'This host does not show the choices that you made on action cards',
    zh: '当前宿主不会显示你在操作卡片上做过的选择',
  },
  'workspace-root/change': {
    en: 'The session keeps its working folder, but this host cannot confine it there: under workspace-write it may write to its project folder again',
    zh: '该会话保留其工作文件夹，但当前宿主无法把它限制在其中：在 workspace-write 下，它可以再次写入其项目文件夹',
  },
  'child-names': {
    en: 'Its children lose their names, and are known by their ids and labels',
    zh: '它的子智能体将失去名称，改用 ID 和标签来识别',
  },
  'owner-names': { en: 'Its tasks lose the names of their owners', zh: '它的任务将失去负责成员的名称' },
  side: {
    en: 'This side chat becomes an ordinary fork, shown in the list',
    zh: '这个旁支对话将成为普通的分叉，并显示在列表中',
  },
} satisfies Record<string, Text>

type GivenUp = keyof typeof GIVEN_UP

const GIVES_UP = 'way-back/gives-up'

export const givesUp = phrase<{ what: GivenUp }>(GIVES_UP, ({ what }) => ({
  en: `${GIVEN_UP[what].en}. \`undo\` gives the newer log back.`,
  zh: `${GIVEN_UP[what].zh}。\`undo\` 可还原较新的日志。`,
}))

export function isGivingUp(note: Phrase | undefined): boolean {
  return note?.id === GIVES_UP
}

export function isGivenUp(what: string): what is GivenUp {
  return Object.hasOwn(GIVEN_UP, what)
}
