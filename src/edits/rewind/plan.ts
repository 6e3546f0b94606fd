import { failure } from '../../errors.ts'
import { type Dict, list } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import type { Queued } from '../../log/replay/inbox.ts'
import { drop, type Edit, patch } from '../../plan/edits.ts'
import { finish } from '../../repair/mend-log.ts'
import { wantedBy } from '../../repair/mends.ts'
import { diagnoseRound } from '../../repair/rounds.ts'
import { isInSequence } from '../../repair/sequence.ts'
import { partFor } from '../../repair/settle.ts'
import { applyAndDiagnose, startingFrom, withCutEnd } from '../../repair/state.ts'
import { phrase } from '../../text/phrase.ts'
import { plural } from '../../text/words.ts'
import { outcomeFor } from '../../write/outcome.ts'
import type { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { recordRemoval } from '../copies/removals.ts'
import { repairFirst } from '../edit-log.ts'

const isLast = phrase<{ turn: number }>('rewind/is-last', ({ turn }) => ({
  en: `Turn ${turn} is the last already.`,
  zh: `第 ${turn} 轮已经是最后一轮。`,
}))

const dropped = phrase<{ turns: number }>('rewind/dropped', ({ turns }) => ({
  en: `Drops the last ${turns === 1 ? 'turn' : plural(turns, 'turn')}. Files that tools have changed stay as they are.`,
  zh: `丢弃最后 ${turns} 轮。工具改动过的文件保持不变。`,
}))

const teamRecords = phrase<{ count: number }>('rewind/team-records', ({ count }) => ({
  en: `Also drops ${plural(count, 'record')} about members and children. Their own logs stay.`,
  zh: `同时丢弃 ${count} 条关于成员和子智能体的记录。它们各自的日志保持不变。`,
}))

interface Splice {
  row: number
  data: Readonly<Dict>
}

/**
 * A prompt is queued before its turn starts, so the prompts of the dropped turns are also in the part that stays. These
 * edits take their words out.
 */
function unqueueEdits(splices: readonly Splice[], waiting: readonly Queued[]): Edit[] {
  const waits = new Set(waiting.map(({ message }) => message))
  const onlyQueues = ({ data }: Splice): boolean =>
    !data.removedCount && list(data.inserted).every((one) => waits.has(one))
  const lastNeeded = splices.findLastIndex((splice) => !onlyQueues(splice))
  // Later splices refer to positions in the queue. So an entry that comes before one of them is only emptied, and is
  // cancelled at the end of the log.
  return splices.flatMap(({ row, data }, index) =>
    index > lastNeeded
      ? [drop(row)]
      : list(data.inserted).flatMap((one, at) =>
          waits.has(one) ? [patch(row, ['data', 'inserted', at, 'content'], [])] : [],
        ),
  )
}

export async function planRewind(bench: Workbench, turn: number): Promise<Part> {
  const { id } = bench.entry
  const nothing = wantedBy([])
  let from: number | undefined
  let teamEvents = 0
  let lastTurn = 0
  const splices: Splice[] = []
  let waiting: Queued[] = []
  const first = await diagnoseRound(bench.original, nothing, ({ event, row }, { inbox }) => {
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
  if (!layout.header || layout.damage.length > 0 || !isInSequence(layout)) throw repairFirst(bench)
  if (turn > lastTurn && from === undefined)
    throw failure('not-found', {
      en: `${id} has no turn ${turn}: its last is ${lastTurn}.`,
      zh: `${id} 没有第 ${turn} 轮：最后一轮是第 ${lastTurn} 轮。`,
    })
  if (from === undefined) return { outcome: outcomeFor(id, { notes: [isLast({ turn })] }), changes: [], storeEdits: [] }
  if ((replay.facts.descriptors[0]?.place.row ?? -1) >= from) {
    throw failure('not-allowed', {
      en: `Turn ${turn + 1} is one that this child inherited. Without its own start it could not resume, so choose a later turn.`,
      zh: `第 ${turn + 1} 轮是这个子智能体继承来的。丢掉它自己的起点后就无法恢复，请选择更靠后的轮次。`,
    })
  }
  const start = withCutEnd(startingFrom(bench, first, []), replay.facts.access, false)
  const state = await finish(
    await applyAndDiagnose(start, [
      ...unqueueEdits(splices, waiting),
      { kind: 'drop', row: from, through: layout.rows - 1 },
    ]),
  )
  const turns = summary.turns - state.round.summary.turns
  const notes = [dropped({ turns }), ...state.notes, ...(teamEvents > 0 ? [teamRecords({ count: teamEvents })] : [])]
  const part = await partFor({ ...state, applied: ['rewind'], notes }, { wanted: nothing })
  return { ...part, changes: [...part.changes, ...(await recordRemoval(bench.context, bench, bench.entry, turn))] }
}
