import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const relocate = command({
  usage: 'relocate <old-dir> <new-dir>',
  summary: 'Follow a project that has moved to another folder or machine',
  details: "Headers, folder names, the workspace entry and the host's cache change together, for subfolders too.",
  examples: ['relocate ~/shop ~/work/shop', "relocate 'C:\\\\src\\\\shop' ~/shop"],
  writes: true,

  async run(call) {
    const operations = await import('../../index.ts')
    const [from, to] = call.args as [string, string]
    return showWrite(call, await operations.relocate(from, to, call.options))
  },
})
