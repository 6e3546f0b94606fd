import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const addMember = command<{ description: string }>({
  usage: 'add-member <lead> <name>',
  summary: 'Add a member whose first turn runs on the model that you choose',
  details: "It inherits the lead's sandbox mode and list of routes, and starts when the lead sends it a message.",
  examples: ["add-member 31aa tester --description 'Run the tests' --model deepseek-official/deepseek-v4-pro"],
  writes: true,
  flags: (parsed) =>
    parsed
      .requiredOption('--description <text>', 'what the member is for (required)')
      .option('--model <provider/model>', "its model (default: the lead's)")
      .option('--effort <level>', 'its reasoning effort')
      .option('--preset <name>', "its permission preset (default: the lead's)")
      .option('--subagent-provider <name>', 'how the host starts it (default: spawn)'),
  async run(call) {
    const operations = await import('../../index.ts')
    const [lead, name] = call.args as [string, string]
    return showWrite(call, await operations.addMember(lead, name, call.options))
  },
})
