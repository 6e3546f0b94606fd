import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const quarantine = command({
  usage: 'quarantine <session>',
  summary: 'Move a session out of the root, so that the others load',
  details: 'Its files go to the backups, and undo brings them back.',
  examples: ['quarantine 7d1c'],
  writes: true,

  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.quarantine(call.args[0] as string, call.options))
  },
})
