import path from 'node:path'
import { type Context, unlessLocalFailure } from '../context/context.ts'
import { failure } from '../errors.ts'
import type { Host } from '../home/host.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { type LogEvent, mergedRanges, type SeqRange } from '../log/events.ts'
import { generationFor } from '../rules/problems/newer-format.ts'
import { type Phrase, phrase } from '../text/phrase.ts'
import type { Text } from '../text/text.ts'
import { plural } from '../text/words.ts'
import { readPassages } from '../transcript/read.ts'
import type { Account } from '../write/outcome.ts'
import { removal, retiringCache } from '../write/session-files.ts'
import type { Vault } from '../write/vault.ts'
import { Workbench } from '../write/workbench.ts'
import type { Part } from '../write/write.ts'
import { finish } from './mend-log.ts'
import { wantedBy } from './mends.ts'
import { reassemble } from './reassemble.ts'
import { diagnoseRound, type Round } from './rounds.ts'
import { partFor } from './settle.ts'
import { startingFrom, withCutEnd, withNotes } from './state.ts'
import { holesIn } from './truncate.ts'

/** The session without its newest generation. If the host can read some older one, those too new for it go as well. */
function olderEntry(host: Host, entry: SessionEntry): SessionEntry | undefined {
  const newest = generationFor(host, entry) ? host.format : Number.POSITIVE_INFINITY
  const [log, ...others] = entry.others.filter(({ format }) => format !== entry.log.format && (format ?? 0) <= newest)
  return log && { ...entry, log, others }
}

/** Where an older generation ends. */
interface Ending {
  turns: number
  time: number | undefined
}

function allAfter({ turns, time }: Ending): Text {
  const date = new Date(time ?? Number.NaN)
  const when = Number.isNaN(date.getTime()) ? undefined : date.toISOString()
  return {
    en: `all that was written after its turn ${turns}${when ? ` (${when})` : ''}`,
    zh: `第 ${turns} 轮${when ? `（${when}）` : ''}之后写入的全部内容`,
  }
}

const survives = phrase<Ending & { file: string; salvaged: number; command: string }>('generation/survives', (args) => {
  const { file, turns, salvaged, command } = args
  return {
    en: `${file} is an older log of this session with ${plural(turns, 'turn')}, and this repair keeps ${salvaged}. Going back to it would lose ${allAfter(args).en}: ${command}`,
    zh: `${file} 是该会话较早的日志，有 ${turns} 轮，而本次修复保留 ${salvaged} 轮。退回到它会丢失${allAfter(args).zh}：${command}`,
  }
})

const setAside = phrase<Ending & { file: string }>('generation/set-aside', (args) => ({
  en: `${args.file} goes to the backup, and with it ${allAfter(args).en}.`,
  zh: `${args.file} 将移入备份，连同${allAfter(args).zh}。`,
}))

/** Where salvage lost events, says what the generation from before the migration still holds. */
export async function olderGenerationOffer({ context, entry }: Workbench, { log, summary }: Round): Promise<Phrase[]> {
  const older = olderEntry(context.host, entry)
  if (!older || (log.ledger.lost.length === 0 && log.ledger.lostFrom === undefined)) return []
  const { replay } = (await context.replay(older).catch(unlessLocalFailure)) ?? {}
  if (!replay) return []
  const command = context.command(['repair', context.nameOf(entry), '--older-generation'])
  const file = path.basename(older.log.path)
  return [survives({ file, turns: replay.turnsSeen, time: replay.lastTime, salvaged: summary.turns, command })]
}

/**
 * What was written to the newest generation after the migration, in its own numbering. A migration gives events new
 * seqs, but keeps their types and times, so those show where the shared part ends.
 */
async function onlyInNewest(
  context: Context,
  newest: SessionEntry,
  older: SessionEntry,
): Promise<Pick<Account, 'dropped' | 'lost'>> {
  const stampOf = ({ type, time }: LogEvent): string => `${type} ${time}`
  const shared = new Set<string>()
  await context.read(older, (file) =>
    readPassages(file, (passage) => {
      if (passage.kind === 'event') shared.add(stampOf(passage.event))
    }),
  )
  let dropped: SeqRange[] = []
  let lost: Account['lost'] = []
  await context.read(newest, (file) =>
    readPassages(file, (passage) => {
      if (passage.kind === 'hole') lost.push([passage.first, passage.last])
      if (passage.kind !== 'event') return
      if (shared.has(stampOf(passage.event))) [dropped, lost] = [[], []]
      else dropped.push([passage.seq, passage.seq + passage.count - 1])
    }),
  )
  return { dropped: mergedRanges(dropped), lost }
}

/** Sets the newest generation aside, so that the host reads the one before it. */
export async function goBack(context: Context, vault: Vault, entry: SessionEntry): Promise<Part> {
  const older = olderEntry(context.host, entry)
  if (!older)
    throw failure('not-found', { en: `${entry.id} has no older generation.`, zh: `${entry.id} 没有更早版本的日志。` })
  const newest = [entry.log, ...entry.others].filter(({ format }) => (format ?? 0) > (older.log.format ?? 0))
  const removals = newest.map((file) => removal(entry, file.path))
  const { replay, layout } = await context.replay(entry)
  return Workbench.use({ context, vault, entry: older }, async (bench) => {
    const wanted = wantedBy(undefined)
    const { state: whole } = await reassemble(
      startingFrom(bench, await diagnoseRound(bench.original, wanted)),
      {},
      true,
    )
    const { summary: ended, replay: kept } = whole.round
    const { access } = replay.facts
    const isUnreadable = layout.damage.length > 0 || holesIn(layout).length > 0
    const state = await finish(withCutEnd(whole, access.sandbox ? access : kept.facts.access, isUnreadable))
    const note = setAside({ file: path.basename(entry.log.path), turns: ended.turns, time: ended.lastTime })
    const part = await partFor(withNotes(state, [note], ['older-generation']), { wanted })
    const outcome = part.outcome as Account
    const { dropped, lost } = await onlyInNewest(context, entry, older)
    return {
      outcome: {
        ...outcome,
        status: 'changed',
        lost: [...outcome.lost.filter(([, last]) => last !== null), ...lost],
        dropped: [...outcome.dropped, ...dropped],
      },
      changes: [...part.changes, ...removals],
      storeEdits: [...part.storeEdits, ...retiringCache(context, entry.id, state.round.summary)],
    }
  })
}
