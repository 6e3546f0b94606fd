import path from 'node:path'
import { type ErrorCode, errno, messageOf, SurgeonError } from '../errors.ts'
import { runningHost } from '../home/running.ts'
import type { StoreEdit } from '../home/store-edits.ts'
import type { SeqRange } from '../log/events.ts'
import type { Finding } from '../problems/collector.ts'
import { type Change, commit, secure } from '../surgery/commit.ts'
import type { Operation } from '../surgery/journal.ts'
import { recover, unfinishedOperations } from '../surgery/recover.ts'
import { stageStores } from '../surgery/stage-stores.ts'
import { Vault } from '../surgery/vault.ts'
import { type Context, type HostFields, hostFields, type Options } from './context.ts'

export interface WriteOptions extends Options {
  /** Plan and report, and touch nothing. */
  dryRun?: boolean | undefined
  /** Vouches that no host is running. */
  hostStopped?: boolean | undefined
  /** Asked once with the plan, by the commands that ask. Without it they go ahead. */
  confirm?: ((plan: WriteReport) => Promise<boolean>) | undefined
}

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
  /** The first event that has a new seq. */
  renumberedFrom?: number | undefined
  /** New sessions that each hold a branch of the conversation. */
  forks?: string[]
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
  /** Why a change to a file that belongs to no session was left out. */
  notWritten?: { code: ErrorCode; message: string }
  /** The command that reverts the operation. */
  undo?: string
}

/** Changes that stand or fall together. */
export interface Part {
  outcome?: Outcome
  changes: Change[]
  storeEdits: StoreEdit[]
  /** Files that the part was made from and does not change. They are locked and confirmed like the others. */
  reads?: Change[]
  /** For a part that belongs to no session: what it does. */
  notes?: string[]
  /** The findings that stay if the part is not written. */
  unwritten?: Finding[]
}

export interface Proposal {
  parts: Part[]
  findings?: Finding[]
  /** A part that is locked or has changed drops out, and the others go ahead. */
  partial?: boolean
  asks?: boolean
  undoes?: Operation['undoes']
}

export function outcomeFor(id: string, members: Partial<Outcome> = {}): Outcome {
  const ranges = { lost: [], dropped: [], invented: [], unverified: [], changed: [] }
  return { id, status: 'unchanged', applied: [], ...ranges, notes: [], findings: [], ...members }
}

export function asSurgeonError(error: unknown): SurgeonError {
  if (error instanceof SurgeonError) return error
  if (errno(error) === undefined) throw error
  return new SurgeonError('write-failed', `A write failed (${messageOf(error)}). Nothing was changed.`)
}

export function refusedOutcome(id: string, { code, message, exitCode }: SurgeonError, findings: Finding[]): Outcome {
  return outcomeFor(id, { status: exitCode === 3 ? 'locked' : 'failed', findings, error: { code, message } })
}

/** Refuses what a running host would undo or be hurt by. The processes are looked at once. */
function hostGuard(context: Context, options: WriteOptions): (touchesStores: boolean) => void {
  let running: string | undefined | null = null
  return (touchesStores) => {
    const lockless = context.detected.format === 0
    if (options.hostStopped || context.home.dir === undefined || !(lockless || touchesStores)) return
    if (running === null) running = runningHost(context.home.dir)
    if (!running) return
    const danger = lockless
      ? 'A v0 host takes no lock, so a write now could damage the log'
      : 'It would write its storages back over this change'
    throw new SurgeonError('host-running', `${running}. ${danger}. Stop it, or pass --host-stopped if none is running.`)
  }
}

function touchesStores(context: Context, { changes, storeEdits }: Part): boolean {
  const storages = path.join(context.home.base, 'storages') + path.sep
  return storeEdits.length > 0 || changes.some((change) => change.path.startsWith(storages))
}

