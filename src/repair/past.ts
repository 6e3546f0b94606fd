// What our journal and the host's cache know about a session, by which the events of a copy are judged.

import path from 'node:path'
import { type Context, isLocalFailure } from '../context/context.ts'
import { backupOf, type Operation, readOperations, undosOf } from '../home/journal.ts'
import { parseLogName } from '../home/names.ts'
import type { Preview } from '../home/stores.ts'
import { dataOf, isFromPerson, type LogEvent, mergedRanges, rangesHold, type SeqRange, textOf } from '../log/events.ts'
import { scanLog } from '../log/layout.ts'
import { modernSpelling } from '../log/legacy.ts'
import { unpack } from '../log/packed.ts'
import { cachedMemory } from '../transcript/losses.ts'
import { agrees } from '../transcript/outline.ts'
import type { Account } from '../write/outcome.ts'
import type { Workbench } from '../write/workbench.ts'
import { markOf } from './stamps.ts'

/** The commands by which a user takes something out of a log on purpose, and whose backup shows what that was. */
const REMOVING = ['rewind', 'trim', 'compact', 'older-generation']

interface Deed {
  operation: Operation
  account: Account
}

const journals = new WeakMap<Context, Operation[]>()

export class Past {
  /** An event of a copy was left out because the user had removed it. */
  hasWithheld = false
  private known: Deed[] | undefined
  private readonly removed = new Set<number>()
  private isLoaded = false

  constructor(private readonly bench: Workbench) {}

  /** The operations on this session that have not been undone. */
  private get deeds(): Deed[] {
    if (this.known) return this.known
    const { context, entry } = this.bench
    const all = journals.get(context) ?? readOperations(context.home.vault)
    journals.set(context, all)
    const isUndone = (operation: Operation): boolean =>
      undosOf(operation, all).some(({ undoes }) => (undoes?.session ?? entry.id) === entry.id)
    this.known = [...new Set(context.backupsOf(entry.id).map(({ operation }) => operation))]
      .filter((operation) => !operation.undoes && !isUndone(operation))
      .flatMap((operation) =>
        (operation.sessions as Account[])
          .filter(({ id }) => id === entry.id)
          .map((account) => ({ operation, account })),
      )
    return this.known
  }

  get hasLost(): boolean {
    return this.deeds.some(({ account }) => account.lost?.length > 0)
  }

  /** Where and when a repair found the end of the log to be gone. */
  get lostEnds(): { seq: number; time: number }[] {
    return this.deeds.flatMap(({ operation, account: { lost = [] } }) =>
      lost.filter(([, last]) => last === null).map(([seq]) => ({ seq, time: Date.parse(operation.time) })),
    )
  }

  /** The events that earlier repairs kept with no checksum. */
  get unverified(): SeqRange[] {
    return this.deeds.flatMap(({ account }) => account.unverified ?? [])
  }

  did(command: string): boolean {
    return this.deeds.some(({ operation }) => operation.command === command)
  }

  /** Reads what was removed from the backups of the operations that removed it. `withholds` needs this first. */
  async load(): Promise<void> {
    if (this.isLoaded) return
    this.isLoaded = true
    const { context, entry } = this.bench
    for (const { operation, file } of context.backupsOf(entry.id)) {
      const account = this.deeds.find((deed) => deed.operation === operation)?.account
      const named = parseLogName(path.basename(file.path))
      if (!named || !file.before?.sha256 || !account?.applied.some((code) => REMOVING.includes(code))) continue
      const gone = mergedRanges([...account.dropped, ...(operation.command === 'trim' ? account.changed : [])])
      try {
        await scanLog(this.bench.open({ ...named, path: backupOf(context.home.vault, operation, file) }), {
          row: ({ event, seq, count }) => {
            if (!rangesHold(gone, seq, seq + count - 1)) return
            for (const one of unpack(event, named.format)) this.removed.add(this.markOf(one, named.format))
          },
        })
      } catch (error) {
        if (!isLocalFailure(error)) throw error
      }
    }
  }

  withholds(event: LogEvent, format: number): boolean {
    const isRemoved = this.removed.size > 0 && this.removed.has(this.markOf(event, format))
    this.hasWithheld ||= isRemoved
    return isRemoved
  }

  /** Whether the host's cache remembers another prompt for one of the turns that begin in these events. */
  contradicts(events: Iterable<LogEvent>): boolean {
    const { context, entry } = this.bench
    const { previews } = cachedMemory(context, entry, context.headerOf(entry))
    let preview: Preview | undefined
    for (const event of previews.length > 0 ? events : []) {
      if (event.type === 'turn/start') preview = previews.find(({ turn }) => turn === dataOf(event).turn)
      if (!preview || !isFromPerson(event)) continue
      if (!agrees(textOf(dataOf(event).content), preview.prompt)) return true
      preview = undefined
    }
    return false
  }

  private markOf(event: LogEvent, format: number): number {
    return markOf(format === 0 ? modernSpelling(event, this.bench.entry.id) : event, format)
  }
}

const pasts = new WeakMap<Workbench, Past>()

export function pastOf(bench: Workbench): Past {
  const past = pasts.get(bench) ?? new Past(bench)
  pasts.set(bench, past)
  return past
}
