// Weighs the traces in a home, to name the host that last started on it.
import path from 'node:path'
import type { Home } from './home.ts'
import { guessHost, type Host, hostHas } from './host.ts'
import { hasFallbackFolder, importedSettings, type Link, linkIn, type Start, startsIn, statOf } from './host-traces.ts'
import { hostsServing } from './running.ts'
import type { SessionEntry } from './sessions.ts'

/** A start writes its links and its profile within this time. */
const ONE_START_MS = 60_000

export interface Logs {
  formatOf(entry: SessionEntry): number
  createdAt(entry: SessionEntry): number | undefined
}

function startedV4(evidence: string): Host {
  return { format: 4, release: undefined, origin: 'started', evidence }
}

/**
 * The host that the latest log in a format above the linked host's points to. If the linked host has created a session
 * since, it is the linked one.
 */
function newerLog(home: Home, logs: Logs, linked: Host, since: number): Host | undefined {
  const timeOf = (entry: SessionEntry): number => statOf(entry.log.path)?.mtimeMs ?? 0
  const isNewer = (entry: SessionEntry): boolean => logs.formatOf(entry) > linked.format
  const newer = home.sessions.filter(isNewer).map((entry) => ({ entry, time: timeOf(entry) }))
  const [last] = newer.sort((a, b) => b.time - a.time)
  if (!last || last.time < since) return undefined
  // A repair or a copy renews the time of an old log, so only the time in its header shows an old host at work.
  const cameBack = home.sessions.some(
    (entry) => !isNewer(entry) && timeOf(entry) > last.time && (logs.createdAt(entry) ?? 0) > last.time,
  )
  if (cameBack) return linked
  const evidence = path.relative(home.base, last.entry.log.path)
  return { ...guessHost([logs.formatOf(last.entry)]), origin: 'log', evidence }
}

/** Off Linux the list of processes is slow, and does not say which home each one serves. */
function runningOn(home: Home): Host | undefined {
  const running = process.platform === 'linux' ? hostsServing(home.base) : undefined
  const seen = running?.find(({ host, isCertain }) => host && isCertain)
  return seen?.host && { ...seen.host, evidence: seen.pid }
}

/** Hosts before 0.1.2 leave nothing at a restart that a v4 host does not leave too. */
function withoutFallbackFolder(home: Home, logs: Logs, link: Link, linked: Host, start?: Start): Host {
  if (start && start.time < link.time) return linked
  const running = start && runningOn(home)
  if (running) return running
  const byLog = newerLog(home, logs, linked, link.time)
  if (byLog || !start) return byLog ?? linked
  const imported = importedSettings(home.base)
  if (imported) return startedV4(imported)
  return start.time > link.time + ONE_START_MS ? { ...linked, mayBeStale: true } : linked
}

function byTraces(home: Home, logs: Logs): Host | undefined {
  const [start] = startsIn(home.base)
  const link = linkIn(home.base)
  // The desktop app loads its profile in a way that leaves the folder alone.
  const isOldStart = start !== undefined && start.profile !== 'desktop' && hasFallbackFolder(home.base, start)
  if (!link?.host || (link.isRecord && start)) {
    if (!start || isOldStart) return undefined
    if (!link || link.isRecord) return startedV4(start.file)
    // The linked installation is gone, or on another machine.
    const imported = importedSettings(home.base)
    return runningOn(home) ?? (imported === undefined ? undefined : startedV4(imported))
  }
  const linked = { ...link.host, evidence: link.file }
  if (isOldStart || link.isRecord) return linked
  // The installation that an old host linked has been upgraded in place. The desktop app brings its own.
  if (linked.format >= 4) return start?.profile === 'desktop' ? startedV4(start.file) : linked
  if (start && hostHas(linked, 'leaves-fallback-folder') && !hasFallbackFolder(home.base, start))
    return startedV4(start.file)
  return withoutFallbackFolder(home, logs, link, linked, start)
}

export function lastHost(home: Home, logs: Logs): Host {
  const traced = home.dir === undefined ? undefined : byTraces(home, logs)
  return traced ?? guessHost(home.sessions.map((entry) => logs.formatOf(entry)))
}
