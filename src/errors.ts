import { constants } from 'node:os'
import { type Text, verbatim } from './text/text.ts'

const EXIT_CODES = {
  usage: 2,
  'not-found': 2,
  ambiguous: 2,
  'not-allowed': 2,
  unsupported: 2,
  unreadable: 2,
  damaged: 2,
  limit: 2,
  'confirmation-required': 2,
  internal: 2,
  locked: 3,
  changed: 3,
  'host-running': 3,
  'write-failed': 4,
  'verification-failed': 4,
  interrupted: 130,
} as const

export type ErrorCode = keyof typeof EXIT_CODES

/** A failure with a message written for the user. `message` is English, and `text` has it in every language. */
export class SurgeonError extends Error {
  override readonly name = 'SurgeonError'
  readonly exitCode: number
  readonly text: Text

  constructor(
    readonly code: ErrorCode,
    text: Text | string,
    /** What would have been done, where the failure is that nobody agreed to it. */
    readonly plan?: object,
  ) {
    super(typeof text === 'string' ? text : text.en)
    this.text = typeof text === 'string' ? verbatim(text) : text
    this.exitCode = EXIT_CODES[code]
  }
}

/** Our own failures are made here, where a missing language is a type error. */
export function failure(code: ErrorCode, text: Text, plan?: object): SurgeonError {
  return new SurgeonError(code, text, plan)
}

export function textOfError(error: unknown): Text {
  return error instanceof SurgeonError ? error.text : verbatim(messageOf(error))
}

export function errno(error: unknown): string | undefined {
  return error instanceof Error && 'syscall' in error ? (error as NodeJS.ErrnoException).code : undefined
}

const MEDIA_CODES = new Set(['EIO', 'EBADMSG', 'EUCLEAN', 'ENODATA'])
/** Node has no names for EBADMSG and EUCLEAN: their `code` is "Unknown system error -74" and "… -117". */
const MEDIA_ERRNOS = new Set([-constants.errno.EBADMSG, ...(process.platform === 'linux' ? [-117] : [])])

/** Whether the disk could not give the bytes: a bad sector, or a checksum failure of ext4, XFS or btrfs. */
export function isMediaError(error: unknown): boolean {
  const code = errno(error)
  return code !== undefined && (MEDIA_CODES.has(code) || MEDIA_ERRNOS.has((error as NodeJS.ErrnoException).errno ?? 0))
}

export function isDiskFull(error: unknown): error is Error {
  return ['ENOSPC', 'EDQUOT'].includes(errno(error) ?? '')
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** Runs a file operation for which "not there" is an answer and not a failure. */
export function ifPresent<T>(operation: () => T): T | undefined {
  try {
    return operation()
  } catch (error) {
    if (errno(error) === 'ENOENT' || errno(error) === 'ENOTDIR') return undefined
    throw error
  }
}

/** An error of the system while writing, as a failure of ours. Anything else is a bug, and is thrown on. */
export function asSurgeonError(error: unknown): SurgeonError {
  if (error instanceof SurgeonError) return error
  if (errno(error) === undefined) throw error
  const cause = messageOf(error)
  return failure('write-failed', {
    en: `A write failed (${cause}). Nothing was changed.`,
    zh: `写入失败（${cause}）。未做任何更改。`,
  })
}

/** A bug in a check becomes a failure of the one session that met it, so that the others keep their verdicts. */
export function contained(error: unknown): unknown {
  if (error instanceof SurgeonError || errno(error) !== undefined) return error
  const cause = messageOf(error)
  const bug = failure('internal', {
    en: `A check of this session failed, which should not happen (${cause}). Please report it, with a home from \`redact\`.`,
    zh: `检查这个会话时发生了不应出现的错误（${cause}）。请用 \`redact\` 生成脱敏副本并报告此问题。`,
  })
  return Object.assign(bug, { cause: error })
}

/** Gives `undefined` on any failure. Use it only for what is merely a hint. */
export function orNothing<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}
