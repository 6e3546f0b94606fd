// The copies that a repair may take from: those that the user names, and the remembered backup.

import path from 'node:path'
import { type Context, isLocalFailure } from '../context/context.ts'
import type { Targets } from '../context/targets.ts'
import { openSource, type Source } from '../edits/copies/source.ts'
import { backupOf } from '../home/journal.ts'
import { encodingByName, parseLogName } from '../home/names.ts'
import { rememberedBackup } from '../home/remembered-backup.ts'
import { type Unseen, unseenPhrase } from '../inventory/unseen.ts'
import * as told from '../repair/copy-notes.ts'
import type { Vault } from '../write/vault.ts'
import type { LogCopy } from '../write/workbench.ts'
import type { Part } from '../write/write.ts'

/** Plain data, so that it can cross to another thread. */
export interface Copies {
  bySession: Map<string, LogCopy[]>
  named: readonly string[]
  /** The parts of the named copies that could not be read. */
  unread: Unseen[]
  /** The remembered backup, if it could not be read. */
  away: string | undefined
}

/** The logs that a home's own operations replaced. They may be from before a rewind. */
function replacedIn(context: Context, id: string): LogCopy[] {
  try {
    return context.backupsOf(id).flatMap(({ operation, file }) => {
      const named = file.before?.sha256 && parseLogName(path.basename(file.path))
      return named ? { ...named, path: backupOf(context.home.vault, operation, file), isReplaced: true } : []
    })
  } catch (error) {
    if (isLocalFailure(error)) return []
    throw error
  }
}

export async function openCopies(
  { context, entries }: Targets,
  vault: Vault,
  named: readonly string[],
): Promise<Copies> {
  const copies: Copies = { bySession: new Map(entries.map(({ id }) => [id, []])), named, unread: [], away: undefined }
  const add = ({ context: there, entries: sessions }: Source, name: string, isNamed: boolean): void => {
    for (const { id, log, others, copies: beside } of sessions) {
      const logs = copies.bySession.get(id)
      const further = beside.map((file) => ({ path: file, encoding: encodingByName(file), format: undefined }))
      for (const one of logs ? [log, ...others, ...further, ...replacedIn(there, id)] : [])
        logs?.push({ ...one, name, isNamed, isRemembered: !isNamed, home: there.home.dir })
    }
  }
  for (const given of named) {
    const source = await openSource(given, context, vault)
    copies.unread.push(...source.unread)
    add(source, given, true)
  }
  const backup = rememberedBackup(context.home)
  if (backup === undefined || named.some((given) => path.resolve(given) === backup)) return copies
  try {
    add(await openSource(backup, context, vault), backup, false)
  } catch (error) {
    if (!isLocalFailure(error)) throw error
    copies.away = backup
  }
  return copies
}

/** Says which copies were of no use, and lets only one of the sessions that share an attachment bring it. */
export function concludeCopies({ bySession, named, unread, away }: Copies, parts: Part[], whole: boolean): void {
  const brought = new Set<string>()
  const used = new Set<string>()
  for (const part of parts) {
    const { outcome } = part
    if (!outcome || outcome.error) continue
    part.changes = part.changes.filter(({ session, path: file }) => session !== undefined || !brought.has(file))
    const files = part.changes.filter(({ session }) => session === undefined)
    for (const { path: file } of files) brought.add(file)
    for (const copy of named) {
      const has = bySession.get(outcome.id)?.some(({ name }) => name === copy)
      if (outcome.recovered?.some(({ from }) => from === copy) || (has && files.length > 0)) used.add(copy)
      else if (!whole || outcome.losses) outcome.notes.push((has ? told.gaveNothing : told.lacksSession)({ copy }))
    }
  }
  const isMissed = away !== undefined && parts.some(({ outcome }) => outcome?.losses || outcome?.error)
  const notes = [
    ...unread.map(unseenPhrase),
    ...(whole ? named.filter((copy) => !used.has(copy)).map((copy) => told.unused({ copy })) : []),
    ...(isMissed ? [told.backupAway({ dir: away })] : []),
  ]
  if (notes.length > 0) parts.push({ changes: [], storeEdits: [], notes })
}
