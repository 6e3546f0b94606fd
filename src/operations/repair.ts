import type { Finding, Observation } from '../check/collector.ts'
import { inspectHome, inspectSession } from '../check/diagnose.ts'
import { isLocalFailure } from '../context/context.ts'
import type { Targets } from '../context/targets.ts'
import { SurgeonError } from '../errors.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { type ChoiceOptions, checkChoices, choicesFor } from '../members/choices.ts'
import { type MendOptions, mendLog, wantedBy } from '../repair/mend-log.ts'
import { goBack, olderGenerationOffer } from '../repair/older-generation.ts'
import { diagnoseRound } from '../repair/rounds.ts'
import { partFor, settle } from '../repair/settle.ts'
import { problemFor } from '../rules/catalogue.ts'
import { currentRevision } from '../surgery/disk.ts'
import type { Vault } from '../surgery/vault.ts'
import { Workbench } from '../write/staged-log.ts'
import {
  asSurgeonError,
  type Part,
  type Proposal,
  refusedOutcome,
  type WriteOptions,
  type WriteReport,
  write,
} from '../write/write.ts'
import { unexamined } from './doctor.ts'

export interface RepairOptions extends WriteOptions, MendOptions, ChoiceOptions {
  /** Set the newest generation aside and use the one before it. */
  olderGeneration?: boolean | undefined
}

/** Plans the whole repair of one session. `found` gets the findings before any of it, for the case that it fails. */
async function repairSession(
  bench: Workbench,
  options: MendOptions,
  claimed: Set<string>,
  found: (observations: Observation[]) => void,
): Promise<Part> {
  const wanted = wantedBy(options)
  const first = await diagnoseRound(bench.original, wanted)
  const observations = [
    ...first.collector.observations.values(),
    ...inspectSession(bench.around, first.summary).observations.values(),
  ]
  found(observations.map((observation) => ({ ...observation })))
  if (first.summary.format > bench.context.host.format) {
    throw new SurgeonError(
      'unsupported',
      `The log is in format v${first.summary.format}, which this host does not read. Name your host with --host.`,
    )
  }
  const mended = await mendLog(bench, first, options)
  mended.notes.push(...(await olderGenerationOffer(bench, mended.round)))
  return partFor(bench, mended, wanted, claimed)
}

async function planSession(
  { context, entries }: Targets,
  vault: Vault,
  entry: SessionEntry,
  options: RepairOptions,
  claimed: Set<string>,
  alone: boolean,
): Promise<Part> {
  context.pace.label = `Repairing ${entry.id}`
  let unwritten: Finding[] | undefined
  const found = (observations: Observation[]): void => {
    unwritten = context.findings(observations, entry)
  }
  try {
    const declined = new Set<string>()
    const choices = choicesFor(context, options, entries, declined)
    const part = await Workbench.use({ context, vault, entry, choices }, (bench) =>
      repairSession(bench, options, claimed, found),
    )
    part.outcome?.notes.push(...declined)
    return { ...part, unwritten: unwritten ?? [] }
  } catch (error) {
    if (!isLocalFailure(error)) throw error
    const refusal = asSurgeonError(error)
    if (alone && ['usage', 'unsupported', 'limit', 'unreadable'].includes(refusal.code)) throw refusal
    const outcome = refusedOutcome(entry.id, refusal, unwritten ?? unexamined(entry, error).findings)
    return { outcome, changes: [], storeEdits: [] }
  }
}

async function planHome(targets: Targets, vault: Vault, options: RepairOptions, whole: boolean): Promise<Proposal> {
  const { context, entries } = targets
  await checkChoices(context, options)
  const collector = await inspectHome(context.home, context.host, whole ? wantedBy(options) : () => false)
  const { settlement, left } = settle(collector)
  // The sessions' own entries are planned, and later written, on top of the mended stores.
  const { storeEdits } = settlement
  context.home.stores.assume(storeEdits)
  const parts: Part[] = []
  const claimed = new Set<string>()
  for (const entry of entries) {
    parts.push(
      options.olderGeneration
        ? await goBack(context, vault, entry)
        : await planSession(targets, vault, entry, options, claimed, !whole && entries.length === 1),
    )
  }
  const changes = settlement.remove.map((path) => ({ path, expected: currentRevision(path) }))
  for (const part of parts)
    part.storeEdits = part.storeEdits.filter(({ file }) => !settlement.remove.includes(vault.absolute(file)))
  const settled = [...collector.observations.values()].filter((observation) => !left.includes(observation))
  parts.unshift({ changes, storeEdits, notes: settlement.notes, unwritten: context.findings(settled) })
  return { parts, findings: context.findings(left), partial: true, asks: whole }
}

/** Applies every fix that keeps all readable conversation, to the named sessions or the whole home, as one operation. */
export async function repair(sessions: readonly string[] = [], options: RepairOptions = {}): Promise<WriteReport> {
  const unknown = options.only?.find((code) => !problemFor(code))
  if (unknown !== undefined)
    throw new SurgeonError('usage', `"${unknown}" is not a problem code. \`explain\` lists them.`)
  if (sessions.length === 0 && (options.olderGeneration || options.cwd !== undefined)) {
    throw new SurgeonError('usage', '--older-generation and --cwd are for sessions that you name.')
  }
  const whole = sessions.length === 0
  return write({ command: 'repair', sessions, repeatable: whole }, options, (targets, vault) =>
    planHome(targets, vault, options, whole),
  )
}
