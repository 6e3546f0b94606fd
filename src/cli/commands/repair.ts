import { SurgeonError } from '../../errors.ts'
import type { WriteReport } from '../../index.ts'
import type { RepairOptions } from '../../operations/repair.ts'

import { commaList, command } from '../command.ts'
import { exitCodeOf, reportLines, showWrite } from '../render/outcomes.ts'

export const repair = command<RepairOptions>({
  usage: 'repair [session...]',
  summary: 'Apply every fix that keeps all readable conversation',
  details:
    'With no session it shows one plan for the whole home and asks. Everything is backed up, and one undo reverts it.',
  examples: ['repair', 'repair 7d1c --dry-run', 'repair --host v4 --yes', 'repair 7d1c --truncate-frames'],
  writes: true,
  asks: true,
  fails: 'errors are left',
  flags: (parsed) =>
    parsed
      .option('--only <code,...>', 'mend only these problems', commaList)
      .option('--preset <name>', 'the preset for a session whose own is gone (default: no wider than workspace-write)')
      .option('--agent-preset <name>', 'the agent preset for a session whose own is gone')
      .option('--model <provider/model>', 'the route for a session whose provider or model is gone')
      .option('--truncate-frames', 'cut at the first damage or hole, and do not salvage what is behind it')
      .option('--cwd <dir>', 'the project folder, for a header that has to be rebuilt')
      .option('--older-generation', 'set the newest generation aside and go back to the one before it'),
  async run(call) {
    const { terminal, flags } = call
    let shown = false
    const confirm = async (plan: WriteReport): Promise<boolean> => {
      if (flags.yes) return true
      const lines = reportLines(plan, terminal, true)
      if (!flags.json) await terminal.lines(lines)
      if (!terminal.isInteractive)
        throw new SurgeonError(
          'confirmation-required',
          'There is no terminal to ask on, so nothing was changed. Add --yes to go ahead.',
          plan,
        )
      if (flags.json) terminal.warn(lines.join('\n'))
      shown = !flags.json
      return terminal.confirm('Go ahead?')
    }
    const operations = await import('../../index.ts')
    const report = await operations.repair(call.args, { ...call.options, confirm })
    if (!shown || exitCodeOf(report, false) !== 0) return showWrite(call, report, true)
    // The plan is still on the screen.
    await terminal.lines(reportLines(report, terminal).slice(-1))
    return exitCodeOf(report, true)
  },
})
