import path from 'node:path'
import type { Hit } from '../check/hit.ts'
import { type Context, hostFields, type Options } from '../context/context.ts'
import { contextFor, findInOneHome, type Targets } from '../context/targets.ts'
import { asSurgeonError, failure, type SurgeonError } from '../errors.ts'
import type { Operation } from '../home/journal.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { StoreEdit } from '../home/store-edits.ts'
import { type Phrase, wordingOf } from '../text/phrase.ts'
import { joined } from '../text/text.ts'
import { type Change, commit, secure } from './commit/commit.ts'
import { recover } from './commit/recover.ts'
import { admitNamed } from './gate/database.ts'
import { Gate } from './gate/gate.ts'
import { hostGuard } from './host-guard.ts'
import { type Account, type Planned, refusedOutcome, reportOf, type WriteReport } from './outcome.ts'
import { recoverFirst } from './recover-first.ts'
import { type Request, requestKey } from './request.ts'
import { stageStores } from './stage-stores.ts'
import { Vault } from './vault.ts'

export interface WriteOptions extends Options {
  /** Plan and report, and touch nothing. */
  dryRun?: boolean | undefined
  /** Vouches that no host is running. */
  hostStopped?: boolean | undefined
  /** Asked once with the plan, by the commands that ask. Without it they go ahead. */
  confirm?: ((plan: WriteReport) => Promise<boolean>) | undefined
}

/** Changes that stand or fall together. */
export interface Part {
  outcome?: Account
  changes: Change[]
  storeEdits: StoreEdit[]
  /** Files that the part was made from and does not change. They are locked and confirmed like the others. */
  reads?: Change[]
  /** The user asked for the sessions whose logs it removes to leave the home. */
  removes?: boolean
  /** For a part that belongs to no session: what it does. */
  notes?: Phrase[]
  /** The findings that stay if the part is not written. */
  unwritten?: Hit[]
}

export interface Proposal<Extra = unknown> {
  parts: Part[]
  findings?: Hit[]
  /** A part that is locked or has changed drops out, and the others go ahead. */
  partial?: boolean
  /** A part that the gate refuses drops out, and the others go ahead. A `partial` proposal always does that. */
  skipsHarm?: boolean
  asks?: boolean
  /** The old content must not stay in a backup, so there is no undo. */
  irreversible?: boolean
  undoes?: Operation['undoes']
  /** What the command adds to the common report. */
  extra?: Extra
}

/** `entry` is the first of the `entries`, for a command that names one session. */
type Planner<Extra> = (targets: Targets & { entry: SessionEntry }, vault: Vault) => Promise<Proposal<Extra>>

function isHostsStore({ file }: StoreEdit): boolean {
  return file.startsWith('storages/')
}

function touchesStores(context: Context, { changes, storeEdits }: Part): boolean {
  const storages = path.join(context.home.base, 'storages') + path.sep
  return ownEdits(context, storeEdits).some(isHostsStore) || changes.some((change) => change.path.startsWith(storages))
}

/** Takes a part out of the operation, and reports why in its place. */
function dropOut({ findings }: Proposal, refused: SurgeonError[], part: Part, refusal: SurgeonError): void {
  if (part.outcome)
    part.outcome = { ...refusedOutcome(part.outcome.id, refusal, part.unwritten ?? []), title: part.outcome.title }
  else {
    findings?.push(...(part.unwritten ?? []))
    refused.push(refusal)
  }
  Object.assign(part, { changes: [], storeEdits: [], notes: [] })
}

/** Runs `admit` on each part that writes. One that it refuses drops out, or else stops the whole operation. */
async function screen(
  proposal: Proposal,
  refused: SurgeonError[],
  admit: (part: Part) => Promise<void>,
): Promise<void> {
  for (const part of proposal.parts.filter(writes)) {
    try {
      await admit(part)
    } catch (error) {
      if (!proposal.partial) throw error
      dropOut(proposal, refused, part, asSurgeonError(error))
    }
  }
}

/** The edits that we make in the files ourselves. A running host makes those of its own stores. */
function ownEdits({ options }: Context, edits: readonly StoreEdit[]): StoreEdit[] {
  return edits.filter((edit) => !options.live?.editStores || !isHostsStore(edit))
}

/** Returns once the parts that are left do no harm. What is left is judged again, since it may need a part that went. */
async function passGate(gate: Gate, context: Context, proposal: Proposal, refused: SurgeonError[]): Promise<void> {
  const { parts, partial, skipsHarm } = proposal
  for (;;) {
    const harms = await gate.harms({
      changes: parts.flatMap(({ changes }) => changes),
      storeEdits: parts.flatMap(({ storeEdits }) => ownEdits(context, storeEdits)),
      meantRemovals: new Set(parts.flatMap(({ changes, removes }) => (removes ? changes : []))),
    })
    if (harms.length === 0) return
    const owners = new Map(parts.flatMap((part) => part.changes.map((change) => [change, part])))
    for (const { change, error } of harms) {
      const part = change && owners.get(change)
      if (!part || !(partial || skipsHarm)) throw error
      if (writes(part)) dropOut(proposal, refused, part, error)
    }
    gate.forget()
  }
}

