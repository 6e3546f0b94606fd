import { brief, type Dict, sameJson } from '../../json.ts'
import { draft } from '../../log/drafts.ts'
import { dataOf, dispatchTypes } from '../../log/events.ts'
import { drop, type Edit, insert, patchData } from '../../plan/edits.ts'
import type { Check, Handler } from '../problem.ts'
import { type Circumstances, type Report, refusedWhenStrict, rule } from '../rule.ts'

const repeatedId = rule<{ id: string }>({
  id: 'sub-calls/sub-call-id',
  effect: refusedWhenStrict,
  hostError: 'PTC dispatch repeats subCallId',
  message: ({ id }) => ({ en: `Two sub-calls have the id ${id}`, zh: `两个内层调用的 ID 都是 ${id}` }),
})

const foreignParent = rule({
  id: 'sub-calls/sub-call-parent',
  effect: refusedWhenStrict,
  hostError: 'PTC parentCallId does not belong to rootCallId',
  message: () => ({ en: "A sub-call's parent is not part of its call", zh: '内层调用的上级不属于它所在的调用' }),
})

const noStart = rule<{ id: string }>({
  id: 'sub-calls/sub-call-start',
  effect: refusedWhenStrict,
  hostError: 'PTC dispatch has no unique start',
  message: ({ id }) => ({
    en: `The sub-call ${id} ends without a start of its own`,
    zh: `内层调用 ${id} 有结束记录，却没有自己的开始记录`,
  }),
})

const otherEnd = rule<{ id: string }>({
  id: 'sub-calls/sub-call-end',
  effect: refusedWhenStrict,
  hostError: 'PTC dispatch does not match its start',
  message: ({ id }) => ({
    en: `The sub-call ${id} ends as another than it started`,
    zh: `内层调用 ${id} 的结束记录与开始记录不符`,
  }),
})

/** Two problems share these checks, and each asks for its own part. */
interface SubCallReports {
  repeated?: Report
  mismatched?: Report
}

/** Pairs the start and the end of each sub-call that a tool's code makes. */
export function watchSubCalls(
  { format, replay }: Check,
  { repeated, mismatched }: SubCallReports,
): Record<string, Handler> {
  const [startType, settleType] = dispatchTypes(format)
  const roots = new Map<unknown, unknown>()
  /** Unsettled starts by their stored id, each with the id it should have. */
  const open = new Map<unknown, Dict[]>()
  const mendedBy = (edit: Edit): Circumstances => ({ follows: replay.lastBreak, mend: () => [edit] })

  return {
    [startType](event, { row, seq }) {
      const { rootCallId, parentCallId, subCallId, name, arguments: input } = dataOf(event)
      const start: Dict = { rootCallId, parentCallId, subCallId, name, arguments: input }
      if (roots.has(subCallId)) {
        start.subCallId = `${subCallId}_${seq}`
        repeated?.(repeatedId, { id: brief(subCallId) }, mendedBy(patchData(row, { subCallId: start.subCallId })))
      }
      if (parentCallId !== rootCallId && roots.get(parentCallId) !== rootCallId) {
        start.parentCallId = rootCallId
        mismatched?.(foreignParent, undefined, mendedBy(patchData(row, { parentCallId: rootCallId })))
      }
      roots.set(start.subCallId, rootCallId)
      open.set(subCallId, [...(open.get(subCallId) ?? []), start])
    },
    [settleType](event, { row }) {
      const { rootCallId, parentCallId, subCallId, name, arguments: input } = dataOf(event)
      const settled: Dict = { rootCallId, parentCallId, subCallId, name, arguments: input }
      const starts = open.get(subCallId) ?? []
      const [start] = starts.splice(
        Math.max(
          0,
          starts.findIndex((other) => sameJson(other.arguments, input)),
        ),
        1,
      )
      if (starts.length === 0) open.delete(subCallId)
      if (!start) {
        const edit = roots.has(subCallId) ? drop(row) : insert(row, draft(startType, settled))
        roots.set(subCallId, rootCallId)
        mismatched?.(noStart, { id: brief(subCallId) }, mendedBy(edit))
      } else if (start.subCallId !== subCallId) {
        repeated?.(repeatedId, { id: brief(subCallId) }, { ...mendedBy(patchData(row, start)), partOf: repeatedId })
      } else if (!sameJson(start, settled)) {
        mismatched?.(otherEnd, { id: brief(subCallId) }, mendedBy(patchData(row, start)))
      }
    },
  }
}
