import path from 'node:path'
import { type Context, isLocalFailure } from '../context/context.ts'
import { SurgeonError } from '../errors.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { Vault } from '../surgery/vault.ts'
import { plural } from '../text/words.ts'
import { removal, retiringCache } from '../write/session-files.ts'
import { Workbench } from '../write/staged-log.ts'
import type { Part } from '../write/write.ts'
import { Mender, wantedBy } from './mend-log.ts'
import { diagnoseRound, type Round } from './rounds.ts'
import { partFor } from './settle.ts'
import { holesIn } from './truncate.ts'

/** The session as the host would see it without its newest generation. */
function olderEntry(entry: SessionEntry): SessionEntry | undefined {
  const [log, ...others] = entry.others.filter(({ format }) => format !== entry.log.format)
  return log && { ...entry, log, others }
}

function since(turns: number, time: number | undefined): string {
  const date = new Date(time ?? Number.NaN)
  return `all that was written after its turn ${turns}${Number.isNaN(date.getTime()) ? '' : ` (${date.toISOString()})`}`
}

/** Where salvage lost events, says what the generation from before the migration still holds. */
export async function olderGenerationOffer({ context, entry }: Workbench, { log, summary }: Round): Promise<string[]> {
  const older = olderEntry(entry)
  if (!older || (log.ledger.lost.length === 0 && log.ledger.lostFrom === undefined)) return []
  try {
    const { replay } = await context.replay(older)
    const command = context.command(['repair', context.nameOf(entry), '--older-generation'])
    return [
      `${path.basename(older.log.path)} survives with ${plural(replay.turnsSeen, 'turn')}, against ${summary.turns} salvaged. ` +
        `Going back to it would lose ${since(replay.turnsSeen, replay.lastTime)}: ${command}`,
    ]
  } catch (error) {
    if (isLocalFailure(error)) return []
    throw error
  }
}

/** Sets the newest generation aside, so that the host reads the one before it. */
export async function goBack(context: Context, vault: Vault, entry: SessionEntry): Promise<Part> {
  const older = olderEntry(entry)
  if (!older) throw new SurgeonError('not-found', `${entry.id} has no older generation.`)
  const newest = [entry.log, ...entry.others].filter(({ format }) => format === entry.log.format)
  const removals = newest.map((file) => removal(entry, file.path))
  const { replay, layout } = await context.replay(entry)
  return Workbench.use({ context, vault, entry: older }, async (bench) => {
    const wanted = wantedBy({})
    const mender = new Mender(bench, await diagnoseRound(bench.original, wanted), {})
    await mender.reassemble(true)
    const { access } = replay.facts
    const ended = mender.round.summary
    mender.cutting(
      access.sandbox ? access : mender.round.replay.facts.access,
      layout.damage.length > 0 || holesIn(layout).length > 0,
    )
    await mender.finish()
    const { summary } = mender.round
    mender.applied.add('older-generation')
    mender.notes.push(
      `${path.basename(entry.log.path)} goes to the backup, and with it ${since(ended.turns, ended.lastTime)}.`,
    )
    const part = await partFor(bench, mender, wanted)
    if (part.outcome)
      Object.assign(part.outcome, {
        status: 'changed',
        lost: [...part.outcome.lost.filter(([, last]) => last !== null), [ended.nextSeq, null]],
      })
    return {
      ...part,
      changes: [...part.changes, ...removals],
      storeEdits: [...part.storeEdits, ...retiringCache(context, entry.id, summary)],
    }
  })
}
