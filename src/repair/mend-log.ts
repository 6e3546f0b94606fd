import type { Observation, Wanted } from '../check/collector.ts'
import { SurgeonError } from '../errors.ts'
import { rangeSize } from '../log/events.ts'
import type { Layout } from '../log/layout.ts'
import type { Access } from '../log/replay/facts.ts'
import { append, type Edit } from '../plan/edits.ts'
import { seenBeyond } from '../rules/problems/stale-cache.ts'
import { plural } from '../text/words.ts'
import type { StagedLog, Workbench } from '../write/staged-log.ts'
import { type Bounds, safeguards } from './guard.ts'
import { rebuildHeader } from './header.ts'
import { diagnoseRound, mendRounds, type Round } from './rounds.ts'
import { salvage } from './salvage.ts'
import { isInSequence, sequence } from './sequence.ts'
import { firstBreak, truncate } from './truncate.ts'

export interface MendOptions {
  /** Mend only these problem codes. */
  only?: readonly string[] | undefined
  /** Cut at the first damage or hole, and do not salvage. */
  truncateFrames?: boolean | undefined
  /** The project folder, for a header that has to be rebuilt. */
  cwd?: string | undefined
}

export interface MendedLog {
  /** The last diagnosis, of the log that will be committed. */
  round: Round
  applied: Set<string>
  notes: string[]
  /** Logs that each hold a branch of the conversation that could not stay. */
  forks: { log: StagedLog; layout: Layout; edits: Edit[] }[]
}

/** Faults of the bytes and of the numbering. No other row can be edited while one of them stands. */
function isStructural({ code, rule }: Observation): boolean {
  return (
    ['frame-damage', 'bad-block', 'seq-gap'].includes(code) ||
    rule === 'unparsable' ||
    (code === 'bad-header' && rule === 'lost')
  )
}

export function wantedBy({ only }: MendOptions, known?: ReadonlySet<string>): Wanted {
  // What one of our own edits brings about is ours to mend, for every host.
  return ({ code, key, upgrade, fromBridge }) =>
    fromBridge || (known && !known.has(key)) || (!upgrade && (only?.includes(code) ?? true))
}

/** Takes one log from its first diagnosis to a state that is fit to commit. */
export class Mender implements MendedLog {
  readonly applied = new Set<string>()
  readonly notes: string[] = []
  readonly forks: MendedLog['forks'] = []
  private wanted: Wanted
  private readonly bounds: Bounds = {
    holes: [],
    waitingAtHole: new Set(),
    ceiling: undefined,
    wasCut: false,
    cutUnreadable: false,
  }

  constructor(
    private readonly bench: Workbench,
    public round: Round,
    private readonly options: MendOptions,
  ) {
    this.wanted = wantedBy(options, round.collector.keys)
  }

  async step(edits: Edit[]): Promise<void> {
    const { log, layout } = this.round
    await this.enter(await log.apply(layout, { edits }))
  }

  /** Records that rows are about to come off the end, and what they showed. */
  cutting(ceiling: Access, unreadable: boolean): void {
    Object.assign(this.bounds, { ceiling: { ...ceiling }, wasCut: true, cutUnreadable: unreadable })
  }

  /** Gets the bytes readable and the seqs in order. False if the user's `--only` leaves them broken. */
  async reassemble(rescues: boolean): Promise<boolean> {
    const { bench, options } = this
    const { layout, collector, replay, summary } = this.round
    const structural = [...collector.observations.values()].filter(isStructural)
    const allowed = (code: string): boolean => options.only?.includes(code) ?? true
    const twins = bench.context.twinsOf(bench.entry)
    const mayMerge = twins.length > 0 && (allowed('dual-format') || allowed('misplaced-session'))
    const cut = options.truncateFrames ? firstBreak(layout) : undefined
    const permitted = structural.every(({ code }) => allowed(code))
    for (const { path } of mayMerge && (cut || !permitted) ? twins : []) {
      this.notes.push(
        `${path} may hold events that the log lacks. A repair with no --only or --truncate-frames would have taken them.`,
      )
    }
    if (!permitted) return false
    const endIsLost =
      allowed('stale-cache') && seenBeyond(bench.context.home.stores, bench.entry.id, summary) !== undefined
    if (structural.length === 0 && !mayMerge && !endIsLost) return true
    for (const { code } of structural) this.applied.add(code)

    if (cut) {
      const log = await truncate(this.round.log, layout, cut)
      // A later event that sets the mode shows that nothing unreadable before it matters.
      const lastLost = log.ledger.lostFrom ?? log.ledger.lost.at(-1)?.[1] ?? -1
      this.cutting(replay.facts.access, lastLost > (replay.facts.sandboxAt?.seq ?? -1))
      await this.enter(log)
      const turns = summary.turns - this.round.summary.turns
      this.notes.push(
        `The cut costs ${plural(rangeSize(log.ledger.dropped), 'readable event')} and ${plural(turns, 'whole turn')}.`,
      )
    } else await this.salvage(rescues, endIsLost)
    const known = new Set([...collector.ownKeys, ...(cut ? [] : this.round.collector.ownKeys)])
    // The first diagnosis saw this too, but it is the loss of the tail that brought it about.
    if (this.bounds.wasCut) known.delete('seed-marker too-long')
    this.wanted = wantedBy(options, known)
    if (this.bounds.wasCut) this.round = await diagnoseRound(this.round.log, this.wanted)
    if (!isInSequence(this.round.layout)) await this.resequence()
    else if (cut) await this.guard()
    return true
  }

