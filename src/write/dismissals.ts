import path from 'node:path'
import { dismissalFile, dismissalText, lastWords } from '../home/dismissed.ts'
import type { Operation } from '../home/journal.ts'
import { discoverSessions } from '../home/sessions.ts'
import { makeFolder, writeDurably } from './commit/disk.ts'
import type { Vault } from './vault.ts'

/** Only its operation shows that a session was removed on purpose, so that is noted before the operation is pruned. */
export function keepRemovalsKnown({ home }: Vault, all: readonly Operation[], pruned: readonly { id: string }[]): void {
  const ids = new Set(pruned.map(({ id }) => id))
  const now = lastWords(all)
  const removed = [...lastWords(all.filter(({ id }) => ids.has(id))).keys()].filter((id) => now.get(id)?.removed)
  const present = new Set(removed.length > 0 ? discoverSessions(home.root).sessions.map(({ id }) => id) : [])
  for (const id of home.dir === undefined ? [] : removed.filter((one) => !present.has(one))) {
    const file = dismissalFile(home.vault, id)
    makeFolder(path.dirname(file))
    writeDurably(file, dismissalText())
  }
}
