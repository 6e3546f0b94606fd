import { type ChoiceOptions, checkChoices } from '../edits/members/choices.ts'
import { failure } from '../errors.ts'
import { countWithoutLog } from '../home/database.ts'
import { goBackIfAble, tooNewIn } from '../repair/downgrade.ts'
import { planHome } from '../repair/home.ts'
import { wantedBy } from '../repair/mends.ts'
import { goBack } from '../repair/older-generation.ts'
import type { MendOptions } from '../repair/state.ts'
import { warningsOfReturn } from '../report/culprits.ts'
import { problemFor } from '../rules/catalogue.ts'
import { onlyInDatabase } from '../text/database.ts'
import type { WriteReport } from '../write/outcome.ts'
import { type WriteOptions, write } from '../write/write.ts'
import { concludeCopies, openCopies } from './repair-copies.ts'
import { planAhead, sessionPlanner } from './repair-planner.ts'

export interface RepairOptions extends WriteOptions, MendOptions, ChoiceOptions {
  /** Set the newest generation aside and use the one before it. With no session: wherever the log is too new for the host. */
  olderGeneration?: boolean | undefined
  /** Copies to take missing events from: homes, session folders, logs or archives. The remembered backup always is one. */
  from?: readonly string[] | undefined
}

function checkOptions(whole: boolean, options: RepairOptions): void {
  const { only, cwd, from = [], truncateFrames, olderGeneration, unasked } = options
  if (unasked && (whole || olderGeneration)) {
    throw failure('usage', {
      en: 'The option `unasked` is for sessions that are named, and cannot go with `olderGeneration`.',
      zh: '`unasked` 选项只能用于指定的会话，且不能与 `olderGeneration` 同时使用。',
    })
  }
  if (from.length > 0 && (truncateFrames || olderGeneration)) {
    throw failure('usage', {
      en: '--from brings events back, so it cannot go with --truncate-frames or --older-generation, which give events up.',
      zh: '--from 用于找回事件，不能与会放弃事件的 --truncate-frames 或 --older-generation 同时使用。',
    })
  }
  if (from.includes(''))
    throw failure('usage', { en: 'The path after --from is empty.', zh: '--from 后面的路径为空。' })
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
    const { context } = targets
    await checkChoices(context, options)
    const copies = await openCopies(targets, vault, [...new Set(options.from)])
    const goesBack = whole && options.olderGeneration
    const proposal = await planHome(
      goesBack ? { context, entries: tooNewIn(context) } : targets,
      vault,
      whole && !goesBack ? wantedBy(options.only) : () => false,
      options.olderGeneration
        ? (entry) => (whole ? goBackIfAble : goBack)(context, vault, entry)
        : sessionPlanner(targets, vault, options, whole, copies),
      whole && !options.olderGeneration
        ? (here, assumed) => planAhead(targets, vault, assumed, here, copies)
        : undefined,
    )
    concludeCopies(copies, proposal.parts, whole)
    const warnings = await warningsOfReturn(context, proposal.parts)
    if (warnings.length > 0) proposal.parts.push({ changes: [], storeEdits: [], notes: warnings })
    const count = whole ? countWithoutLog(context.home) : 0
    if (count > 0) proposal.parts.push({ changes: [], storeEdits: [], notes: [onlyInDatabase({ count })] })
    return { ...proposal, asks: whole }
  })
}
