import type { Context } from '../../context/context.ts'
import { isLocalFailure } from '../../context/context.ts'
import { errno, isDiskFull, SurgeonError } from '../../errors.ts'
import { currentRevision } from '../../home/file-state.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import type { Change } from '../../write/commit/commit.ts'
import type { Vault } from '../../write/vault.ts'
import type { Known } from './known.ts'
import type { SkipReason } from './words.ts'

export interface Skip {
  /** In the home. */
  path: string
  session?: string
  reason: SkipReason
  /** What the system or the gate said. */
  detail?: string | undefined
  /** The command that mends it. */
  fix?: string | undefined
  /** Where the backup keeps the home's log as it is, apart from its sessions. */
  aside?: string | undefined
}

/** One run of `backup`. */
export interface Job {
  source: Context
  backup: Context
  /** The vault of the backup. The home is only read. */
  vault: Vault
  known: Known
  /** Whether the cache of verdicts knows that a log of the home, as it is now, has no fault. */
  isKnownHealthy(entry: SessionEntry): Promise<boolean>
  verify: boolean
  force: boolean
  /** Files of the home that `scrub` could not mask. */
  withheld: ReadonlySet<string>
  skips: Skip[]
  /** The changes whose old file holds something that the new one does not. */
  displacing: Set<Change>
}

/** Puts `staged` at a place in the backup, or without it removes the file there. */
export function changeAt(file: string, staged: string | undefined, session?: string): Change {
  return { path: file, session, expected: currentRevision(file), staged }
}

export function displacing(job: Job, change: Change): Change {
  if (change.expected !== undefined) job.displacing.add(change)
  return change
}

/** Lists a file that would bring a secret back into the backup, and says whether this is one. */
export function withholds({ source, withheld, skips }: Job, file: string): boolean {
  if (withheld.has(file)) skips.push({ path: file, reason: 'scrubbed', fix: source.command(['scrub']) })
  return withheld.has(file)
}

/** A file that cannot be read is listed and the run goes on. A disk that cannot be written to ends the run. */
export function isReadFailure(error: unknown, { vault }: Job): error is Error {
  if (error instanceof SurgeonError) return isLocalFailure(error) && (error.exitCode === 2 || error.code === 'changed')
  if (errno(error) === undefined) return false
  const { syscall, path = '' } = error as NodeJS.ErrnoException
  return syscall !== 'write' && !path.startsWith(vault.home.vault) && !isDiskFull(error)
}
