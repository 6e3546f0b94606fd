import type { WriteReport } from '../write/outcome.ts'
import { planUndo, type UndoChoice } from '../write/undo/reversal.ts'
import { type WriteOptions, write } from '../write/write.ts'

export interface UndoOptions extends WriteOptions, UndoChoice {}

/** Restores the exact bytes from before an operation: by default the latest that has not been undone. */
export function undo(operation?: string, options: UndoOptions = {}): Promise<WriteReport> {
  return write({ command: 'undo', args: [operation] }, options, ({ context }, vault) =>
    planUndo(context, vault, operation, options),
  )
}
