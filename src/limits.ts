import { failure, type SurgeonError } from './errors.ts'
import type { Text } from './text/text.ts'

const MiB = 1024 * 1024

/** Input past these is refused quickly. docs/safety.md lists them. */
export const LIMITS = {
  lineBytes: 256 * MiB,
  nesting: 1000,
  /** Members and items in one line. Each costs tens of bytes of memory, however well it compresses. */
  lineValues: 2_000_000,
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
  /** A store of the host, or one of our records and caches. */
  storeBytes: 256 * MiB,
  /** What is unpacked from one archive may reach `archiveFloor + archiveRatio * its size`, and never `archiveBytes`. */
  archiveFloor: 1024 * MiB,
  archiveRatio: 200,
  archiveBytes: 65_536 * MiB,
  archiveMembers: 1_000_000,
  /** Folders above a log, in an archive or in a folder that is searched for sessions. */
  archiveDepth: 32,
  /** What is read of one plugin's code in the search for a culprit. The rest is left out. */
  pluginBytes: 16 * MiB,
  pluginFiles: 5000,
} as const

export function pastLimit(what: Text): SurgeonError {
  return failure('limit', {
    en: `${what.en}, which is past the limit for a session log`,
    zh: `${what.zh}，超出了会话日志的限制`,
  })
}

export function mebibytes(bytes: number): string {
  return `${bytes / MiB} MiB`
}
