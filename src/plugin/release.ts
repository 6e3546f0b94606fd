import { failure } from '../index.ts'
import type { Agent } from './host.ts'
import { closerOf, intercept, resumedId } from './internals.ts'
import type { Surgeon } from './surgeon.ts'

export type Released<T> = { result: T } | { isPending: true }

/** One release at a time, so that none opens a session which another is about to write. */
const lastRelease = new WeakMap<Surgeon, Promise<unknown>>()

export function isOpen({ host }: Surgeon, id: string): boolean {
  return (host.find('sessions.get')?.(id) ?? host.find('agents.get')?.(id)) !== undefined
}

/** Closing an agent would also end a compaction, its background jobs and its children. */
function isBusy({ host }: Surgeon, { id, status, phase }: Agent): boolean {
  const jobs = host.find('jobs.list')?.(id) ?? []
  const agents = host.find('agents.list')?.() ?? []
  return (
    status !== 'idle' ||
    phase?.kind === 'maintenance' ||
    jobs.some((job) => job.owner === id && job.finishedAt === undefined) ||
    agents.some(({ session: { header } }) => header.origin === 'subagent' && header.parentSession === id)
  )
}

function writeOnceClosed(surgeon: Surgeon, ids: readonly string[], write: () => Promise<unknown>): void {
  const stop = surgeon.ctx.on('session/disposed', (closed) => {
    if (!ids.includes(closed.id) || ids.some((id) => id !== closed.id && isOpen(surgeon, id))) return
    stop()
    writeReleased(surgeon, ids, write).catch((error) => surgeon.warn(`the change to ${closed.id} was not made`, error))
  })
}

async function release<T>(surgeon: Surgeon, ids: readonly string[], write: () => Promise<T>): Promise<Released<T>> {
  const { ctx, host } = surgeon
  const open = ids.filter((id) => isOpen(surgeon, id))
  const agents = open.map((id) => host.find('agents.get')?.(id))
  const busy = agents.find((agent) => agent && isBusy(surgeon, agent))
  if (busy) {
    throw failure('locked', {
      en: `${busy.id} is at work on a turn, a background job or a child's task. Wait for that or stop it, and try again.`,
      zh: `${busy.id} 正在执行一轮对话、后台任务或子会话的任务。请等待其结束或将其停止，然后重试。`,
    })
  }
  const closers = agents.flatMap((agent) => (agent && closerOf(ctx, agent)) ?? [])
  if (closers.length < open.length) {
    writeOnceClosed(surgeon, ids, write)
    return { isPending: true }
  }
  // No `await` lies between the look at the agents and their closing, so no turn can have begun.
  const closed = Promise.allSettled(closers.map((close) => close()))
  const written = closed.then((results) => {
    for (const result of results) if (result.status === 'rejected') throw result.reason
    return write()
  })
  // With this hook an open waits. Without it, the library's lock on the session turns the open away.
  const unhook = intercept(ctx, ['agents', 'resume'], async (request, proceed) => {
    if (ids.includes(resumedId(request))) await written.catch(() => {})
    return proceed()
  })
  try {
    return { result: await written }
  } finally {
    unhook?.()
    // A session that `write` has removed, or has left broken, stays closed. The host says why when it is next viewed.
    await Promise.allSettled(open.map((id) => host.find('sessionController.resolveAgent')?.(id)))
  }
}

/**
 * Has the host close those of the sessions that are open, runs `write`, and has the host open them again. It refuses
 * if one of them is at work. A page that shows a closed session takes it for removed, and has to load it again.
 *
 * If one cannot be closed, none is, and the answer is `isPending`. `write` then runs when the host has closed them by
 * itself, so it must not depend on the signal of a request. It is forgotten if the host stops first.
 */
export function writeReleased<T>(
  surgeon: Surgeon,
  ids: readonly string[],
  write: () => Promise<T>,
): Promise<Released<T>> {
  const work = Promise.resolve(lastRelease.get(surgeon)).then(() => release(surgeon, [...new Set(ids)], write))
  lastRelease.set(
    surgeon,
    work.catch(() => {}),
  )
  return work
}
