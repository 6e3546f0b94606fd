// What the page shows of a session, and of the home.

import fs from 'node:fs'
import path from 'node:path'
import { backupMemo, type DoctorReport, type HistoryEntry, type SessionReport, traitsOf } from '../../index.ts'
import { healedOperations } from '../healed.ts'
import { untoldCulprits } from '../witness.ts'
import type { HomeState, Mended, PluginAtFault, SessionState } from './api.ts'
import { notesOf, turnsOf } from './cost.ts'
import { casesIn, problemsOf, stops } from './problems.ts'
import type { Asking, Case } from './remedies.ts'

const MOST_MENDED = 20
const MENDING = ['repair', 'set-model', 'trim', 'compact', 'rewind', 'relocate', 'quarantine', 'delete', 'import']

export async function examine({ surgeon, signal, lang }: Asking, session?: string): Promise<DoctorReport> {
  if (session !== undefined) await surgeon.flush(session)
  return surgeon.run('doctor', [session === undefined ? [] : [session]], signal, { lang })
}

/** The repairs that have not been undone, the newest first. */
async function standingRepairs({ surgeon, signal, lang }: Asking): Promise<HistoryEntry[]> {
  const { operations } = await surgeon.run('history', [], signal, { lang })
  return operations.filter(
    ({ state, command, irreversible }) => state === 'done' && !irreversible && MENDING.includes(command),
  )
}

function mendedOf({ id: operation, time, sessions }: HistoryEntry, wasAutomatic: boolean, { lang }: Asking): Mended {
  return {
    operation,
    time,
    sessions: sessions.map(({ id, title }) => ({ id, title })),
    notes: notesOf({ sessions, notes: [] }, lang),
    wasAutomatic,
  }
}

/** The plugins that `doctor` names, and those that the witness saw, whose fault may have been healed since. */
function pluginsIn(
  { surgeon, lang }: Asking,
  cases: readonly Case[],
  ids: readonly string[],
  withTold: boolean,
): PluginAtFault[] {
  const blamed = [
    ...ids.flatMap((id) => untoldCulprits(surgeon, id, { lang, withTold }).map((culprit) => ({ ...culprit, id }))),
    ...cases.flatMap(
      ({ finding, session }) => finding.culprits?.map((culprit) => ({ ...culprit, id: session?.id })) ?? [],
    ),
  ]
  return [...new Map(blamed.map(({ name, message }) => [name, message]))].map(([name, message]) => ({
    name,
    message,
    sessions: new Set(blamed.flatMap((one) => (one.name === name ? (one.id ?? []) : []))).size,
  }))
}

/**
 * Any plugin may add an agent preset, so `doctor` can only warn of one that it does not find. No turn records that
 * failure either, so the host is asked to open the session.
 */
async function stoppersIn({ surgeon }: Asking, report: DoctorReport, id: string): Promise<Case[]> {
  const cases = casesIn(report)
  const doubted = cases.find((one) => traitsOf(one.finding.code).hostCanConfirm && !stops(one))
  const isRefused =
    doubted &&
    (await surgeon.host
      .find('sessionController.resolveAgent')?.(id)
      .then(
        ({ error }) => error !== undefined,
        () => true,
      ))
  return cases.filter((one) => stops(one) || (isRefused && one === doubted))
}

export async function sessionState(asking: Asking, name: string): Promise<SessionState> {
  const report = await examine(asking, name)
  const session = report.sessions[0] as SessionReport
  const repairs = await standingRepairs(asking)
  const own = repairs.flatMap(({ sessions }) => sessions.filter(({ id }) => id === session.id))
  const unseen = healedOperations(asking.surgeon).filter((one) => one.session === session.id && !one.isSeen)
  const healed = repairs.find(({ id }) => unseen.some(({ operation }) => operation === id))
  const cases = await stoppersIn(asking, report, session.id)
  const turns = turnsOf(session, own.toReversed(), asking.lang)
  return {
    problems: await problemsOf(asking, report, cases, [session.path]),
    ...(turns && { turns }),
    ...(healed && { healed: mendedOf(healed, true, asking) }),
    plugins: pluginsIn(asking, cases, [session.id], false),
  }
}

export async function homeState(asking: Asking): Promise<HomeState> {
  const report = await examine(asking)
  const repairs = await standingRepairs(asking)
  const automatic = new Set(healedOperations(asking.surgeon).map(({ operation }) => operation))
  const memo = backupMemo({ vault: path.join(asking.surgeon.home, 'surgeon') })
  return {
    sessions: report.sessions.length,
    problems: await problemsOf(asking, report, casesIn(report), []),
    mended: repairs.slice(0, MOST_MENDED).map((repair) => mendedOf(repair, automatic.has(repair.id), asking)),
    plugins: pluginsIn(
      asking,
      casesIn(report),
      report.sessions.map(({ id }) => id),
      true,
    ),
    // The mount point of a disk that is gone is an empty folder.
    ...(memo && {
      backup: { dir: memo.dir, time: memo.time, isReachable: fs.existsSync(path.join(memo.dir, 'surgeon')) },
    }),
  }
}
