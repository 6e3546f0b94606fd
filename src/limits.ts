import { SurgeonError } from './errors.ts'

const MiB = 1024 * 1024

/** Input past these is refused quickly. docs/safety.md lists them. */
export const LIMITS = {
  lineBytes: 256 * MiB,
  nesting: 1000,
  /** The default of libzstd, and so the host's own limit. */
  windowBytes: 128 * MiB,
  /** Decoded size may reach `expansionFloor + expansionRatio * compressed size`. */
  expansionFloor: 128 * MiB,
  expansionRatio: 1000,
  /** Seqs that one range pair may expand to, and that one repair may fill. */
  rangeSeqs: 2_000_000,
  /** Lines that are not events, beyond one per event. */
  junkLines: 1_000_000,
  /** Separate damaged ranges and seq jumps in one log. */
  breaks: 100_000,
  imageBytes: 256 * MiB,
  settingsBytes: 4 * MiB,
} as const

export function pastLimit(what: string): SurgeonError {
  return new SurgeonError('limit', `${what}, which is past the limit for a session log`)
}

export function mebibytes(bytes: number): string {
  return `${bytes / MiB} MiB`
}
