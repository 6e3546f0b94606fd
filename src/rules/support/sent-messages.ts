import { dict, list, type Path } from '../../json.ts'
import { type Role, roleOf } from '../../log/content.ts'
import {
  dataOf,
  isSurfaceType,
  type LogEvent,
  messageOf,
  messagePath,
  resultBodyPath,
  resultContent,
} from '../../log/events.ts'
import type { Replay } from '../../log/replay/index.ts'
import { type Place, placeOf, type Row } from '../../log/rows.ts'

/** A list of content blocks, and where it is stored. */
export interface Content {
  place: Place
  turn: number
  type: string
  path: Path
  blocks: readonly unknown[]
}

/**
 * Keeps the messages that `isSuspect` picks out, until the end of the log shows which of them the next request would
 * hold. A prompt is stored twice, in the splice that queued it and as a message, and both copies are kept together.
 */
export class SentMessages {
  private readonly bySeq = new Map<number, Content[]>()
  private readonly queued = new Map<unknown, Content[]>()

  constructor(
    private readonly replay: Replay,
    private readonly isSuspect: (block: unknown, role: Role) => boolean,
  ) {}

  /** Returns the content of a message that is suspect. */
  see(event: LogEvent, row: Row): Content | undefined {
    const { type } = event
    if (type === 'agent/inbox/spliced') {
      for (const [index, message] of list(dataOf(event).inserted).entries()) {
        const content = this.suspect(event, row, ['data', 'inserted', index], dict(message).content)
        const { id } = dict(message)
        if (content) this.queued.set(id, [content, ...(this.queued.get(id) ?? [])])
      }
    } else if (isSurfaceType(type, this.replay.format)) {
      const message = messageOf(event)
      const isResult = type === 'tool/result'
      const blocks = isResult ? resultContent(event, this.replay.format) : message.content
      const content = this.suspect(
        event,
        row,
        isResult ? resultBodyPath(this.replay.format) : messagePath(event),
        blocks,
      )
      if (content) this.bySeq.set(row.seq, [content, ...(this.queued.get(message.id) ?? [])])
      return content
    }
    return undefined
  }

  /** The copies of each suspect message, and whether the model would still be sent it. */
  *all(): Generator<{ copies: [Content, ...Content[]]; isSent: boolean }> {
    const visible = new Set(this.bySeq.size > 0 ? this.replay.surface.nodes : [])
    for (const [seq, copies] of this.bySeq) yield { copies: copies as [Content], isSent: visible.has(seq) }
    for (const { id } of [...this.replay.inbox.lists.values()].flat()) {
      const copies = this.queued.get(id)
      if (copies) yield { copies: copies as [Content], isSent: true }
    }
  }

  private suspect({ type }: LogEvent, row: Row, owner: Path, blocks: unknown): Content | undefined {
    if (!Array.isArray(blocks)) return undefined
    const role = roleOf(type)
    if (!blocks.some((block) => this.isSuspect(block, role))) return undefined
    return { place: placeOf(row), turn: this.replay.turns.turn.label, type, path: [...owner, 'content'], blocks }
  }
}
