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
import { checkName, checkNotFrozen } from './roster.ts'

export interface MemberWriteReport extends WriteReport {
  member: { id: string; name: string }
}

/** Diagnoses a lead whose roster is about to take a new name. */
export async function diagnoseLead(
  bench: Workbench,
  name: string,
  visit?: Parameters<typeof diagnoseSound>[1],
): Promise<Diagnosis> {
  if (bench.entry.kind !== 'folder')
    throw failure('not-allowed', {
      en: 'The lead must be in a home, beside its members.',
      zh: '负责人必须与其成员位于同一个主目录中。',
    })
  const { host } = bench.context
  if (hostHas(host, 'named-children'))
    throw failure('unsupported', {
      en: `Release ${host.release} has no roster: its members are children that the host names when it starts them, so this edit would have no effect. Ask the lead to start a child with that name.`,
      zh: `${host.release} 版没有成员名单：成员是宿主在启动时命名的子智能体，因此这项更改不会生效。请让负责人以该名称启动一个子智能体。`,
    })
  const lead = await diagnoseSound(bench, visit)
  if (lead.replay.header.isChild)
    throw failure('not-allowed', {
      en: `${bench.entry.id} is a child. Name its lead, ${lead.replay.header.parentId}.`,
      zh: `${bench.entry.id} 是子智能体。请指定它的负责人 ${lead.replay.header.parentId}。`,
    })
  checkNotFrozen(lead.replay, bench.context.host.format)
  checkName(lead.replay.team, name)
  return lead
}

/** Diagnoses a new member's log, and makes the part that publishes it. `copyOf` is the log that it was copied from. */
export async function publishing(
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
  const entry: SessionEntry = {
    ...bench.entry,
    id,
    log: { path, format, encoding: bench.encoding },
    others: [],
    copies: [],
  }
  const diagnosis = await log.diagnose({}, { ...context.around(entry), portable: true })
  const findings = context.addressed(diagnosis.verdict.hits, entry)
  const outcome = outcomeFor(id, { status: 'changed', applied: [command], ...log.account(), findings })
  return {
    outcome,
    changes: [{ path, session: id, expected: undefined, staged: log.file.path, copyOf }],
    storeEdits: [],
  }
}
