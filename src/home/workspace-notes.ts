// What a mend of `workspace.json` changes, loses or invents.
import { phrase } from '../text/phrase.ts'

export const noFolder = phrase<{ title: string }>('workspace-mend/no-folder', ({ title }) => ({
  en: `The workspace "${title}" is lost, since nothing shows its folder. No session is deleted.`,
  zh: `无法确定工作区“${title}”的文件夹，该工作区因此丢失。不会删除任何会话。`,
}))

export const folderFound = phrase<{ title: string; folder: string }>(
  'workspace-mend/folder-found',
  ({ title, folder }) => ({
    en: `The workspace "${title}" gets the folder of its sessions, ${folder}.`,
    zh: `工作区“${title}”改用其会话所在的文件夹 ${folder}。`,
  }),
)

export const titleWritten = phrase<{ title: string }>('workspace-mend/title-written', ({ title }) => ({
  en: `The workspace "${title}" gets this title because its own is not valid.`,
  zh: `工作区“${title}”原本没有有效的名称，这个名称是补上的。`,
}))

export const sessionsRead = phrase<{ title: string; kept: number }>(
  'workspace-mend/sessions-read',
  ({ title, kept }) => ({
    en: `The workspace "${title}" has a damaged list of sessions. It keeps those that can be read: ${kept}.`,
    zh: `工作区“${title}”的会话列表无效，保留能读出的 ${kept} 个 ID。`,
  }),
)

export const timeInvented = phrase<{ title: string; member: 'createdAt' | 'updatedAt' }>(
  'workspace-mend/time-invented',
  ({ title, member }) => ({
    en: `The workspace "${title}" gets an invented ${member}.`,
    zh: `工作区“${title}”的 ${member} 是补上的，并非真实时间。`,
  }),
)

export const folderCorrected = phrase<{ title: string; folder: string }>(
  'workspace-mend/folder-corrected',
  ({ title, folder }) => ({
    en: `The workspace "${title}" has the same folder as another. It gets that of its sessions, ${folder}.`,
    zh: `工作区“${title}”占用了另一个工作区的文件夹，现改用其会话所在的文件夹 ${folder}。`,
  }),
)

export const merged = phrase<{ first: string; second: string; title: string }>(
  'workspace-mend/merged',
  ({ first, second, title }) => ({
    en: `The workspaces "${first}" and "${second}" are for the same folder. They become "${title}", with the sessions of both.`,
    zh: `工作区“${first}”和“${second}”指向同一个文件夹，现合并为“${title}”，两者的会话都会保留。`,
  }),
)

export const listedOnce = phrase<{ session: string; title: string }>(
  'workspace-mend/listed-once',
  ({ session, title }) => ({
    en: `${session} is listed more than once. It stays only in "${title}".`,
    zh: `${session} 被重复列出，只保留在“${title}”中。`,
  }),
)

export const globalLost = phrase('workspace-mend/global-lost', () => ({
  en: 'Its `global` section cannot be read, so it is no longer known which sessions are archived or pinned.',
  zh: '其中的 `global` 部分无法读取，因此无法得知哪些会话被归档或置顶。',
}))

export const initializedSet = phrase<{ value: boolean }>('workspace-mend/initialized-set', ({ value }) => ({
  en: `\`initialized\` becomes ${value}.`,
  zh: `\`initialized\` 改为 ${value}。`,
}))

export const orderRebuilt = phrase('workspace-mend/order-rebuilt', () => ({
  en: 'The order of the sidebar is rebuilt, with each workspace in it once.',
  zh: '重建侧边栏的排序，每个现存的工作区恰好出现一次。',
}))

export const marksRead = phrase<{ marks: 'archived' | 'pinned'; kept: number }>(
  'workspace-mend/marks-read',
  ({ marks, kept }) => ({
    en: `Some ${marks === 'archived' ? 'archive flags' : 'pins'} may be lost, since their list is damaged. Those that can be read stay: ${kept}.`,
    zh: `${marks === 'archived' ? '归档' : '置顶'}列表格式有误，部分标记可能丢失。保留能读出的 ${kept} 个。`,
  }),
)

export const defaultRemoved = phrase('workspace-mend/default-removed', () => ({
  en: 'The mark of the default workspace is damaged, and is removed.',
  zh: '默认工作区的标记格式有误，予以移除。',
}))

export const pendingRemoved = phrase('workspace-mend/pending-removed', () => ({
  en: 'The mark of an unfinished create or delete is removed.',
  zh: '移除未完成的创建或删除所留下的标记。',
}))

export const headerRewritten = phrase('workspace-mend/header-rewritten', () => ({
  en: 'Its header is written anew.',
  zh: '重写文件头。',
}))

export const newerVersion = phrase<{ version: number }>('workspace-mend/newer-version', ({ version }) => ({
  en: `It had version ${version}. If a newer host wrote it, undo this before you go back to that host.`,
  zh: `它原来的版本是 ${version}。如果它由更新的宿主写入，请在换回该宿主之前撤销本次操作。`,
}))

export const idsInvented = phrase('workspace-mend/ids-invented', () => ({
  en: 'The workspaces are stored without their ids, so they get new ones.',
  zh: '存储的工作区没有 ID，因此为它们补上新的 ID。',
}))

export const noneLeft = phrase('workspace-mend/none-left', () => ({
  en: 'No workspace is left. The host makes new ones from the logs, so their titles are lost.',
  zh: '没有留下任何工作区。宿主会根据日志重建，原来的名称会丢失。',
}))

export const halfMade = phrase<{ id: string }>('workspace-mend/half-made', ({ id }) => ({
  en: `The workspace ${id} was half created or half deleted. It is removed, as the host itself would do.`,
  zh: `工作区 ${id} 只创建或删除了一半，现按宿主的做法将其移除。`,
}))

export const noRecord = phrase<{ id: string }>('workspace-mend/no-record', ({ id }) => ({
  en: `The workspace ${id} has no record, so its title and its list are lost.`,
  zh: `工作区 ${id} 没有记录，它的名称和会话列表无法找回。`,
}))
