import type { ByteRange } from './source.ts'
import type { WalkFault } from './walk.ts'

/** Verified text, valid until the next piece is asked for. */
export interface TextPiece {
  kind: 'text'
  bytes: Buffer
  /** Where the frame starts; in a plain file, where these bytes do. */
  offset: number
  /** Set on the last piece of a frame. */
  frameEnd: number | undefined
}

/** Bytes between good frames. `faultAt` is the byte that the host names. */
export interface BadPiece extends ByteRange {
  kind: 'bad'
  fault: WalkFault | 'checksum' | 'skippable'
  faultAt: number
  /** Start of the frame before, if that has no checksum: the flag that announces one may be what broke. */
  uncheckedFrom?: number | undefined
}
