import type { Diagnosis } from '../../check/diagnose.ts'
import { failure } from '../../errors.ts'
import { logPathFor } from '../../home/home.ts'
import { hostHas } from '../../home/host.ts'
import type { Generation, SessionEntry } from '../../home/sessions.ts'
import { readHeader } from '../../log/header.ts'
import { outcomeFor, type WriteReport } from '../../write/outcome.ts'
import type { StagedLog } from '../../write/staged-log.ts'
import type { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { diagnoseSound } from '../edit-log.ts'
import { checkChildName } from './children.ts'
import { checkName, checkNotFrozen } from './roster.ts'

export interface MemberWriteReport extends WriteReport {
  member: { id: string; name: string }
}

/** Diagnoses a session that must be a lead: in a home, and nobody's child. */
export async function diagnoseRoot(bench: Workbench, visit?: Parameters<typeof diagnoseSound>[1]): Promise<Diagnosis> {
  if (bench.entry.kind !== 'folder')
    throw failure('not-allowed', {
      en: 'The lead must be in a home, beside its members.',
      zh: '负责人必须与其成员位于同一个主目录中。',
    })
  const lead = await diagnoseSound(bench, visit)
  if (lead.replay.header.isChild)
    throw failure('not-allowed', {
      en: `${bench.entry.id} is a child. Name its lead, ${lead.replay.header.parentId}.`,
      zh: `${bench.entry.id} 是子智能体。请指定它的负责人 ${lead.replay.header.parentId}。`,
    })
  return lead
}

/** Diagnoses a lead that is about to have a member with a new name. */
export async function diagnoseLead(
  bench: Workbench,
  name: string,
  visit?: Parameters<typeof diagnoseSound>[1],
): Promise<Diagnosis> {
  const { host } = bench.context
  const lead = await diagnoseRoot(bench, visit)
  if (hostHas(host, 'named-children')) checkChildName(lead.replay, name)
  else {
    checkNotFrozen(lead.replay, host.format)
    checkName(lead.replay.team, name)
  }
  return lead
}

/** Diagnoses a new member's log, and makes the part that publishes it. `copyOf` is the log that it was copied from. */
export async function planNewLog(
  bench: Workbench,
  log: StagedLog,
  stored: Readonly<Record<string, unknown>>,
  command: string,
  copyOf?: Generation,
): Promise<Part> {
  const { context } = bench
  const { id = '', cwd } = readHeader(stored)
  const format = Number(stored.version)
  const path = logPathFor(context.home, id, cwd, format)
  const generation = { path, format, encoding: bench.encoding }
  const entry: SessionEntry = { ...bench.entry, id, log: generation, others: [], copies: [] }
  const diagnosis = await log.diagnose({}, { ...context.around(entry), portable: true })
  const findings = context.addressed(diagnosis.verdict.hits, entry)
  const outcome = outcomeFor(id, { status: 'changed', applied: [command], ...log.account(), findings })
  return {
    outcome,
    changes: [{ path, session: id, expected: undefined, staged: log.file.path, copyOf }],
    storeEdits: [],
  }
}
