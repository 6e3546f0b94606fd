import type { Diagnosis } from '../check/diagnose.ts'
import { isSameKind, type Kind, KindMap, KindSet } from '../check/kinds.ts'
import type { LiveHit } from '../check/live-hit.ts'
import { fingerprint } from '../frames/checksum.ts'
import { filler, isFiller } from '../log/drafts.ts'
import { firstIndex } from '../log/events.ts'
import type { Replay } from '../log/replay/index.ts'
import type { Row } from '../log/rows.ts'
import { type Edit, insert } from '../plan/edits.ts'
import { WordsLost } from '../plan/rewrite-row.ts'
import type { Bridge } from '../rules/problem.ts'
import type { StagedLog } from '../write/staged-log.ts'
import { type Mend, MendPicker, type Wanted } from './mends.ts'

/** One fault can uncover another of its kind, but not for ever. */
const MAX_ROUNDS_PER_KIND = 8

/** A mend that makes no progress is left out, and the repair starts again. After this many, all of its kind are. */
const MAX_TRIES = 4

/** A diagnosis, with what it saw of the holes that this repair has filled. */
export interface Round extends Diagnosis {
  log: StagedLog
  mends: Mend[]
  settlements: LiveHit[]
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
  const picker = new MendPicker((liveHit) => wanted(liveHit, log))
  const diagnosis = await log.diagnose({ listener: picker.listener, visit: bridges.length > 0 ? visit : see })
  return { ...diagnosis, log, mends: picker.mends, settlements: picker.settlements, fillers, waitingAtHole }
}

/** Lets fillers give way to the events that a hole needs, so that the frames behind it keep their seqs and bytes. */
function editsInPlaceOfFillers({ mends, fillers, layout }: Round): Edit[] {
  const edits = mends.flatMap((mend) => mend.edits)
  const growth = fillers.map(() => 0)
  const extra: Edit[] = []
  for (const edit of mends.filter((mend) => mend.fromBridge).flatMap((mend) => mend.edits)) {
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
  /** The kinds whose mends made no progress. */
  abandoned: KindSet
  /** What is still wanted, without those mends. */
  wanted: Wanted
}

/** A mend that made no progress. `origin` is its event's seq in the original log, unless we wrote that event. */
interface Stuck extends Kind {
  origin: number | undefined
}

function originOf({ ledger }: StagedLog, seq: number | undefined): number | undefined {
  return seq === undefined ? undefined : ledger.storiesOf(seq, 1)[0]?.origin
}

function distinctKinds(mends: readonly Kind[]): Kind[] {
  const seen = new KindSet()
  return mends.flatMap(({ code, rule, variant }) => {
    const kind = { code, rule, variant }
    if (seen.has(kind)) return []
    seen.add(kind)
    return [kind]
  })
}

async function attempt(start: Round, wanted: Wanted): Promise<Pick<Mended, 'round' | 'mends'> | { stuck: Stuck[] }> {
  const made: Mend[] = []
  const rounds = new KindMap<number>()
  const seen = new Set<number>()
  let round = start
  while (round.mends.length > 0) {
    const { mends } = round
    const kinds = distinctKinds(mends)
    const { log: current } = round
    const placed = (some: readonly Mend[]): Stuck[] =>
      some.map((mend) => ({ ...mend, origin: originOf(current, mend.seq) }))
    const signature = fingerprint(JSON.stringify([kinds, mends.length, mends[0]?.edits, mends.at(-1)?.edits]))
    for (const kind of kinds) rounds.set(kind, (rounds.get(kind) ?? 0) + 1)
    const stuck = seen.has(signature) ? kinds : kinds.filter((kind) => Number(rounds.get(kind)) > MAX_ROUNDS_PER_KIND)
    if (stuck.length > 0) return { stuck: placed(mends.filter((mend) => stuck.some((kind) => isSameKind(kind, mend)))) }
    seen.add(signature)
    try {
      const log = await round.log.apply(round.layout, { edits: editsInPlaceOfFillers(round) })
      // Only the words about a mend are needed from here on.
      for (const mend of mends) if (mend.note || !isSameKind(mend, made.at(-1))) made.push({ ...mend, edits: [] })
      if (round !== start) round.log.discard()
      round = await diagnoseRound(log, wanted)
    } catch (error) {
      if (!(error instanceof WordsLost)) throw error
      const guilty = mends.filter(({ edits }) => edits.some((edit) => 'row' in edit && edit.row === error.place.row))
      return { stuck: placed(guilty.length > 0 ? guilty : mends) }
    }
  }
  return { round, mends: made }
}

/** Plans, stages and diagnoses again until no mend is left. A mend that makes no progress is left out, and the rest stay. */
export async function mendRounds(first: Round, wanted: Wanted): Promise<Mended> {
  const abandoned = new KindSet()
  const givenUp = new KindMap<{ tries: number; origins: Set<number | undefined> }>()
  const stillWanted: Wanted = (liveHit, log) => {
    const { tries = 0, origins } = givenUp.get(liveHit) ?? {}
    const origin = log && originOf(log, (liveHit.place ?? liveHit.during)?.seq)
    return tries <= MAX_TRIES && !origins?.has(origin) && wanted(liveHit, log)
  }
  for (let start = first; ; start = await diagnoseRound(first.log, stillWanted)) {
    const result = await attempt(start, stillWanted)
    if (!('stuck' in result)) return { ...result, abandoned, wanted: stillWanted }
    for (const kind of distinctKinds(result.stuck)) {
      const { tries = 0, origins = new Set<number | undefined>() } = givenUp.get(kind) ?? {}
      for (const stuck of result.stuck) if (isSameKind(kind, stuck)) origins.add(stuck.origin)
      givenUp.set(kind, { tries: tries + 1, origins })
      abandoned.add(kind)
    }
  }
}
