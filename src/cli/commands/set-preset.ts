import { command, memberFlags } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const setPreset = command({
  usage: 'set-preset <session> <preset>',
  summary: { en: "Change a session's permission preset", zh: '更改会话的权限预设' },
  details: {
    en: 'Appends the preset with its sandbox mode and approval policy. No existing byte changes.',
    zh: '在日志末尾追加该预设及其沙箱模式和审批策略，已有内容保持不变。',
  },
  examples: ['set-preset 7d1c read-only', 'set-preset 31aa workspace-write --member reviewer'],
  writes: true,
  flags: memberFlags,
  async run(call) {
    const operations = await import('../../index.ts')
    const [session, preset] = call.args as [string, string]
    return showWrite(call, await operations.setPreset(session, preset, call.options))
  },
})
