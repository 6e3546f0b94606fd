import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const renameMember = command({
  usage: 'rename-member <lead> <old> <new>',
  summary: { en: 'Rename a member of a Team', zh: '重命名团队成员' },
  details: {
    en: "Up to release 0.2.1 this makes a new member with the old one's conversation, open tasks and mail. From 0.2.2 on it rewrites the name in place.",
    zh: '在 0.2.1 及更早的版本上，本命令会新建一个成员，接手原成员的对话、未完成的任务和消息。从 0.2.2 起则直接改写名称。',
  },
  examples: ['rename-member 31aa reviewer auditor', 'rename-member 31aa reviewer auditor --in-place'],
  writes: true,
  flags: (parsed, say) =>
    parsed
      .option(
        '--in-place',
        say({
          en: "rewrite the name in the lead's log, and leave no second member",
          zh: '直接改写负责人日志中的名称，不留下第二个成员',
        }),
      )
      .option('--label <text>', say({ en: "the new member's label", zh: '新成员的标签' }))
      .option('--model <provider/model>', say({ en: "the new member's model", zh: '新成员的模型' }))
      .option(
        '--force',
        say({
          en: 'take a provider, model or effort that the home does not show',
          zh: '即使主目录中找不到该模型提供方、模型或推理等级，也照样使用',
        }),
      ),
  async run(call) {
    const operations = await import('../../index.ts')
    const [lead, from, to] = call.args as [string, string, string]
    return showWrite(call, await operations.renameMember(lead, from, to, call.options))
  },
})
