// What the buttons of the page write.

import { type DeleteReport, failure, type WriteReport } from '../../index.ts'
import { writeReleased } from '../release.ts'
import type { Done } from './api.ts'
import { requireAbsolute, requireChosen } from './choices.ts'
import { notesOf } from './cost.ts'
import { casesIn, refusalIn } from './problems.ts'
import { relist } from './relist.ts'
import { type Asking, remediesFor } from './remedies.ts'
import { examine } from './state.ts'

/** A page that is closed or reloaded must not stop what the person has asked for. */
const UNSTOPPABLE = new AbortController().signal

/** The commands that make a session enter the host's list, leave it, or move within it. */
const MOVING = ['delete', 'quarantine', 'relocate', 'import', 'undo']

function changedIn({ sessions }: WriteReport): string[] {
  return sessions.filter(({ status }) => status === 'changed').map(({ id }) => id)
}

function doneOf(report: WriteReport, { lang }: Asking): Done {
  const refusal = refusalIn(report)
  if (refusal && changedIn(report).length === 0 && report.operation === null)
    throw failure(refusal.code, { en: refusal.message, zh: refusal.message })
  const refused = report.sessions.flatMap(({ title, id, error }) => (error ? `${title ?? id}: ${error.message}` : []))
  return { operation: report.operation, notes: [...notesOf(report, lang), ...refused] }
}

/** The plan names the sessions that the host has to let go of. */
async function carryOut(asking: Asking, plan: WriteReport, write: () => Promise<WriteReport>): Promise<Done> {
  const { surgeon } = asking
  const { notes } = doneOf(plan, asking)
  const written = await writeReleased(surgeon, changedIn(plan), write)
  if ('isPending' in written) return { operation: null, notes, isPending: true }
  const report = written.result
  const moved = report.sessions.filter(({ applied }) => applied.some((command) => MOVING.includes(command)))
  await relist(surgeon, changedIn({ ...report, sessions: moved }))
  return doneOf(report, asking)
}

/** The way is looked for in a fresh diagnosis, so a stale page can run nothing that is no longer called for. */
export async function takeWay(
  asking: Asking,
  { session, way, choice = '' }: { session?: string | undefined; way: string; choice?: string | undefined },
): Promise<Done> {
  const matches = casesIn(await examine(asking, session)).flatMap((one) =>
    remediesFor(one).flatMap((remedy) => (remedy.id === way ? { ...one, remedy } : [])),
  )
  const remedy = matches[0]?.remedy
  if (!remedy)
    throw failure('changed', {
      en: 'That problem is no longer there, so nothing was changed.',
      zh: '该问题已不存在，因此未做任何更改。',
    })
  if (remedy.choice) await requireChosen(asking, remedy.choice, choice)
  let sessions = [...new Set(matches.flatMap((one) => one.session ?? []))]
  if (remedy.isRepair && sessions.length > 1) {
    // One session that cannot be repaired would stop the others, and the page has shown it as a problem of its own.
    const whole = await asking.surgeon.run('repair', [[]], asking.signal, { dryRun: true })
    const refused = new Set(whole.sessions.filter(({ error }) => error).map(({ id }) => id))
    if (sessions.some(({ id }) => !refused.has(id))) sessions = sessions.filter(({ id }) => !refused.has(id))
  }
  const run = { ...asking, paths: sessions.map(({ path }) => path), choice }
  const plan = await remedy.run({ ...run, dryRun: true })
  return carryOut(asking, plan, () => remedy.run({ ...run, signal: UNSTOPPABLE, dryRun: false }))
}

export async function undoOperation(asking: Asking, operation: string): Promise<Done> {
  const { surgeon, lang } = asking
  const undo = (dryRun: boolean): Promise<WriteReport> =>
    surgeon.run('undo', [operation], UNSTOPPABLE, { lang, dryRun })
  return carryOut(asking, await undo(true), () => undo(false))
}

export async function deleteSession(asking: Asking, session: string, isDryRun: boolean): Promise<Done> {
  const { surgeon, lang } = asking
  const remove = (dryRun: boolean): Promise<DeleteReport> =>
    surgeon.run('deleteSessions', [[session]], UNSTOPPABLE, { lang, dryRun })
  const plan = await remove(true)
  const wouldGo = {
    en: 'The session and all its files will be removed. A copy is kept, so Undo can bring it back.',
    zh: '该会话及其所有文件都将被移除。会保留一份副本，因此可以撤销。',
  }
  const done = isDryRun
    ? { operation: null, notes: [wouldGo[lang], ...notesOf(plan, lang)] }
    : await carryOut(asking, plan, () => remove(false))
  const children = plan.deleted.length - 1
  const along = {
    en: `Child sessions and archives that go with it: ${children}.`,
    zh: `${children} 个子智能体会话或归档将一并移除。`,
  }
  return children > 0 ? { ...done, notes: [along[lang], ...done.notes] } : done
}

/** Its operation is in the backup's own history, so there is none here to undo. */
export async function backUp({ surgeon, lang }: Asking, dir: string | undefined): Promise<Done> {
  if (dir !== undefined) requireAbsolute(dir)
  // The thread's types do not know an argument that may be left out.
  const { backup, copied, unchanged, skipped, notes } = await surgeon.run('backup', [dir as string], UNSTOPPABLE, {
    lang,
  })
  const summary = {
    en: `Sessions copied to ${backup}: ${copied.length}. Already there: ${unchanged}.`,
    zh: `已将 ${copied.length} 个会话复制到 ${backup}，另有 ${unchanged} 个无需更新。`,
  }
  return {
    operation: null,
    notes: [summary[lang], ...notes, ...skipped.map(({ path, message }) => `${path}: ${message}`)],
  }
}