  /** Makes the mends that are left, and then sees that the session resumes safely. */
  async finish(): Promise<void> {
    const { round, mends, abandoned } = await mendRounds(this.round, this.wanted)
    this.round = round
    for (const { code, fromBridge } of mends) if (!fromBridge) this.applied.add(code)
    this.notes.push(...new Set(mends.flatMap((mend) => mend.note ?? [])))
    const left = [...round.collector.observations.values()].filter(({ code, rule }) => abandoned.has(`${code} ${rule}`))
    for (const observation of left) delete observation.remedy
    for (const code of new Set(left.map((observation) => observation.code)))
      this.notes.push(`Mending ${code} made no progress, so it was left as it is.`)
    const { wanted } = this
    this.wanted = (candidate) => !abandoned.has(candidate.key) && wanted(candidate)
    // The preset that the user chose may be wider than the old one.
    if (this.bench.around.preset && this.applied.has('dangling-preset')) this.bounds.ceiling = undefined
    await this.guard()
    if (this.round.log.file.encoding !== this.bench.encoding && !this.round.log.isOriginal)
      await this.step([{ kind: 'rewrite' }])
  }

  private async enter(log: StagedLog): Promise<void> {
    if (log !== this.round.log) this.round = await diagnoseRound(log, this.wanted)
  }

  private async salvage(rescues: boolean, endIsLost: boolean): Promise<void> {
    const { bench } = this

    const salvaged = await salvage(bench, this.round.layout, { rescues, endIsLost })
    this.notes.push(...salvaged.notes)
    // Faults in the events that came back are not ours, so they wait for their own host like any other.
    this.wanted = wantedBy(this.options)
    await this.enter(salvaged.log)
    if (!this.round.layout.header) {
      const { header, note } = await rebuildHeader(bench, salvaged, this.options.cwd)
      this.notes.push(note)
      await this.enter(
        await salvaged.log.apply(
          this.round.layout,
          { edits: [{ kind: 'header', header }], keepSeqs: true },
          salvaged.log.file.encoding,
        ),
      )
    }
    const { log, summary, replay } = this.round
    if (seenBeyond(bench.context.home.stores, bench.entry.id, summary) !== undefined) {
      this.round = { ...this.round, log: log.withLostEnd(summary.nextSeq) }
    }
    if (this.round.log.ledger.lostFrom !== undefined) this.cutting(replay.facts.access, true)
  }

  private async resequence(): Promise<void> {
    const { log, layout, replay } = this.round
    const { edits, forks, unsaved, skipped } = await sequence(log.file, layout)
    if (unsaved > 0)
      this.notes.push(
        `Two writers took turns, and ${unsaved} more of their branches held conversation. Those are only in the backup.`,
      )
    this.bounds.ceiling ??= { ...replay.facts.access }
    this.forks.push(...forks.map((branch) => ({ log, layout, edits: branch })))
    await this.step(edits)
    this.round.log.ledger.lost.push(...skipped)
    this.bounds.holes = this.round.log.ledger.lost.slice(log.ledger.lost.length)
    // A hole that is not filled has no place at which to look at the inbox.
    this.bounds.waitingAtHole = skipped.length > 0 ? new Set(replay.inbox.lists.keys()) : this.round.waitingAtHole
  }

  private async guard(): Promise<void> {
    const { replay, log } = this.round
    const { drafts, notes } = safeguards(replay, log.ledger, this.bounds, this.bench.context.home.config.catalog)
    this.notes.push(...notes)
    if (drafts.length > 0) await this.step([append(...drafts)])
  }
}

/** Any cut or recovery can bring an earlier route, preset or size to light. The log is no worse for that. */
const LEFT_TO_THE_USER = ['missing-agent-preset', 'missing-provider', 'context-overflow']

/** The errors that `after` has and `before` did not, or the loss of a log that opened. */
export function harmDone(before: Round, after: Round): Observation | undefined {
  const errors = [...after.collector.observations.values()].filter(({ severity }) => severity === 'error')
  const isNew = ({ code, rule }: Observation): boolean =>
    !before.collector.keys.has(`${code} ${rule}`) && !LEFT_TO_THE_USER.includes(code)
  const wasBroken = [...before.collector.observations.values()].some(isStructural)
  return errors.find(
    (error) =>
      isNew(error) ||
      (error.blocks && (before.collector.opens || (wasBroken && error.remedy === 'repair' && isStructural(error)))),
  )
}

export async function mendLog(bench: Workbench, first: Round, options: MendOptions): Promise<MendedLog> {
  for (const rescues of [true, false]) {
    const mender = new Mender(bench, first, options)
    if (await mender.reassemble(rescues)) await mender.finish()
    else if (first.collector.mends.length > 0)
      mender.notes.push('No event can be edited while the log is damaged, and --only leaves the damage.')
    const { round } = mender
    const harm = round.log.isOriginal ? undefined : harmDone(first, round)
    // A line that decoded wrongly can be beyond mending, and then the log is better off without the rescued lines.
    if (round.log.ledger.unverified.length > 0 && (harm || !round.collector.opens)) continue
    if (harm)
      throw new SurgeonError(
        'damaged',
        `The repair would add a fault (${harm.code}: ${harm.message}), so it was not made.`,
      )
    return mender
  }
  throw new SurgeonError('damaged', 'The log could not be mended.')
}
