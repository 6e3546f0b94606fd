// Releases after 0.2.1 write the same format and start in the same way, so only what they have written tells them apart.

import fs from 'node:fs'
import path from 'node:path'
import { errno, orNothing, SurgeonError } from '../errors.ts'
import { readPieces } from '../frames/read.ts'
import { ByteSource } from '../frames/source.ts'
import { databaseFiles, databaseFolder } from '../home/database.ts'
import type { Home } from '../home/home.ts'
import type { Host } from '../home/host.ts'
import { statOf } from '../home/host-traces.ts'
import { decodeId } from '../home/names.ts'
import { readJsonFile } from '../home/side-file.ts'
import { CACHE_RECORDS } from '../home/stores.ts'
import { dict, isCount, valueAt } from '../json.ts'
import { LIMITS } from '../limits.ts'
import { NEWEST_FORMAT } from '../log/events.ts'
import { storedEncoding } from '../log/file.ts'
import { NEWEST_CACHE_RECORD, NEWEST_RELEASE, RELEASES, type Release } from '../releases.ts'

/** The rows that we write and keep ourselves. A record with no other says nothing about a host. */
const OUR_ROWS = ['title', 'sessionListMetadata']
/** Every command pays for this look, so it reads only the latest files, and only so much of the logs. */
const MOST_RECORDS = 200
const MOST_LOGS = 32
const MOST_LOG_BYTES = 2 << 20

const NEWEST_FIRST = RELEASES.toReversed()

interface Trace {
  /** Relative to the home. */
  file: string
  /** `undefined` if the file has no trace of a release after 0.2.1. */
  release: Release | undefined
  /** It shows the newest release, and a version number above that release's. With an older release, such a number is damage. */
  isLater?: boolean
}

function latest(files: readonly string[], most: number, since = 0): string[] {
  return files
    .map((file) => ({ file, time: statOf(file)?.mtimeMs ?? 0 }))
    .filter(({ time }) => time > since)
    .sort((a, b) => b.time - a.time)
    .slice(0, most)
    .map(({ file }) => file)
}

/** A host replaces a record whole. Its time is that of the session's last prompt, which a copy or an edit does not renew. */
function recordsOfHosts({ base }: Home): (Trace & { id: string; time: number })[] {
  const folder = path.join(base, CACHE_RECORDS)
  const files = (orNothing(() => fs.readdirSync(folder)) ?? []).map((name) => path.join(folder, name))
  return latest(files, MOST_RECORDS).flatMap((file) => {
    const { record, version } = dict(orNothing(() => readJsonFile(file, LIMITS.storeBytes)))
    const rows = dict(dict(record).rows)
    if (Object.keys(rows).every((row) => OUR_ROWS.includes(row))) return []
    const release = NEWEST_FIRST.find(({ cacheRows = {} }) =>
      Object.entries(cacheRows).some(([row, version]) => Number(dict(rows[row]).ver) >= version),
    )
    const times = [
      valueAt(rows, ['sessionListMetadata', 'val', 'lastPromptAt']),
      valueAt(record, ['identity', 'createdAt']),
    ]
    const id = decodeId(path.basename(file, '.json'))
    const time = Math.max(0, ...times.filter(isCount))
    const isLater = release === NEWEST_RELEASE && isCount(version) && version > NEWEST_CACHE_RECORD
    return { id, file: `${CACHE_RECORDS}/${path.basename(file)}`, release, isLater, time }
  })
}

/** One plain read. The usual reader would narrow down a bad sector, which is the diagnosis's job and wears a failing disk. */
function storedStartOf(file: string, mostBytes: number): Buffer {
  const stats = statOf(file)
  const bytes = Buffer.alloc(stats?.isFile() ? Math.min(stats.size, mostBytes) : 0)
  if (bytes.length === 0) return bytes
  const descriptor = fs.openSync(file, 'r')
  try {
    return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, bytes.length, 0))
  } finally {
    fs.closeSync(descriptor)
  }
}

function startOf(file: string, mostBytes: number): string {
  let text = ''
  try {
    const source = ByteSource.of(storedStartOf(file, mostBytes))
    for (const piece of readPieces(source, storedEncoding(source, file), { start: 0, end: source.size })) {
      if (piece.kind === 'bad') continue
      text += piece.bytes.toString('latin1', 0, mostBytes - text.length)
      if (text.length >= mostBytes) break
    }
  } catch (error) {
    // The session's own diagnosis reports a log that cannot be read.
    if (errno(error) === undefined && !(error instanceof SurgeonError)) throw error
  }
  return text
}

const CATALOG_VERSION = /"type":"subagent\/catalog"[^\n]{0,120}?"version":(\d+)/g

function isUnknownCatalogVersion([, version]: RegExpMatchArray): boolean {
  return RELEASES.every(({ catalogVersion = 0 }) => Number(version) > catalogVersion)
}

function tracesInLogs({ base }: Home, files: readonly string[]): Trace[] {
  return files.map((file) => {
    const text = startOf(file, Math.floor(MOST_LOG_BYTES / files.length))
    const release = NEWEST_FIRST.find(({ logTrace }) => logTrace?.test(text))
    const isLater = release === NEWEST_RELEASE && [...text.matchAll(CATALOG_VERSION)].some(isUnknownCatalogVersion)
    return { file: path.relative(base, file), release, isLater }
  })
}

/** The database stays after a downgrade, so like a log it counts only if it was written after the last record. */
function traceOfDatabase({ base, root }: Home, since: number | undefined): Trace[] {
  const release = RELEASES.find(({ traits }) => traits?.includes('sqlite'))
  return latest(databaseFiles(root), 1, since).map(() => ({ file: path.relative(base, databaseFolder(root)), release }))
}

/** Names the release of a v4 host, if the home shows one after 0.2.1. Any other host is returned as it is. */
export function withNewerRelease(host: Host, home: Home): Host {
  if (host.format !== NEWEST_FORMAT || host.release !== undefined) return host
  const records = home.dir === undefined ? [] : recordsOfHosts(home)
  const last = records.toSorted((a, b) => b.time - a.time)[0]
  // A log keeps its traces after a downgrade. So it counts only if its session has no cache record, and it was written
  // after the last record.
  const recorded = new Set(records.map(({ id }) => id))
  const others = home.sessions.filter(
    ({ id, log }) => !recorded.has(id) && (log.format ?? NEWEST_FORMAT) === NEWEST_FORMAT,
  )
  const otherLogs = others.map(({ log }) => log.path)
  const logs = last?.release ? [] : latest(otherLogs, MOST_LOGS, last?.time)
  const traces = [...(last ? [last] : []), ...traceOfDatabase(home, last?.time), ...tracesInLogs(home, logs)]
  const trace =
    traces.find(({ isLater }) => isLater) ??
    NEWEST_FIRST.map((release) => traces.find((one) => one.release === release)).find(Boolean)
  if (!trace?.release) return host
  const isNamed = host.origin === 'flag' || host.origin === 'running'
  return {
    ...host,
    release: trace.release.name,
    ...(trace.isLater && { isLater: true }),
    ...(!isNamed && { origin: 'log', evidence: trace.file }),
  }
}
