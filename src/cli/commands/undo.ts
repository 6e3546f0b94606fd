import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const undo = command<{ session?: string; force?: boolean }>({
  usage: 'undo [operation]',
  summary: 'Restore the exact bytes from before an operation',
  details:
    'The default is the latest that has not been undone. An undo is an operation too, and can be undone by its id.',
  examples: ['undo', 'undo 20261225T101500-3fa2 --session 7d1c'],
  writes: true,
  flags: (parsed) =>
    parsed
      .option('--session <id>', 'revert only this session of the operation')
      .option('--force', 'go ahead although later work is lost; it is backed up first'),
  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.undo(call.args[0], call.options))
  },
})
