import type { RepairOptions } from '../../index.ts'
import { Asker } from '../asker.ts'
import { commaList, command } from '../command.ts'
import { exitCodeOf, resultLines, showWrite } from '../render/outcomes.ts'

export const repair = command<RepairOptions>({
  usage: 'repair [session...]',
  summary: { en: 'Apply every fix that keeps all readable conversation', zh: '执行所有能保留全部可读对话的修复' },
  details: {
    en: 'With no session it shows one plan for the whole home and asks. Everything is backed up, and one undo reverts it.',
    zh: '不指定会话时，会先显示整个主目录的修复计划并询问。所有内容都会备份，一次 undo 即可撤销。',
  },
  examples: [
    'repair',
    'repair 7d1c --dry-run',
    'repair --host v4 --yes',
    'repair 7d1c --from /mnt/old/.dsh',
    'repair 7d1c --truncate-frames',
  ],
  writes: true,
  asks: true,
  fails: { en: 'errors are left', zh: '仍有错误' },
  flags: (parsed, say) =>
    parsed
      .option(
        '--from <copy>',
        say({
          en: 'take what is missing from a copy: a home, a session folder, a log, or a zip or tar of one (can be repeated)',
          zh: '从副本找回缺失的内容：主目录、会话文件夹、日志，或它们的 zip、tar 包（可重复使用）',
        }),
        (copy: string, earlier: string[] = []) => [...earlier, copy],
      )
      .option('--only <code,...>', say({ en: 'mend only these problems', zh: '只修复这些问题' }), commaList)
      .option(
        '--preset <name>',
        say({
          en: 'the preset for a session whose own is gone (default: no wider than workspace-write)',
          zh: '权限预设已不存在的会话改用哪个预设（默认：不宽于 workspace-write）',
        }),
      )
      .option(
        '--agent-preset <name>',
        say({ en: 'the agent preset for a session whose own is gone', zh: 'Agent 预设已不存在的会话改用哪个预设' }),
      )
      .option(
        '--model <provider/model>',
        say({
          en: 'the model for a session whose provider or model is gone',
          zh: '提供方或模型已不存在的会话改用哪个模型',
        }),
      )
      .option(
        '--truncate-frames',
        say({
          en: 'cut at the first damage or hole, and do not salvage what is behind it',
          zh: '在第一处损坏或缺口处截断，不抢救其后的内容',
        }),
      )
      .option(
        '--cwd <dir>',
        say({ en: 'the project folder, for a header that has to be rebuilt', zh: '需要重建日志头时使用的项目文件夹' }),
      )
      .option(
        '--older-generation',
        say({
          en: 'set the newest log aside and go back to the older one that an upgrade left; with no session, wherever the log is too new for the host',
          zh: '搁置最新的日志，回到升级时留下的上一代日志；不指定会话时，处理所有对宿主来说太新的日志',
        }),
      ),
  async run(call) {
    const asker = new Asker(call)
    const operations = await import('../../index.ts')
    const report = await operations.repair(call.args, { ...call.options, confirm: asker.confirm })
    // Locks are checked again after the question. If a session is refused then, the result differs from the plan.
    const hasRefusals = report.sessions.some(({ error }) => error)
    if (!asker.hasShownPlan || hasRefusals || exitCodeOf(report, false) !== 0) return showWrite(call, report, true)
    await call.terminal.lines(resultLines(report, call.terminal))
    return exitCodeOf(report, true)
  },
})
