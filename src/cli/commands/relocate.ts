import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const relocate = command({
  usage: 'relocate <old-dir> <new-dir>',
  summary: {
    en: 'Follow a project that has moved to another folder or machine',
    zh: '项目移到其他文件夹或机器后，让会话随之迁移',
  },
  details: {
    en: "Headers, folder names, the workspace entry and the host's cache change together, for subfolders too.",
    zh: '文件头、文件夹名、工作区条目和宿主的缓存会一并更改，子文件夹也不例外。',
  },
  examples: ['relocate ~/shop ~/work/shop', "relocate 'C:\\\\src\\\\shop' ~/shop"],
  writes: true,

  async run(call) {
    const operations = await import('../../index.ts')
    const [from, to] = call.args as [string, string]
    return showWrite(call, await operations.relocate(from, to, call.options))
  },
})
