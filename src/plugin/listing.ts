import { setTimeout } from 'node:timers/promises'
import { clip, type ListReport, textOfError } from '../index.ts'
import type { JobOutcome } from './host.ts'
import type { Reach } from './reach.ts'
import type { Caller, Surgeon } from './surgeon.ts'

const MOST_SESSIONS = 50

export interface ListQuery {
  query?: string | undefined
  fromIndex?: boolean | undefined
  within: Reach['within']
}

function sized({ sessions, read }: ListReport, { query = '', fromIndex = false, within }: ListQuery): object {
  const wanted = query.toLowerCase()
  const inReach = sessions.filter(
    ({ id, cwd }) => !within || id === within.id || (within.cwd !== undefined && cwd === within.cwd),
  )
  const found = inReach.filter(({ id, title, cwd, name }) =>
    [id, title, cwd, name].some((text) => text?.toLowerCase().includes(wanted)),
  )
  const shown = found
    .slice(0, MOST_SESSIONS)
    .map(({ id, title, cwd, format, turns, lastActivity, health, codes, parent, name }) => ({
      id,
      title: title && clip(title, 80),
      cwd,
      format,
      turns,
      lastActivity,
      health,
      codes,
      parent,
      name,
    }))
  return { sessions: shown, total: found.length, read, fromIndex, allProjects: !within }
}

/** A build that takes long goes on as a job of the host. Where there are no jobs, it is waited for. */
export async function listSessions(surgeon: Surgeon, { agent, signal }: Caller, asked: ListQuery): Promise<object> {
  const stop = new AbortController()
  const cancel = (): void => stop.abort()
  signal.addEventListener('abort', cancel)
  try {
    const build = surgeon
      .run('list', [], stop.signal, { fromIndex: asked.fromIndex })
      .then((report) => sized(report, asked))
    const startJob = surgeon.host.find('jobs.start')
    if (!startJob || asked.fromIndex) return await build
    const early = await Promise.race([build, setTimeout(surgeon.config.list.handOffMs, undefined, { ref: false })])
    if (early) return early
    const done = build.then(
      (result): JobOutcome => ({ status: 'completed', result: JSON.stringify(result) }),
      (error): JobOutcome => ({
        status: stop.signal.aborted ? 'killed' : 'failed',
        detail: surgeon.say(textOfError(error)),
      }),
    )
    try {
      return {
        jobId: startJob({
          kind: 'sessions',
          label: surgeon.names.of('tools', 'list_sessions'),
          owner: agent.id,
          run: () => ({ cancel, done }),
        }),
      }
    } catch (error) {
      surgeon.warn('the list could not become a job', error)
      return await build
    }
  } finally {
    signal.removeEventListener('abort', cancel)
  }
}
