import { planRelocation } from '../edits/relocate/plan.ts'
import type { WriteReport } from '../write/outcome.ts'
import { type WriteOptions, write } from '../write/write.ts'

/** Follows a project that has moved: headers, folder names, the workspace entry and the cache identity together. */
export function relocate(oldDir: string, newDir: string, options: WriteOptions = {}): Promise<WriteReport> {
  return write({ command: 'relocate', args: [oldDir, newDir] }, options, ({ context }, vault) =>
    planRelocation(context, vault, oldDir, newDir),
  )
}
