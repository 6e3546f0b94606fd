import { isCount } from '../../json.ts'
import { dataOf, type LogEvent } from '../../log/events.ts'
import type { Route } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Row } from '../../log/rows.ts'

/** Older hosts upload the log only if the user turns that on. */
const UPLOADS_SINCE = 4
/** The providers whose adapter adds the log to a request. */
const UPLOADING_PROVIDERS: readonly unknown[] = ['deepseek-official', 'deepseek-account']
/** The host's default for the most that one request carries. */
const MAX_UPLOAD = 8 * 1024 * 1024
/** `doctor` proposes no trim of a shorter message than this. */
const LONG_ROW = 16_000

export function uploadsLog(hostFormat: number, route: Route | undefined): boolean {
  return hostFormat >= UPLOADS_SINCE && UPLOADING_PROVIDERS.includes(route?.provider)
}

/**
 * Follows the part of the log that the host adds to each request as `dsh_session_log`: all events since the last
 * request that the provider accepted. A compaction hides nothing from it.
 */
export class LogUpload {
  private pending = 0
  private lastStep = -1
  /** What a trim of each long message would take out of the upload, by seq. */
  private readonly long = new Map<number, { length: number; copies: number }>()

  constructor(private readonly replay: Replay) {}

  see(event: LogEvent, { seq, text: { length } }: Row): void {
    const { type } = event
    this.pending += length
    if (type === 'step/start') this.lastStep = seq
    else if (type === 'session-log-deepseek/delivery-accepted') this.accept(event)
    // The inbox keeps a second copy of a prompt.
    else if (length > LONG_ROW) this.long.set(seq, { length, copies: type === 'user/message' ? 2 : 1 })
  }

  /** In characters, after a trim of the messages that are longer than `over`. */
  size(over = Number.POSITIVE_INFINITY): number {
    const trimmed = this.replay.surface.nodes.reduce((sum, seq) => {
      const { length = 0, copies = 0 } = this.long.get(seq) ?? {}
      return length > over ? sum + length * copies : sum
    }, 0)
    return Math.min(Math.max(0, this.pending - trimmed), MAX_UPLOAD)
  }

  private accept(marker: LogEvent): void {
    const { sessionId, sessionFormatVersion, throughSeq } = dataOf(marker)
    // After a fork or a migration the host uploads the log again from its start.
    if (sessionId !== this.replay.header.id || sessionFormatVersion !== UPLOADS_SINCE || !isCount(throughSeq)) return
    this.pending = throughSeq >= this.lastStep ? 0 : Math.max(0, this.pending - MAX_UPLOAD)
    if (this.pending === 0) this.long.clear()
  }
}
