import { type Cause, causesOf } from '../check/causes.ts'
import type { Finding, Hit } from '../check/hit.ts'
import type { Context, HostFields } from '../context/context.ts'
import type { ErrorCode, SurgeonError } from '../errors.ts'
import type { Operation } from '../home/journal.ts'
import { NEWEST_FORMAT, type SeqRange } from '../log/events.ts'
import { CATALOGUE } from '../rules/catalogue.ts'
import type { Forfeit } from '../rules/rule.ts'
import type { Loss } from '../text/losses.ts'
import type { Phrase } from '../text/phrase.ts'
import type { Text } from '../text/text.ts'

/** What came back from one copy. */
export interface Recovery {
  /** The copy as the user named it, a file, or the id of a related session. */
  from: string
  /** Both are in the new numbering. */
  seqs: SeqRange[]
  turns: number[]
}

/**
 * Why a repair was not made unasked: nothing stops the session, its last repair was undone, or the repair would give
 * something up, change what the session may do, or need a choice.
 */
export type Withheld = 'not-needed' | 'undone' | Forfeit | 'access' | 'choice'

/** What a command did to one session. Seq ranges are inclusive. */
export interface Outcome {
  id: string
  title?: string | undefined
  status: 'changed' | 'unchanged' | 'locked' | 'failed'
  /** Problem codes for a repair, else the command. */
  applied: string[]
  /** In the old numbering: unreadable events, and readable ones that are now only in the backup. */
  lost: [first: number, last: number | null][]
  dropped: SeqRange[]
  /** In the new numbering: events that we wrote, that no checksum vouches for, and that we edited. */
  invented: SeqRange[]
  unverified: SeqRange[]
  changed: SeqRange[]
  /** The same as `lost`, turn by turn, with whatever words are still known. */
  losses?: Loss[]
  /** For a repair: the turns that hold events of `invented`. Such events can also lie between turns. */
  inventedTurns?: number[]
  recovered?: Recovery[]
  /** The first event that has a new seq. */
  renumberedFrom?: number | undefined
  /** New sessions that each hold a branch of the conversation. */
  forks?: string[]
  /** For a child that was taken out of the home: its parent. */
  parent?: string | undefined
  /** Only with the library's option `unasked`. */
  withheld?: Withheld
  notes: string[]
  /** Those that remain. */
  findings: Finding[]
  error?: { code: ErrorCode; message: string }
}

export interface WriteReport extends HostFields {
  schemaVersion: 1
  /** `null` when nothing was written. */
  operation: string | null
  dryRun: boolean
  sessions: Outcome[]
  /** What was done to files that belong to no session. */
  notes: string[]
  /** Those of the home that remain. */
  findings: Finding[]
  /** The problems that were mended, and in which sessions. The commonest comes first. */
  mended: Pick<Cause, 'code' | 'title' | 'sessions'>[]
  /** All findings that remain, by their cause. */
  causes: Cause[]
  /** Why a change to a file that belongs to no session was left out. */
  notWritten?: { code: ErrorCode; message: string }
  /** The command keeps no backup. */
  irreversible?: true
  /** The command that reverts the operation. */
  undo?: string
}

/** An outcome before it is put into words. The journal stores this. */
export interface Account extends Omit<Outcome, 'notes' | 'findings' | 'error'> {
  notes: Phrase[]
  findings: Hit[]
  error?: Refusal
}

export interface Refusal {
  code: ErrorCode
  text: Text
}

/** A report as it is known before the commit, and before it has a language. */
export interface Planned {
  host: HostFields
  sessions: Account[]
  notes: Phrase[]
  findings: Hit[]
  /** Why changes to files that belong to no session were left out. */
  refusals: Refusal[]
  extra?: object | undefined
  irreversible?: boolean | undefined
}

export function outcomeFor(id: string, members: Partial<Account> = {}): Account {
  const ranges = { lost: [], dropped: [], invented: [], unverified: [], changed: [] }
  return { id, status: 'unchanged', applied: [], ...ranges, notes: [], findings: [], ...members }
}

export function refusedOutcome(id: string, { code, text, exitCode }: SurgeonError, findings: Hit[]): Account {
  return outcomeFor(id, { status: exitCode === 3 ? 'locked' : 'failed', findings, error: { code, text } })
}

export function outcomeOf({ notes, findings, error, ...facts }: Account, context: Context): Outcome {
  return {
    ...facts,
    notes: notes.map((note) => context.tell(note)),
    findings: findings.map((found) => context.finding(found)),
    ...(error && { error: { code: error.code, message: context.say(error.text) } }),
  }
}

function mendedIn(accounts: readonly Account[], context: Context): WriteReport['mended'] {
  return CATALOGUE.map(({ code, title }) => ({
    code,
    title: context.say(title),
    sessions: accounts
      .filter(({ status, applied }) => status === 'changed' && applied.includes(code))
      .map(({ id }) => id),
  }))
    .filter(({ sessions }) => sessions.length > 0)
    .sort((a, b) => b.sessions.length - a.sessions.length)
}

export function reportOf(context: Context, planned: Planned, operation: string | null, dryRun = false): WriteReport {
  const refusals = planned.refusals.map(({ code, text }) => ({ code, message: context.say(text) }))
  return {
    schemaVersion: 1,
    operation,
    dryRun,
    ...planned.host,
    sessions: planned.sessions.map((account) => outcomeOf(account, context)),
    notes: [...planned.notes.map((note) => context.tell(note)), ...refusals.map(({ message }) => message)],
    ...(refusals[0] && { notWritten: refusals[0] }),
    findings: planned.findings.map((found) => context.finding(found)),
    mended: mendedIn(planned.sessions, context),
    causes: causesOf(
      [
        { id: undefined, found: planned.findings },
        ...planned.sessions.map(({ id, findings }) => ({ id, found: findings })),
      ],
      context.voice,
      (upgrade) => context.command(['repair'], upgrade ? `v${NEWEST_FORMAT}` : undefined),
    ),
    ...planned.extra,
    ...(planned.irreversible && { irreversible: true }),
    ...(operation && !planned.irreversible && { undo: `${context.command(['undo'])} ${operation}` }),
  }
}

/** The journal of version 1 holds the report in English, as it was printed. */
export function outcomesOf({ version, sessions }: Operation, context: Context): Outcome[] {
  return version === 1 ? (sessions as Outcome[]) : (sessions as Account[]).map((account) => outcomeOf(account, context))
}
