import { type Context, unlessLocalFailure } from '../context/context.ts'
import { takeoverOfLog } from '../home/database.ts'
import { type Operation, readOperations, undosOf } from '../home/journal.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { cachedSeq, type Preview, previewsIn } from '../home/stores.ts'
import { rangesHold, type SeqRange } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import type { Header } from '../log/header.ts'
import { scanLog } from '../log/layout.ts'
import { modernSpelling } from '../log/legacy.ts'
import type { Loss } from '../text/losses.ts'
import { Outline } from './outline.ts'
import type { UnsentPrompt } from './queue.ts'
import { type Hole, type Passage, readPassages } from './read.ts'

/** What is known about a session outside its log. */
export interface Memory {
  previews: Preview[]
  /** The last seq that the host's cache has seen. */
  lastSeq: number
  /** What earlier repairs reported as lost. They cleared the cache, so this is where its previews went. */
  repaired: Loss[]
}

/**
 * After one of these operations the log was cut or replaced, so the losses that earlier repairs reported no longer
 * apply.
 */
const ENDS_MEMORY = ['rewind', 'older-generation']

function repairedLosses(context: Context, id: string): Loss[] {
  const all = readOperations(context.home.vault)
  const isUndoneHere = (operation: Operation): boolean =>
    undosOf(operation, all).some(({ undoes }) => (undoes?.session ?? id) === id)
  const accounts = all
    .filter((operation) => !operation.undoes && !isUndoneHere(operation))
    .flatMap(
      ({ sessions }) =>
        sessions as { id: string; applied?: string[]; losses?: Loss[]; recovered?: { turns: number[] }[] }[],
    )
    .filter((account) => account.id === id)
  const from = accounts.findLastIndex(({ applied }) => applied?.some((code) => ENDS_MEMORY.includes(code)))
  return accounts.slice(from + 1).reduce((earlier: Loss[], { losses = [], recovered = [] }) => {
    const back = recovered.flatMap(({ turns }) => turns)
    const isBack = ({ turn, lost }: Loss): boolean => back.some((one) => (lost === 'tail' ? one > turn : one === turn))
    return [...earlier.filter((loss) => !isBack(loss)), ...losses]
  }, [])
}

/** The cache's part of the memory. A record of another log with the same id counts for nothing. */
export function cachedMemory(context: Context, entry: SessionEntry, header: Header | undefined): Memory {
  // The cache follows the database, so turns that it has and a stale log lacks are not lost.
  if (takeoverOfLog(entry)) return { previews: [], lastSeq: -1, repaired: [] }
  const records = context.home.stores
    .cacheRecords(entry.id)
    .filter(({ identity }) => !header || identity.createdAt === header.createdAt)
  const sameFormat = records.filter(({ identity }) => (identity.formatVersion ?? 0) === header?.stored.version)
  return { previews: records.flatMap(previewsIn), lastSeq: Math.max(-1, ...sameFormat.map(cachedSeq)), repaired: [] }
}

export function memoryOf(context: Context, entry: SessionEntry): Memory {
  try {
    return { ...cachedMemory(context, entry, context.headerOf(entry)), repaired: repairedLosses(context, entry.id) }
  } catch (error) {
    // A journal that cannot be read must not keep anyone from reading their conversation.
    return unlessLocalFailure(error) ?? cachedMemory(context, entry, context.headerOf(entry))
  }
}

/** What each turn lost in the holes that a repair has filled. `bridges` are the seqs of the filling. */
export async function lossesIn(
  file: LogFile,
  previews: readonly Preview[],
  bridges: readonly SeqRange[],
  isEndLost: boolean,
): Promise<Loss[]> {
  const outline = new Outline()
  let format = 0
  await scanLog(file, {
    begin(start) {
      format = start.format
    },
    row({ event, seq }) {
      if (rangesHold(bridges, seq)) outline.hole()
      else outline.see(format === 0 ? modernSpelling(event, '') : event, seq)
    },
  })
  if (isEndLost) outline.hole()
  return outline.losses(previews)
}

/** Feeds an outline with all that can be read of a log, broken frames included. */
export class PassageOutline {
  private readonly outline = new Outline()
  private reach = 0
  private endsInHole = false

  constructor(private readonly memory: Memory) {}

  see(passage: Passage): void {
    if (passage.kind === 'hole') this.outline.hole()
    if (passage.kind === 'event') this.outline.see(passage.event, passage.seq)
    if (passage.kind === 'event') this.reach = Math.max(this.reach, passage.seq + passage.count)
    this.endsInHole = passage.kind === 'hole'
  }

  /** The end that only the host's cache shows to be missing. */
  get unseenTail(): Hole | undefined {
    return !this.endsInHole && this.memory.lastSeq >= this.reach
      ? { kind: 'hole', first: this.reach, last: null }
      : undefined
  }

  /** In the order of their turns. Call it once, at the end. */
  losses(): Loss[] {
    if (this.unseenTail) this.outline.hole()
    return [...this.memory.repaired, ...this.outline.losses(this.memory.previews)].sort((a, b) => a.turn - b.turn)
  }

  /** Takes what `losses` returned. */
  unsent(losses: readonly Loss[]): UnsentPrompt[] {
    return this.outline.unsent(losses)
  }
}

/** What is still lost after everything readable has been taken from the broken frames. */
export async function lossesLeftIn(file: LogFile, memory: Memory): Promise<Loss[]> {
  const outline = new PassageOutline(memory)
  await readPassages(file, (passage) => outline.see(passage))
  return outline.losses()
}
