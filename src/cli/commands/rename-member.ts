import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const renameMember = command({
  usage: 'rename-member <lead> <old> <new>',
  summary: 'Rename a member of a Team',
  details:
    "The host never changes a name, so this makes a new member with the old one's conversation, open tasks and mail.",
  examples: ['rename-member 31aa reviewer auditor', 'rename-member 31aa reviewer auditor --in-place'],
  writes: true,
  flags: (parsed) =>
    parsed
      .option('--in-place', "rewrite the name in the lead's log, and leave no second member")
      .option('--label <text>', "the new member's label")
      .option('--model <provider/model>', "the new member's model"),
  async run(call) {
    const operations = await import('../../index.ts')
    const [lead, from, to] = call.args as [string, string, string]
    return showWrite(call, await operations.renameMember(lead, from, to, call.options))
  },
})
