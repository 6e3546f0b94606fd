import { failure } from '../errors.ts'
import { type ChoiceOptions, checkChoices, choicesFor } from '../members/choices.ts'
import { goBackIfAble, tooNewIn } from '../repair/downgrade.ts'
import { planHome } from '../repair/home.ts'
import { wantedBy } from '../repair/mends.ts'
import { goBack } from '../repair/older-generation.ts'
import { planSession } from '../repair/session.ts'
import type { MendOptions } from '../repair/state.ts'
import { brokenChildren } from '../report/children.ts'
import { problemFor } from '../rules/catalogue.ts'
import type { Summary } from '../rules/problem.ts'
import type { Phrase } from '../text/phrase.ts'
import type { WriteReport } from '../write/outcome.ts'
import { type WriteOptions, write } from '../write/write.ts'

export interface RepairOptions extends WriteOptions, MendOptions, ChoiceOptions {
  /** Set the newest generation aside and use the one before it. With no session: wherever the log is too new for the host. */
  olderGeneration?: boolean | undefined
}

function checkOptions(whole: boolean, { only, cwd }: RepairOptions): void {
  const unknown = only?.find((code) => !problemFor(code))
  if (unknown !== undefined) {
    throw failure('usage', {
      en: `"${unknown}" is not a problem code. \`explain\` lists them.`,
      zh: `“${unknown}”不是问题代码。\`explain\` 会列出所有代码。`,
    })
  }
  if (whole && cwd !== undefined) {
    throw failure('usage', {
      en: '--cwd is for sessions that you name.',
      zh: '--cwd 只能用于你指定的会话。',
    })
  }
}

/** Applies every fix that keeps all readable conversation, to the named sessions or the whole home, as one operation. */
export async function repair(sessions: readonly string[] = [], options: RepairOptions = {}): Promise<WriteReport> {
  const whole = sessions.length === 0
  checkOptions(whole, options)
  return write({ command: 'repair', sessions, repeatable: whole }, options, async (targets, vault) => {
    const { context, entries } = targets
    await checkChoices(context, options)
    const goesBack = whole && options.olderGeneration
    const proposal = await planHome(
      goesBack ? { context, entries: tooNewIn(context) } : targets,
      vault,
      whole && !goesBack ? wantedBy(options.only) : () => false,
      async (entry, claimed) => {
        if (options.olderGeneration) return (whole ? goBackIfAble : goBack)(context, vault, entry)
        const declined: Phrase[] = []
        const choices = choicesFor(context, options, entries, declined)
        const notesOn = async ({ children }: Summary): Promise<Phrase[]> => [
          ...declined,
          ...(await brokenChildren(context, whole ? [] : children, entries)),
        ]
        return planSession({
          context,
          vault,
          entry,
          options,
          choices,
          claimed,
          notesOn,
          isAlone: !whole && entries.length === 1,
        })
      },
    )
    return { ...proposal, asks: whole }
  })
}
