import type { Hit } from '../check/hit.ts'
import { hitsOfFailure, inspectSession } from '../check/inspect.ts'
import { type Context, isLocalFailure } from '../context/context.ts'
import { asSurgeonError, type ErrorCode, isDiskFull } from '../errors.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { isLossNote } from '../log/drafts.ts'
import type { Choices, Summary } from '../rules/problem.ts'
import type { Phrase } from '../text/phrase.ts'
import { outcomeFor, refusedOutcome, type Withheld } from '../write/outcome.ts'
import type { Vault } from '../write/vault.ts'
import { type LogCopy, Workbench } from '../write/workbench.ts'
import type { Part } from '../write/write.ts'
import { mendLog } from './mend-log.ts'
import { wantedBy } from './mends.ts'
import { mergeCopies } from './merge.ts'
import { olderGenerationOffer } from './older-generation.ts'
import { withRecoveries } from './recovered.ts'
import { diagnoseRound, type Round } from './rounds.ts'
import { type Claims, partFor } from './settle.ts'
import { type MendOptions, type RepairState, startingFrom, withNotes } from './state.ts'
import { tooNew } from './too-new.ts'
import { UnaskedRule } from './unasked.ts'

/** Refusals that end the command when it is for one session, since nothing else is left for it to do. */
const FATAL_ALONE: readonly ErrorCode[] = ['usage', 'unsupported', 'limit', 'unreadable']

export interface SessionRepair {
  context: Context
  vault: Vault
  entry: SessionEntry
  options: MendOptions
  choices: Choices
  claimed: Claims
  /** Logs of this session in other places, which may hold what it lacks. */
  copies?: readonly LogCopy[] | undefined
  /** It is the only session that the user named. */
  isAlone: boolean
  /** What else to tell about the session. */
  notesOn(summary: Summary): Promise<Phrase[]>
}

async function mendSession(
  bench: Workbench,
  first: Round,
  { options, claimed }: SessionRepair,
  isScarred: boolean,
  rule: UnaskedRule | undefined,
): Promise<Part | Withheld> {
  const { format } = first.summary
  if (format > bench.context.host.format) throw tooNew(bench, format)
  const merges = !options.truncateFrames && (!options.only || bench.copies.some(({ isRemembered }) => !isRemembered))
  const merge = merges ? (whole: RepairState) => mergeCopies(whole, options, isScarred) : undefined
  const start = startingFrom(bench, first, options.only)
  const state = await mendLog(rule ? { ...start, wanted: rule.recordForfeits(start.wanted) } : start, options, merge)
  const offer = await olderGenerationOffer(bench, state.round)
  const part = await partFor(withNotes(state, offer), { wanted: wantedBy(options.only), claimed })
  return rule?.afterPlan(first, state.round, part) ?? withRecoveries(bench, state.round.log, part)
}

/** Plans the whole repair of one session. If that fails, the part says so, and holds the findings from before it. */
export async function planSession(job: SessionRepair): Promise<Part> {
  const { context, entry, options } = job
  context.pace.label = context.say({ en: `Repairing ${entry.id}`, zh: `正在修复 ${entry.id}` })
  let unwritten: Hit[] | undefined
  try {
    return await Workbench.use(job, async (bench) => {
      let isScarred = false
      const rule = options.unasked ? new UnaskedRule(context, entry.id) : undefined
      const wanted = wantedBy(options.only)
      const first = await diagnoseRound(bench.original, rule?.recordForfeits(wanted) ?? wanted, (row, replay) => {
        isScarred ||= isLossNote(row.event)
        rule?.see(row, replay)
      })
      unwritten = context.addressed([...first.verdict.hits, ...inspectSession(bench.around, first.summary).hits], entry)
      const part = rule?.beforePlan(first, unwritten) ?? (await mendSession(bench, first, job, isScarred, rule))
      if (typeof part === 'string') {
        const outcome = outcomeFor(entry.id, { title: first.summary.title, findings: unwritten, withheld: part })
        return { outcome, changes: [], storeEdits: [] }
      }
      part.outcome?.notes.push(...(await job.notesOn(first.summary)))
      return { ...part, unwritten }
    })
  } catch (error) {
    // The disk may still have room for the smaller logs of the home.
    if (!isLocalFailure(error) && !isDiskFull(error)) throw error
    const refusal = asSurgeonError(error)
    if (job.isAlone && FATAL_ALONE.includes(refusal.code)) throw refusal
    const outcome = refusedOutcome(entry.id, refusal, unwritten ?? hitsOfFailure(error, context.host))
    return { outcome, changes: [], storeEdits: [] }
  }
}
