import { failure } from '../errors.ts'
import type { WriteReport } from '../index.ts'
import type { Call } from './command.ts'
import { reportLines } from './render/outcomes.ts'

/** Shows a plan and asks whether to go ahead, unless `--yes` has answered. */
export class Asker {
  /** The plan is still on the screen, so the result need not repeat it. */
  hasShownPlan = false

  constructor(
    private readonly call: Call<unknown>,
    private readonly render: typeof reportLines = reportLines,
  ) {}

  readonly confirm = async (plan: WriteReport): Promise<boolean> => {
    const { terminal, flags } = this.call
    if (flags.yes) return true
    // A plan has `dryRun` set, but its lines must not end in "Dry run" when a question follows.
    const lines = this.render({ ...plan, dryRun: false }, terminal, { planned: true, verbose: flags.verbose === true })
    if (!flags.json) await terminal.lines(lines)
    if (!terminal.isInteractive || terminal.outputFailure) {
      const text = {
        en: 'There is no terminal to ask on, so nothing was changed. Add --yes to go ahead.',
        zh: '没有可用于询问的终端，因此未做任何更改。加上 --yes 即可执行。',
      }
      throw failure('confirmation-required', text, plan)
    }
    if (flags.json) terminal.warn(lines.join('\n'))
    this.hasShownPlan = !flags.json
    return terminal.confirm({ en: 'Go ahead?', zh: '是否继续？' })
  }
}
