import { type Place, placeOf } from '../log/rows.ts'
import type { Hit } from './hit.ts'
import type { LiveHit } from './live-hit.ts'

/** Follows the host's reader, which stops at a bad row and may then drop the rest without a word. */
export class HostReader {
  /** The row from which it drops the rest, once there is one. */
  dropsFrom: Place | undefined
  /** The bad row that a later `turn/end` turns into a refusal. */
  private lenient: Hit | undefined
  private torn = false

  constructor(private readonly dropsBadRows: boolean) {}

  /** Marks a hit that the host refuses with what the reader does about it. */
  meet(hit: Hit, { effect: { reader }, place: named, during }: LiveHit): void {
    const place = named ?? during
    const dropped = this.dropsFrom !== undefined && (place?.row ?? -1) >= this.dropsFrom.row
    if (reader === 'hard' ? this.torn : dropped) return
    if (reader !== 'torn' && !(reader === 'bad-row' && this.dropsBadRows)) {
      hit.blocks = true
      return
    }
    this.dropsFrom = placeOf(place as Place)
    hit.dropsRest = true
    if (reader === 'torn') this.torn = true
    else this.lenient = hit
  }

  turnEnded(): void {
    if (!this.lenient) return
    this.lenient.blocks = true
    delete this.lenient.dropsRest
  }
}
