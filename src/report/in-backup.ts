import fs from 'node:fs'
import path from 'node:path'
import { type Context, isLocalFailure } from '../context/context.ts'
import { rememberedBackup } from '../home/remembered-backup.ts'
import { folderEntry, type SessionEntry } from '../home/sessions.ts'
import type { Loss } from '../text/losses.ts'
import { lossesLeftIn } from '../transcript/losses.ts'

/** Marks the losses in turns that the remembered backup has whole, and a lost end that the backup reaches beyond. */
export async function markInBackup(context: Context, entry: SessionEntry, losses: Loss[]): Promise<Loss[]> {
  const { home } = context
  const backup = rememberedBackup(home)
  const dir = backup && path.join(backup, 'sessions', path.relative(home.root, entry.dir))
  if (!dir || losses.length === 0 || !fs.existsSync(dir)) return losses
  try {
    const copy = folderEntry(dir)
    if (!copy) return losses
    const { replay } = await context.replay(copy)
    const own = context.headerOf(entry)
    if (own && own.createdAt !== replay.header.createdAt) return losses
    const last = replay.turns.position.turn - Number(replay.turns.turn.open)
    const lostThere = await context.read(copy, (file) =>
      lossesLeftIn(file, { previews: [], lastSeq: -1, repaired: [] }),
    )
    const isThere = ({ turn, lost }: Loss): boolean =>
      lost === 'tail' ? turn < last : turn <= last && !lostThere.some((one) => one.turn === turn && one.lost !== 'tail')
    return losses.map((loss) => (isThere(loss) ? { ...loss, inBackup: true } : loss))
  } catch (error) {
    if (isLocalFailure(error)) return losses
    throw error
  }
}
