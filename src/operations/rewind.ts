import { SurgeonError } from '../errors.ts'
import { type Dict, isCount, list } from '../json.ts'
import { dataOf } from '../log/events.ts'
import type { Queued } from '../log/replay/inbox.ts'
import { drop, type Edit, patch } from '../plan/edits.ts'
import { harmDone, Mender, wantedBy } from '../repair/mend-log.ts'
import { diagnoseRound } from '../repair/rounds.ts'
import { isInSequence } from '../repair/sequence.ts'
import { partFor } from '../repair/settle.ts'
import { plural } from '../text/words.ts'
import { Workbench } from '../write/staged-log.ts'
import { outcomeFor, type Part, type WriteOptions, type WriteReport, write } from '../write/write.ts'

interface Splice {
  row: number
  data: Readonly<Dict>
}

/** A prompt is queued before its turn starts. This takes the words of those that waited for the dropped turns out too. */
function unqueuing(splices: readonly Splice[], waiting: readonly Queued[]): Edit[] {
  const waits = new Set(waiting.map(({ message }) => message))
  const onlyQueues = ({ data }: Splice): boolean =>
    !data.removedCount && list(data.inserted).every((one) => waits.has(one))
  const lastNeeded = splices.findLastIndex((splice) => !onlyQueues(splice))
  // A later splice counts on the places in the queue, so before it the entry stays, empty, to be cancelled at the end.
  return splices.flatMap(({ row, data }, index) =>
    index > lastNeeded
      ? [drop(row)]
      : list(data.inserted).flatMap((one, at) =>
          waits.has(one) ? [patch(row, ['data', 'inserted', at, 'content'], [])] : [],
        ),
  )
}

async function planRewind(bench: Workbench, turn: number): Promise<Part> {
  const { context, entry } = bench
  const nothing = { only: [] }
  let from: number | undefined
  let teamEvents = 0
  let lastTurn = 0
  const splices: Splice[] = []
  let waiting: Queued[] = []
  const first = await diagnoseRound(bench.original, wantedBy(nothing), ({ event, row }, { inbox }) => {
    if (event.type === 'turn/start') lastTurn = Number(dataOf(event).turn)
    if (lastTurn > turn) from ??= row
    if (from === undefined && event.type === 'agent/inbox/spliced') {
      waiting = [...inbox.lists.values()].flat()
      // Only splices from the oldest waiting message on can matter.
      if (waiting.length === 0) splices.length = 0
      else splices.push({ row, data: dataOf(event) })
    }
    if (from !== undefined && /^(team\/|subagent\/catalog)/.test(event.type)) teamEvents++
  })
  const { layout, summary, replay } = first
  if (!layout.header || layout.damage.length > 0 || !isInSequence(layout)) {
    throw new SurgeonError(
      'damaged',
      `${entry.id} is damaged. Repair it first: ${context.command(['repair', context.nameOf(entry)])}`,
    )
  }
  if (turn > lastTurn && from === undefined)
    throw new SurgeonError('not-found', `${entry.id} has no turn ${turn}: its last is ${lastTurn}.`)
  if (from === undefined)
    return {
      outcome: outcomeFor(entry.id, { notes: [`Turn ${turn} is the last already.`] }),
      changes: [],
      storeEdits: [],
    }

  if ((replay.facts.descriptors[0]?.place.row ?? -1) >= from) {
    throw new SurgeonError(
      'not-allowed',
      `Turn ${turn + 1} is one that this child inherited. Without its own start it could not resume, so choose a later turn.`,
    )
  }
  const mender = new Mender(bench, first, nothing)
  mender.cutting(replay.facts.access, false)
  await mender.step([...unqueuing(splices, waiting), { kind: 'drop', row: from, through: layout.rows - 1 }])
  await mender.finish()
  const harm = harmDone(first, mender.round)
  if (harm)
    throw new SurgeonError(
      'not-allowed',
      `The host would not accept the log that is left (${harm.code}: ${harm.message}).`,
    )
  mender.applied.clear()
  mender.applied.add('rewind')
  mender.notes.unshift(
    `Dropped ${plural(summary.turns - mender.round.summary.turns, 'turn')}. Files that tools changed in them stay as they are.`,
  )
  if (teamEvents > 0)
    mender.notes.push(`${plural(teamEvents, 'record')} of members and children went with them. Their own logs stay.`)
  return partFor(bench, mender, wantedBy(nothing))
}

/** Drops the turns after `turn`, leaving nothing queued to replay them and no permission wider than before. */
export async function rewind(session: string, turn: number, options: WriteOptions = {}): Promise<WriteReport> {
  if (!isCount(turn)) throw new SurgeonError('usage', 'The turn must be a whole number, 0 or more.')
  return write(
    { command: 'rewind', sessions: [session], args: [turn] },
    options,
    async ({ context, entry }, vault) => ({
      parts: [await Workbench.use({ context, vault, entry }, (bench) => planRewind(bench, turn))],
    }),
  )
}
