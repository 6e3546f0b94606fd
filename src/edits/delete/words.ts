import { phrase } from '../../text/phrase.ts'
import { grouped, plural } from '../../text/words.ts'

export const schedulesGo = phrase<{ count: number }>('delete/schedules-go', ({ count }) => ({
  en: `This includes its ${plural(count, 'scheduled task')}.`,
  zh: `这也包括它的 ${grouped(count)} 个定时任务。`,
}))

export const schedulesStay = phrase<{ count: number }>('delete/schedules-stay', ({ count }) => ({
  en: `It has ${plural(count, 'scheduled task')}, which cannot run without it. Remove such tasks in the host's page.`,
  zh: `它有 ${grouped(count)} 个定时任务，没有该会话就无法运行。请在宿主页面中移除这些任务。`,
}))

export const nameFreed = phrase<{ name: string }>('delete/name-freed', ({ name }) => ({
  en: `It no longer has the member ${name}, so that name is free. Its earlier messages still mention the member.`,
  zh: `它不再有成员 ${name}，该名称可以重新使用。之前的消息中仍会提到该成员。`,
}))

export const childrenForgotten = phrase<{ count: number }>('delete/children-forgotten', ({ count }) => ({
  en: `Its list of children is shorter by ${grouped(count)}. What they reported stays in its conversation.`,
  zh: `它的子智能体列表减少 ${grouped(count)} 项。它们汇报的内容仍保留在对话中。`,
}))

export const taskReleased = phrase<{ subject: string }>('delete/task-released', ({ subject }) => ({
  en: `The task "${subject}" goes back to pending, with no owner.`,
  zh: `任务“${subject}”回到待处理状态，且没有负责成员。`,
}))

export const tasksStayDone = phrase<{ count: number }>('delete/tasks-stay-done', ({ count }) => ({
  en: `The board keeps ${plural(count, 'completed task')} of the deleted member, with no owner.`,
  zh: `任务板保留被删除成员已完成的 ${grouped(count)} 个任务，但不再标注负责成员。`,
}))

export const mailDropped = phrase<{ count: number }>('delete/mail-dropped', ({ count }) => ({
  en: `This drops ${plural(count, 'message')} that the deleted member had not yet received.`,
  zh: `被删除成员尚未收到的 ${grouped(count)} 条消息将被丢弃。`,
}))

export const forkStays = phrase<{ id: string; title: string | undefined }>('delete/fork-stays', ({ id, title }) => ({
  en: `${id}${title ? ` ("${title}")` : ''} is a session of its own and stays. It holds a copy of the turns from before it was forked.`,
  zh: `${id}${title ? `（“${title}”）` : ' '}是独立的会话，予以保留。其中有分叉之前各轮对话的副本。`,
}))

export const namesakeStays = phrase('delete/namesake-stays', () => ({
  en: 'Another folder holds a session with the same id. That one stays, with the children, entries and backups of this id.',
  zh: '另一个文件夹中有 ID 相同的会话。它以及这个 ID 的子智能体、条目和备份都予以保留。',
}))

export const backupKeeps = phrase<{ dir: string }>('delete/backup-keeps', ({ dir }) => ({
  en: `The backup in ${dir} keeps any copy that it has. --forever removes that too.`,
  zh: `位于 ${dir} 的备份仍保留它已有的副本。加上 --forever 可一并删除。`,
}))

export const storeUnread = phrase('delete/store-unread', () => ({
  en: 'It cannot be read, so it may still name the session. Run `doctor`',
  zh: '无法读取，其中可能仍有该会话的条目。请运行 `doctor`',
}))

export const folderUnread = phrase('delete/folder-unread', () => ({
  en: 'It cannot be listed, so it may hold children of the session, or copies',
  zh: '无法列出其内容，其中可能还有该会话的子智能体或副本',
}))

export const mayUseAttachments = phrase('delete/may-use-attachments', () => ({
  en: 'It cannot be read and may use the same attachments, so those stay. `clean` frees them later',
  zh: '无法读取，且可能用到相同的附件，因此附件予以保留。之后可用 `clean` 释放',
}))

export const backupMissed = phrase<{ command: string }>('delete/backup-missed', ({ command }) => ({
  en: `This backup could not be reached or changed, so it keeps its copy. When it is back, run: ${command}`,
  zh: `无法访问或更改这个备份，因此它仍保留着副本。恢复访问后请运行：${command}`,
}))
