import { brief, type Dict, sameJson } from '../../json.ts'
import { draft } from '../../log/drafts.ts'
import { dataOf, dispatchTypes } from '../../log/events.ts'
import { drop, type Edit, insert, patchData } from '../../plan/edits.ts'
import type { Check, Fault, Handler } from '../problem.ts'

/** Pairs the start and the end of each sub-call that a tool's code makes. */
export function watchSubCalls(
  { format, strict, replay }: Check,
  found: (fault: Fault) => void,
): Record<string, Handler> {
  const [startType, settleType] = dispatchTypes(format)
  const roots = new Map<unknown, unknown>()
  /** Unsettled starts by their stored id, each with the id it should have. */
  const open = new Map<unknown, Dict[]>()
  const raise = (rule: string, message: string, hostError: string, edits: Edit[], quiet = false): void =>
    found({ rule, message, hostError, since: strict, echo: replay.lastBreak, quiet, mend: () => edits })

  return {
    [startType](event, { row, seq }) {
      const { rootCallId, parentCallId, subCallId, name, arguments: input } = dataOf(event)
      const start: Dict = { rootCallId, parentCallId, subCallId, name, arguments: input }
      if (roots.has(subCallId)) {
        start.subCallId = `${subCallId}_${seq}`
        raise('sub-call-id', `Two sub-calls have the id ${brief(subCallId)}`, 'PTC dispatch repeats subCallId', [
          patchData(row, { subCallId: start.subCallId }),
        ])
      }
      if (parentCallId !== rootCallId && roots.get(parentCallId) !== rootCallId) {
        start.parentCallId = rootCallId
        raise(
          'sub-call-parent',
          "A sub-call's parent is not part of its call",
          'PTC parentCallId does not belong to rootCallId',
          [patchData(row, { parentCallId: rootCallId })],
        )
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
        raise(
          'sub-call-start',
          `The sub-call ${brief(subCallId)} ends without a start of its own`,
          'PTC dispatch has no unique start',
          [edit],
        )
      } else if (start.subCallId !== subCallId) raise('sub-call-id', '', '', [patchData(row, start)], true)
      else if (!sameJson(start, settled)) {
        raise(
          'sub-call-end',
          `The sub-call ${brief(subCallId)} ends as another than it started`,
          'PTC dispatch does not match its start',
          [patchData(row, start)],
        )
      }
    },
  }
}
