import type { Mend, Wanted } from '../check/collector.ts'
import type { Diagnosis } from '../check/diagnose.ts'
import { fingerprint } from '../frames/checksum.ts'
import { filler, isFiller } from '../log/drafts.ts'
import { firstIndex } from '../log/events.ts'
import type { Replay } from '../log/replay/index.ts'
import type { Row } from '../log/rows.ts'
import { type Edit, insert } from '../plan/edits.ts'
import { WordsLost } from '../plan/rewrite-row.ts'
import type { Bridge } from '../rules/problem.ts'
import type { StagedLog } from '../write/staged-log.ts'

/** One fault can uncover another of its kind, but not for ever. */
const MAX_ROUNDS_PER_KEY = 8

/** A diagnosis, with what it saw of the holes that this repair has filled. */
export interface Round extends Diagnosis {
  log: StagedLog
  /** Per bridge: its first row, and the rows that are still mere fillers. */
  fillers: { start: number; rows: number[] }[]
  waitingAtHole: Set<unknown>
}

/** `see` is shown the rows of a log that has no bridges yet. */
export async function diagnoseRound(
  log: StagedLog,
  wanted: Wanted,
  see?: (row: Row, replay: Replay) => void,
): Promise<Round> {
  const { bridges } = log.ledger
  const fillers: Round['fillers'] = []
  const waitingAtHole = new Set<unknown>()
  let next = 0
  const visit = ({ row, seq, event }: Row, { inbox }: Replay): void => {
    while ((bridges[next]?.at[1] ?? seq) < seq) next++
    const bridge: Bridge | undefined = bridges[next]
    if (!bridge || seq < bridge.at[0]) return
    if (seq === bridge.at[0]) {
      fillers.push({ start: row, rows: [] })
      for (const [target, waiting] of inbox.lists) if (waiting.length > 0) waitingAtHole.add(target)
    }
    if (isFiller(event)) fillers.at(-1)?.rows.push(row)
  }
  return { ...(await log.diagnose({ wanted, visit: bridges.length > 0 ? visit : see })), log, fillers, waitingAtHole }
}

/** Lets fillers give way to the events that a hole needs, so that the frames behind it keep their seqs and bytes. */
function spendingFillers({ collector, fillers, layout }: Round): Edit[] {
  const edits = collector.mends.flatMap((mend) => mend.edits)
  const growth = fillers.map(() => 0)
  const extra: Edit[] = []
  for (const edit of collector.mends.filter((mend) => mend.fromBridge).flatMap((mend) => mend.edits)) {
    if ((edit.kind !== 'insert' && edit.kind !== 'drop') || edit.row >= layout.rows) continue
    const bridge = firstIndex(fillers, ({ start }) => start > edit.row) - 1
    if (edit.kind === 'drop' && edit.why !== 'moved') extra.push(insert(edit.row, filler()))
    else if (edit.kind === 'insert' && bridge >= 0) {
      growth[bridge] = (growth[bridge] as number) + edit.drafts.filter((draft) => draft.movedFrom === undefined).length
    }
  }
  const spent = fillers.flatMap(({ rows }, bridge) => (growth[bridge] ? rows.slice(-growth[bridge]) : []))
  return [...edits, ...extra, ...spent.map((row): Edit => ({ kind: 'drop', row }))]
}

export interface Mended {
  round: Round
  /** The mends that were made. */
  mends: Mend[]
  /** Keys of the faults whose mends made no progress. */
  abandoned: Set<string>
}

async function attempt(start: Round, wanted: Wanted): Promise<Omit<Mended, 'abandoned'> | { stuck: string[] }> {
  const made: Mend[] = []
  const rounds = new Map<string, number>()
  const seen = new Set<number>()
  let round = start
  const leave = (): void => (round === start ? undefined : round.log.discard())
  for (let { mends } = round.collector; mends.length > 0; { mends } = round.collector) {
    const keys = [...new Set(mends.map((mend) => mend.key))]
    const signature = fingerprint(JSON.stringify([keys, mends.length, mends[0]?.edits, mends.at(-1)?.edits]))
    for (const key of keys) rounds.set(key, (rounds.get(key) ?? 0) + 1)
    const stuck = seen.has(signature) ? keys : keys.filter((key) => (rounds.get(key) as number) > MAX_ROUNDS_PER_KEY)
    seen.add(signature)
    try {
      if (stuck.length > 0) return { stuck }
      const log = await round.log.apply(round.layout, { edits: spendingFillers(round) })
      // Only the words about a mend are needed from here on.
      for (const mend of mends) if (mend.note || made.at(-1)?.key !== mend.key) made.push({ ...mend, edits: [] })
      leave()
      round = await diagnoseRound(log, wanted)
    } catch (error) {
      if (!(error instanceof WordsLost)) throw error
      const guilty = mends.filter(({ edits }) => edits.some((edit) => 'row' in edit && edit.row === error.place.row))
      return { stuck: guilty.length > 0 ? guilty.map((mend) => mend.key) : keys }
    }
  }
  return { round, mends: made }
}

/** Plans, stages and diagnoses again until no mend is left. A mend that makes no progress is left out, and the rest stay. */
export async function mendRounds(first: Round, wanted: Wanted): Promise<Mended> {
  const abandoned = new Set<string>()
  const stillWanted: Wanted = (candidate) => !abandoned.has(candidate.key) && wanted(candidate)
  for (let start = first; ; start = await diagnoseRound(first.log, stillWanted)) {
    const result = await attempt(start, stillWanted)
    if (!('stuck' in result)) return { ...result, abandoned }
    for (const key of result.stuck) abandoned.add(key)
  }
}
