import { hiding } from '../../log/drafts.ts'
import type { LogEvent } from '../../log/events.ts'
import type { Place } from '../../log/rows.ts'
import { type Edit, insert, patch, patchData } from '../../plan/edits.ts'
import type { Check } from '../problem.ts'

/** Newer hosts let no assistant message replace another. This appends it, and keeps hidden what it had replaced. */
export function appendInstead({ row, seq }: Place, { replay, format }: Check): Edit[] {
  const hidden = replay.surface.replacement?.nodes ?? []
  return [...(hidden.length > 0 ? [insert(row, hiding(format, seq, hidden))] : []), patch(row, ['surfaceOp'], 'append')]
}

/** Makes a compaction's summary, or a prune, list these messages. */
export function listAsShadowed(row: number, nodes: readonly number[]): Edit {
  return patchData(row, { shadowedRange: { start: nodes[0], end: nodes.at(-1) }, shadowedSeqs: nodes })
}

export function isShadowRecord({ type }: LogEvent): boolean {
  return type === 'compaction/summary' || type === 'compaction/prune'
}
