import { command, memberFlags } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const setModel = command({
  usage: 'set-model <session> [provider/model]',
  summary: { en: "Switch a session's model for good", zh: '永久切换会话的模型' },
  details: {
    en: 'A child may be given only a route that its parent has authorised: see routes.',
    zh: '子智能体只能使用父会话已授权的模型路由，参见 routes。',
  },
  examples: [
    'set-model 7d1c deepseek-official/deepseek-v4-pro --effort high',
    'set-model 31aa --members --follow-lead',
  ],
  writes: true,
  flags: (parsed, say) =>
    memberFlags(parsed, say)
      .option('--effort <level>', say({ en: 'the reasoning effort', zh: '推理等级' }))
      .option('--follow-lead', say({ en: "copy the lead's route as it is now", zh: '复制负责人当前的模型路由' }))
      .option(
        '--force',
        say({
          en: 'take a provider, model or effort that the home does not show',
          zh: '即使主目录中找不到该模型提供方、模型或推理等级，也照样使用',
        }),
      ),
  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.setModel(call.args[0] as string, call.args[1], call.options))
  },
})