export function writes({ changes, storeEdits }: Part): boolean {
  return changes.length > 0 || storeEdits.length > 0
}

/** Interleaves independent sequences: all the first changes, then all the second. Each such wave needs only one sync. */
function inWaves(sequences: readonly Change[][]): Change[] {
  const waves: Change[][] = []
  for (const sequence of sequences) {
    for (const [index, change] of sequence.entries())
      waves[index]?.push({ ...change, joins: true }) ?? waves.push([change])
  }
  return waves.flat()
}

async function carryOut(
  request: Request,
  options: WriteOptions,
  { context, vault, notes }: { context: Context; vault: Vault; notes: Phrase[] },
  proposal: Proposal,
): Promise<WriteReport> {
  const { parts } = proposal
  const refused: SurgeonError[] = []
  const planned = (earlier: Phrase[]): Planned =>
    vault.shown({
      host: hostFields(context.host),
      sessions: parts.flatMap((part) => part.outcome ?? []),
      notes: [...earlier, ...parts.flatMap((part) => part.notes ?? [])],
      findings: proposal.findings ?? [],
      refusals: refused.map(({ code, text }) => ({ code, text })),
      extra: proposal.extra as object | undefined,
      irreversible: proposal.irreversible,
    })
  const report = (operation: string | null): WriteReport => reportOf(context, planned(notes), operation, options.dryRun)
  const guard = hostGuard(context, options.hostStopped)
  await screen(proposal, refused, async (part) => {
    guard(touchesStores(context, part))
    for (const { lock } of [...part.changes, ...(part.reads ?? [])]) if (lock) await vault.probeSession(lock)
  })
  const gate = new Gate(context, vault, request.command, proposal.undoes?.id)
  await passGate(gate, context, proposal, refused)
  if (!parts.some(writes) || options.dryRun) return report(null)
  if (proposal.asks && options.confirm && !(await options.confirm({ ...report(null), dryRun: true }))) {
    throw failure('confirmation-required', {
      en: 'You did not agree, so nothing was changed.',
      zh: '你没有同意，因此未做任何更改。',
    })
  }
  // The answer may have taken a while, so the host is looked for afresh, and so is another run that died meanwhile.
  const guardNow = proposal.asks ? hostGuard(context, options.hostStopped) : guard
  notes.push(...(await recover(vault)))
  await screen(proposal, refused, async (part) => {
    guardNow(touchesStores(context, part))
    await secure(vault, [...part.changes, ...(part.reads ?? [])])
  })
  await passGate(gate, context, proposal, refused)
  const edits = parts.flatMap(({ storeEdits, outcome }) =>
    storeEdits.map((edit) => ({ session: outcome?.id, ...edit })),
  )
  await options.live?.editStores?.(edits.filter(isHostsStore))
  const stores = await stageStores(vault, ownEdits(context, edits))
  const changes = proposal.partial
    ? [...inWaves(parts.map((part) => part.changes)), ...inWaves(stores.map((change) => [change]))]
    : [...parts.flatMap((part) => part.changes), ...stores]
  if (changes.length === 0) return report(null)
  await context.pace.breathe(1)
  const sessions = vault.shown(parts.flatMap(({ outcome }) => (outcome?.status === 'changed' ? outcome : [])))
  const receipt = { request: requestKey(request, options, context.home.base), report: planned([]) }
  return report(
    await commit(
      vault,
      changes,
      { command: request.command, sessions, undoes: proposal.undoes, irreversible: proposal.irreversible },
      receipt,
    ),
  )
}

/** The one way in which a command writes: settle what an earlier run left, find the sessions, plan, pass the gate, ask, lock, commit. */
export async function write<Extra = unknown>(
  request: Request,
  options: WriteOptions,
  plan: Planner<Extra>,
): Promise<WriteReport & Extra> {
  const { sessions = [] } = request
  let context = await contextFor(sessions, options)
  const vault = new Vault(context.home, options.dryRun ?? false)
  vault.ignoresSessionLocks = Boolean(options.live && options.dryRun)
  const key = request.repeatable ? undefined : requestKey(request, options, context.home.base)
  const { notes, changed, done } = await recoverFirst(context, key, options).catch((error) => {
    throw asSurgeonError(error)
  })
  if (done) {
    const planned = done.report as Planned
    const again = { ...planned, notes: [...notes, ...planned.notes] }
    return reportOf(context, again, options.dryRun ? null : done.id, options.dryRun) as WriteReport & Extra
  }
  try {
    if (changed) context = await contextFor(sessions, options)
    const targets = request.findsSessions ? { context, entries: [] } : await findInOneHome(sessions, options, context)
    if (sessions.length > 0) admitNamed(request.command, targets.entries)
    const proposal = await plan({ ...targets, entry: targets.entries[0] as SessionEntry }, vault)
    return (await carryOut(request, options, { context, vault, notes }, proposal)) as WriteReport & Extra
  } catch (error) {
    const { code, text, plan: shown } = asSurgeonError(error)
    // What was recovered has happened all the same, and may be the reason.
    const told = vault.shown(notes.length > 0 ? joined([...notes.map(wordingOf), text]) : text)
    throw told === text ? asSurgeonError(error) : failure(code, told, shown)
  } finally {
    vault.close()
  }
}
