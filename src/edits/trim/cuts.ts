import type { Dict, Patch, Path } from '../../json.ts'
import { dict, list, name, valueAt } from '../../json.ts'
import type { LogEvent } from '../../log/events.ts'
import { dataOf, isFromPerson, messageOf, messagePath, resultBodyPath } from '../../log/events.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Place, Row } from '../../log/rows.ts'
import { placeOf } from '../../log/rows.ts'
import { trimmedAfter } from '../../log/stand-in.ts'
import type { MessageKind } from '../../rules/support/weights.ts'
import { clipped } from '../../text/words.ts'

/** Which content to trim. All that is given must hold. */
export interface TrimChoice {
  turn?: number | undefined
  seq?: number | undefined
  /** In characters; an image counts by its bytes. */
  over?: number | undefined
}

/** One block that gives way to a stand-in. It holds nothing of the block but its first words. */
export interface Cut {
  position: number
  type: unknown
  size: number
  start: string
  /** For an image: which of the message's images it is. */
  image: number | undefined
  callId: unknown
}

/** A message with something to trim. */
export interface TrimTarget {
  place: Place
  turn: number
  kind: MessageKind
  id: unknown
  /** The path of its content. */
  path: Path
  cuts: Cut[]
  /** What else has to change with it. */
  patches: Patch[]
  /** The rows of its `tool/call` events, by call id. */
  calls: Map<unknown, number>
}

/** A smaller block of a message that is too large stays, if it can: it is most often the question beside the paste. */
const SMALL_BLOCK = 2000
const FIRST_WORDS = 200

function wordsOf(block: unknown): string {
  return name(dict(block).text) ?? name(dict(block).arguments) ?? ''
}

/** The model is sent only the name of an attached file. */
function sizeOf(block: unknown): number {
  const { type, attachment } = dict(block)
  return type === 'image' ? Number(dict(attachment).bytes) || 1 : type === 'file' ? 1 : wordsOf(block).length
}

function cutsIn(blocks: readonly unknown[], over: number | undefined): Cut[] {
  const sizes = blocks.map(sizeOf)
  let left = sizes.reduce((sum, size) => sum + size, 0)
  if (over !== undefined && left <= over) return []
  let images = 0
  const cuts = blocks.map((block, position): Cut => {
    const { type, id } = dict(block)
    // Content that was singled out may be what a provider rejects, so none of it stays.
    const start = over === undefined ? '' : [...clipped(wordsOf(block), FIRST_WORDS)].join('').toWellFormed()
    const image = type === 'image' ? images++ : undefined
    return { position, type, size: sizes[position] as number, start, image, callId: id }
  })
  return cuts
    .filter(({ position, size }) => size > 0 && trimmedAfter(blocks[position]) === undefined)
    .sort((a, b) => b.size - a.size)
    .filter(({ size }) => {
      const isNeeded = over === undefined || size > SMALL_BLOCK || (left > over && size > 2 * FIRST_WORDS)
      if (isNeeded) left -= size
      return isNeeded
    })
}

/** Follows a pass over a log, and keeps what a trim has to know. */
export class CutFinder {
  /** Messages of the conversation by seq, and those in the queue by id. */
  readonly spoken = new Map<number, TrimTarget>()
  readonly queued = new Map<unknown, TrimTarget>()
  /** For each message with images that the host has swapped for a note: the last of those. */
  readonly offloaded = new Map<unknown, number>()
  /** Where each message stood in the queue, which keeps a copy of it. */
  readonly copies = new Map<unknown, { row: number; path: Path }[]>()
  private readonly prompts = new Set<unknown>()
  /** The turn of each result, which the host's shortened version of it keeps. */
  private readonly resultTurns = new Map<number, number>()

  constructor(private readonly choice: TrimChoice) {}

  readonly visit = (row: Row, replay: Replay): void => {
    const { event, format, turns, calls, surface } = replay
    const data = dataOf(event)
    if (event.type === 'agent/inbox/spliced') this.queue(row, data, turns.turn.label + 1)
    else if (event.type === 'tool/call')
      this.spoken.get(calls.current?.block?.message.place.seq ?? -1)?.calls.set(data.callId, row.row)
    else if (event.type === 'image/offload') {
      for (const { seq, imageIndexes } of list(data.targets).map(dict))
        for (const index of list(imageIndexes))
          this.offloaded.set(seq, Math.max(Number(index), this.offloaded.get(seq) ?? 0))
    } else if (event.type === 'tool/result') {
      const turn = this.resultTurns.get(surface.replacement?.nodes[0] ?? -1) ?? turns.turn.label
      this.resultTurns.set(row.seq, turn)
      this.consider(row, turn, 'result', resultBodyPath(format), event)
    } else if (event.type === 'assistant/message')
      this.consider(row, turns.turn.label, 'reply', messagePath(event), event)
    else if (event.type === 'user/message') {
      // Project instructions and summaries arrive in a turn too, but are not what was said in it.
      const isPrompt = isFromPerson(event) || this.prompts.has(data.id)
      if (isPrompt || this.choice.turn === undefined)
        this.consider(row, turns.turn.label, isPrompt ? 'prompt' : 'message', messagePath(event), event)
    }
  }

  private queue(row: Row, { inserted, target }: Readonly<Dict>, turn: number): void {
    for (const [index, message] of list(inserted).map(dict).entries()) {
      const path = ['data', 'inserted', index, 'content']
      this.copies.set(message.id, [...(this.copies.get(message.id) ?? []), { row: row.row, path }])
      if (target === 'next-turn') this.prompts.add(message.id)
      const cuts = this.isChosen(row, turn) ? cutsIn(list(message.content), this.choice.over) : []
      const trimTarget = { place: placeOf(row), turn, id: message.id, path, cuts, patches: [], calls: new Map() }
      if (cuts.length > 0) this.queued.set(message.id, { ...trimTarget, kind: 'prompt' })
    }
  }

  private isChosen({ seq }: Row, turn: number): boolean {
    return (this.choice.seq ?? seq) === seq && (this.choice.turn ?? turn) === turn
  }

  private consider(row: Row, turn: number, kind: MessageKind, owner: Path, event: LogEvent): void {
    const path = [...owner, 'content']
    const cuts = this.isChosen(row, turn) ? cutsIn(list(valueAt(event, path)), this.choice.over) : []
    if (cuts.length === 0) return
    // A reply is checked against the stream that it was built from, and its reasoning may be signed.
    const unstreamed = 'stream' in dataOf(event) ? ['data', 'stream'] : ['sourceEventSeqs']
    const unsigned = { path: [...owner, 'source', 'replayState'], value: undefined }
    const breaksSignature = cuts.some(({ type }) => type !== 'text' && type !== 'tool-call')
    const patches = kind === 'reply' ? [{ path: unstreamed, value: [] }, ...(breaksSignature ? [unsigned] : [])] : []
    const { id } = messageOf(event)
    this.spoken.set(row.seq, { place: placeOf(row), turn, kind, id, path, cuts, patches, calls: new Map() })
  }
}
