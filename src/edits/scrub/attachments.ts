import fs from 'node:fs'
import path from 'node:path'
import { orNothing } from '../../errors.ts'
import { groupBy } from '../../group-by.ts'
import { attributesOf, compare, contentOf, currentRevision } from '../../home/file-state.ts'
import { backupOf, readOperations } from '../../home/journal.ts'
import { digestOf } from '../../inventory/attached.ts'
import type { HomeFile } from '../../inventory/inventory.ts'
import type { Change } from '../../write/commit/commit.ts'

// The host keeps an attachment under the SHA-256 of its bytes, and refuses one that no longer has it. So a masked
// attachment is stored under its new hash, and whatever named the old one names the new. Its size stays the same.

/** The new digest of each attachment that moves, by its old one. */
export type Moves = ReadonlyMap<string, string>

const DIGEST_OR_PATH = /(?<![0-9a-f])(?:[0-9a-f]{2}([\\/]+))?([0-9a-f]{64})(?![0-9a-f])/g

/** Follows the moves in an id or a path, as in `files/ab/ab12…/notes.txt`. The result is as long as the text. */
export function afterMoves(text: string, moves: Moves): string {
  if (moves.size === 0) return text
  return text.replace(DIGEST_OR_PATH, (old, slashes: string | undefined, digest: string) => {
    const moved = moves.get(digest)
    if (moved === undefined) return old
    const isItsFolder = slashes !== undefined && old.startsWith(digest.slice(0, 2))
    return isItsFolder ? moved.slice(0, 2) + slashes + moved : old.replace(digest, moved)
  })
}

/** The files that hold each attachment, by its digest: its names in the host's store, and our backups of those. */
export function attachmentsAmong(files: readonly HomeFile[], vault: string): Map<string, HomeFile[]> {
  const backups = new Map(
    (orNothing(() => readOperations(vault)) ?? []).flatMap((operation) =>
      operation.files.map((file) => [backupOf(vault, operation, file), digestOf(file.path)] as const),
    ),
  )
  const digestFor = (file: HomeFile): string | undefined =>
    file.kind === 'attachments' ? digestOf(file.path) : backups.get(file.path)
  return groupBy(files.filter(digestFor), (file) => digestFor(file) as string)
}

/** The host reads an image's bytes for every request, so one is never edited, whatever it looks like. */
export function isImage(file: HomeFile): boolean {
  return path.basename(path.resolve(file.path, '../..')) === 'objects'
}

/** Stores `staged` in the place that the moves give to `file`, unless an earlier run has done so. */
export function changesToStore(file: string, staged: string, moves: Moves): Change[] {
  const target = afterMoves(file, moves)
  if (fs.existsSync(target) && compare(target, contentOf(staged)) === 'same') return []
  return [{ path: target, expected: currentRevision(target), staged, attributes: attributesOf(file) }]
}
