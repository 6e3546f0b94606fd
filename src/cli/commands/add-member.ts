import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const addMember = command<{ description: string }>({
  usage: 'add-member <lead> <name>',
  summary: {
    en: 'Add a member whose first turn runs on the model that you choose',
    zh: '添加成员，其第一轮即使用你选定的模型',
  },
  details: {
    en: "It inherits the lead's sandbox mode and list of routes, and starts when the lead sends it a message.",
    zh: '新成员继承负责人的沙箱模式和模型路由列表，在负责人给它发消息时启动。',
  },
  examples: ["add-member 31aa tester --description 'Run the tests' --model deepseek-official/deepseek-v4-pro"],
  writes: true,
  flags: (parsed, say) =>
    parsed
      .requiredOption(
        '--description <text>',
        say({ en: 'what the member is for (required)', zh: '该成员的职责（必需）' }),
      )
      .option(
        '--model <provider/model>',
        say({ en: "its model (default: the lead's)", zh: '它的模型（默认：与负责人相同）' }),
      )
      .option('--effort <level>', say({ en: 'its reasoning effort', zh: '它的推理等级' }))
      .option(
        '--preset <name>',
        say({ en: "its permission preset (default: the lead's)", zh: '它的权限预设（默认：与负责人相同）' }),
      )
      .option(
        '--subagent-provider <name>',
        say({ en: 'how the host starts it (default: spawn)', zh: '宿主启动它的方式（默认：spawn）' }),
      )
      .option(
        '--force',
        say({
          en: 'take a provider, model or effort that the home does not show',
          zh: '即使主目录中找不到该模型提供方、模型或推理等级，也照样使用',
        }),
      ),
  async run(call) {
    const operations = await import('../../index.ts')
    const [lead, name] = call.args as [string, string]
    return showWrite(call, await operations.addMember(lead, name, call.options))
  },
})
