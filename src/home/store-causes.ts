// Why the host would not load a store. Each phrase continues a sentence that starts with the path of the file.
import { phrase } from '../text/phrase.ts'

export const unreadable = phrase('store/unreadable', () => ({ en: 'is unreadable', zh: '无法读取' }))

export const noObject = phrase('store/no-object', () => ({ en: 'is no object', zh: '的内容不是对象' }))

export const unnamed = phrase('store/unnamed', () => ({
  en: 'does not say which store it is',
  zh: '没有标明自己是哪个存储文件',
}))

export const otherVersion = phrase<{ version: number }>('store/other-version', ({ version }) => ({
  en: `has version ${version}`,
  zh: `的版本是 ${version}`,
}))

export const noTables = phrase('store/no-tables', () => ({ en: 'has lost its tables', zh: '丢失了数据表' }))

export const noWorkspaces = phrase('store/no-workspaces', () => ({
  en: 'has lost its workspaces',
  zh: '丢失了工作区记录',
}))

/** Without `workspace` the record is `global`. Without `member` it is no object at all. */
export const badRecord = phrase<{ workspace: string | undefined; member: string | undefined }>(
  'store/bad-record',
  ({ workspace, member }) => {
    const { en, zh } =
      workspace === undefined
        ? { en: '`global`', zh: '中的 `global`' }
        : { en: `the workspace ${workspace}`, zh: `中的工作区 ${workspace}` }
    return member === undefined
      ? { en: `has no object for ${en}`, zh: `${zh} 不是对象` }
      : { en: `has no valid ${member} in ${en}`, zh: `${zh} 缺少有效的 ${member}` }
  },
)

export const repeatedWorkspace = phrase('store/repeated-workspace', () => ({
  en: 'lists a workspace twice',
  zh: '重复列出了一个工作区',
}))

export const unrecordedWorkspace = phrase('store/unrecorded-workspace', () => ({
  en: 'lists a workspace that has no record',
  zh: '列出了一个没有记录的工作区',
}))

export const unorderedWorkspace = phrase('store/unordered-workspace', () => ({
  en: 'leaves a workspace out of its order',
  zh: '的排序中漏掉了一个工作区',
}))

export const sharedFolder = phrase<{ folder: string }>('store/shared-folder', ({ folder }) => ({
  en: `has two workspaces for ${folder}`,
  zh: `中有两个工作区都指向 ${folder}`,
}))

export const repeatedSession = phrase<{ session: string }>('store/repeated-session', ({ session }) => ({
  en: `lists ${session} twice`,
  zh: `重复列出了 ${session}`,
}))

export const unfinished = phrase<{ operation: 'create' | 'delete' }>('store/unfinished', ({ operation }) => ({
  en: `has an unfinished ${operation} of a workspace that it lists`,
  zh: `列出了一个尚未${operation === 'create' ? '创建' : '删除'}完毕的工作区`,
}))