/** Runs `admit` on each part that writes. One that it refuses drops out, or else stops the whole operation. */
async function screen(
  { parts, partial, findings }: Proposal,
  refused: SurgeonError[],
  admit: (part: Part) => Promise<void>,
): Promise<void> {
  for (const part of parts.filter(writes)) {
    try {
      await admit(part)
    } catch (error) {
      if (!partial) throw error
      const refusal = asSurgeonError(error)
      if (part.outcome)
        part.outcome = { ...refusedOutcome(part.outcome.id, refusal, part.unwritten ?? []), title: part.outcome.title }
      else {
        findings?.push(...(part.unwritten ?? []))
        refused.push(refusal)
      }
      Object.assign(part, { changes: [], storeEdits: [], notes: [] })
    }
  }
}

function writes({ changes, storeEdits }: Part): boolean {
  return changes.length > 0 || storeEdits.length > 0
}

/**
 * The one way in which a command writes: finish what an earlier run left, plan, ask, lock, commit.
 * `open` runs again after a recovery, because that changes the home.
 */
export async function write<T extends { context: Context }>(
  command: string,
  options: WriteOptions,
  open: () => Promise<T>,
  plan: (opened: T, vault: Vault) => Promise<Proposal>,
): Promise<WriteReport> {
  let opened = await open()
  const vault = new Vault(opened.context.home, options.dryRun ?? false)
  const guard = hostGuard(opened.context, options)
  try {
    const notes: string[] = []
    const refused: SurgeonError[] = []
    const left = unfinishedOperations(vault.home.vault)
    if (left.length > 0 && options.dryRun) notes.push('A real run would first finish an operation that was cut short.')
    else if (left.length > 0) {
      guard(left.some(({ files }) => files.some((file) => file.path.startsWith('storages/'))))
      notes.push(...(await recover(vault)))
      opened = await open()
    }
    const { context } = opened
    const proposal = await plan(opened, vault)
    const { parts } = proposal
    const report = (operation: string | null): WriteReport => ({
      schemaVersion: 1,
      operation,
      ...hostFields(context.host),
      dryRun: options.dryRun ?? false,
      sessions: parts.flatMap((part) => part.outcome ?? []),
      notes: [...notes, ...parts.flatMap((part) => part.notes ?? []), ...refused.map(({ message }) => message)],
      ...(refused[0] && { notWritten: { code: refused[0].code, message: refused[0].message } }),
      findings: proposal.findings ?? [],
      ...(operation && { undo: `${context.command(['undo'])} ${operation}` }),
    })
    await screen(proposal, refused, async (part) => {
      guard(touchesStores(context, part))
      for (const { lock } of [...part.changes, ...(part.reads ?? [])]) if (lock) await vault.probeSession(lock)
    })
    if (!parts.some(writes) || options.dryRun) return report(null)
    if (proposal.asks && options.confirm && !(await options.confirm(report(null)))) {
      throw new SurgeonError('confirmation-required', 'You did not agree, so nothing was changed.')
    }
    // The answer may have taken a while, so the host is looked for afresh.
    const guardNow = proposal.asks ? hostGuard(context, options) : guard
    notes.push(...(await recover(vault)))
    await screen(proposal, refused, async (part) => {
      guardNow(touchesStores(context, part))
      await secure(vault, [...part.changes, ...(part.reads ?? [])])
    })
    const edits = parts.flatMap(({ storeEdits, outcome }) =>
      storeEdits.map((edit) => ({ session: outcome?.id, ...edit })),
    )
    const changes = [...parts.flatMap((part) => part.changes), ...(await stageStores(vault, edits))]
    if (changes.length === 0) return report(null)
    await context.pace.breathe(1)
    const sessions = parts.flatMap(({ outcome }) => (outcome?.status === 'changed' ? outcome : []))
    return report(await commit(vault, changes, { command, sessions, undoes: proposal.undoes }))
  } catch (error) {
    throw asSurgeonError(error)
  } finally {
    vault.close()
  }
}
