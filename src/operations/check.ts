import fs from 'node:fs'
import path from 'node:path'
import type { Finding } from '../check/collector.ts'
import { Context, type Options } from '../context/context.ts'
import { openContext } from '../context/targets.ts'
import { ifPresent, SurgeonError } from '../errors.ts'
import { strayHome } from '../home/home.ts'
import { parseHost } from '../home/host.ts'
import { homeAround } from '../home/locate.ts'
import { parseLogName } from '../home/names.ts'
import { folderEntry, type SessionEntry, strayEntry } from '../home/sessions.ts'
import { isDict, parseJson, sameJson } from '../json.ts'
import { NEWEST_FORMAT } from '../log/events.ts'
import { asSurgeonError } from '../write/write.ts'
import { diagnoseSession } from './doctor.ts'

export interface CheckOptions extends Omit<Options, 'home' | 'host'> {
  /** Default: the newest. */
  hosts?: readonly string[] | undefined
  /** Write what is found into the expectations files. */
  update?: boolean | undefined
  dryRun?: boolean | undefined
  /** Fail if there are more unexpected warnings than this. Default: no limit. */
  maxWarnings?: number | undefined
}

export interface CheckedLog {
  path: string
  host: string
  passed: boolean
  findings: Finding[]
  /** The codes in its expectations file for this host; `null` if there are none, so that the log must be clean. */
  expected: string[] | null
  unexpected: string[]
  missing: string[]
}

export interface CheckReport {
  schemaVersion: 1
  passed: boolean
  logs: CheckedLog[]
  /** Warnings that no expectations file announces. */
  warnings: number
  /** Why the run fails although no single log does. */
  failure?: string
  /** Expectations files that were written or removed. */
  updated: string[]
}

const EXPECTATIONS_VERSION = 1
type Expectations = Record<string, string[]>

/** The host takes any name that ends in `.jsonl` for a log, so this one ends otherwise. */
function expectationsPath({ log }: SessionEntry): string {
  return `${log.path}.expected.json`
}

function readExpectations(file: string): Expectations {
  const bytes = ifPresent(() => fs.readFileSync(file))
  if (!bytes) return {}
  const stored = parseJson(new TextDecoder().decode(bytes))
  const hosts = isDict(stored) && stored.version === EXPECTATIONS_VERSION ? stored.hosts : undefined
  if (
    isDict(hosts) &&
    Object.values(hosts).every((codes) => Array.isArray(codes) && codes.every((code) => typeof code === 'string'))
  )
    return hosts as Expectations
  throw new SurgeonError(
    'damaged',
    `${file} must be JSON like {"version":1,"hosts":{"v4":["seq-gap"]}}. Correct it, or delete it and use --update.`,
  )
}

/** Other tools write JSON lines too, so a loose file under another name counts only if it starts like a session log. */
async function isLog(entry: SessionEntry): Promise<boolean> {
  if (entry.log.format !== undefined || /\.zstd?$/.test(entry.log.path) || fs.existsSync(expectationsPath(entry)))
    return true
  return new Context(await strayHome(entry), {}).headerOf(entry) !== undefined
}

async function findLogs(dir: string): Promise<SessionEntry[]> {
  if (!fs.statSync(dir).isDirectory()) return [strayEntry(dir, [])]
  const items = fs.readdirSync(dir, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))
  const session = items.some(({ name }) => parseLogName(name)) && homeAround(dir) ? folderEntry(dir) : undefined
  const found = session ? [session] : []
  for (const { name } of session
    ? []
    : items.filter((item) => !item.isDirectory() && /\.jsonl(\.zstd?)?$/.test(item.name))) {
    const entry = strayEntry(path.join(dir, name), [])
    if (await isLog(entry)) found.push(entry)
  }
  const isOurs = (name: string): boolean =>
    name.endsWith('.surgeon') || (name === 'surgeon' && items.some((item) => item.name === 'sessions'))
  for (const { name } of items.filter((item) => item.isDirectory())) {
    if (name !== 'node_modules' && name !== '.git' && !isOurs(name))
      found.push(...(await findLogs(path.join(dir, name))))
  }
  return found
}

function judge(file: string, host: string, findings: Finding[], expected: string[] | undefined): CheckedLog {
  const codes = codesOf(findings.filter(({ severity }) => expected || severity === 'error'))
  const unexpected = codes.filter((code) => !expected?.includes(code))
  const missing = (expected ?? []).filter((code) => !codes.includes(code))
  return {
    path: file,
    host,
    passed: unexpected.length + missing.length === 0,
    findings,
    expected: expected ?? null,
    unexpected,
    missing,
  }
}

function codesOf(findings: readonly Finding[]): string[] {
  return [...new Set(findings.map(({ code }) => code))].sort()
}

function saveExpectations(file: string, hosts: Expectations): void {
  try {
    if (Object.keys(hosts).length === 0) fs.rmSync(file)
    else fs.writeFileSync(file, `${JSON.stringify({ version: EXPECTATIONS_VERSION, hosts }, undefined, 2)}\n`)
  } catch (error) {
    throw asSurgeonError(error)
  }
}

/** For CI: judges every log under a folder, leaving out what depends on this machine. */
export async function check(dir: string, options: CheckOptions = {}): Promise<CheckReport> {
  const hosts = [...new Set(options.hosts?.length ? options.hosts : [`v${NEWEST_FORMAT}`])]
  hosts.forEach(parseHost)
  if (!fs.existsSync(dir)) throw new SurgeonError('not-found', `There is no folder ${dir}.`)
  const logs: CheckedLog[] = []
  const updated: string[] = []
  const homes = new Map<string, Context>()
  for (const found of await findLogs(dir)) {
    const home = homeAround(found.log.path)
    if (home !== undefined && !homes.has(home)) homes.set(home, await openContext({ ...options, home }))
    const opened = homes.get(home ?? '')?.home ?? (await strayHome(found, options.presets))
    const absolute = path.resolve(found.dir)
    const entry = (found.kind === 'folder' && opened.sessions.find((other) => other.dir === absolute)) || found
    const file = expectationsPath(entry)
    const stored = readExpectations(file)
    const expectations = { ...stored }
    for (const host of hosts) {
      const context = new Context(opened, { ...options, host, home })
      const { findings } = await diagnoseSession(context, { ...context.around(entry), portable: true }, true)
      if (options.update && findings.length > 0) expectations[host] = codesOf(findings)
      else if (options.update) delete expectations[host]
      logs.push(judge(path.join(found.dir, path.basename(entry.log.path)), host, findings, expectations[host]))
    }
    if (sameJson(stored, expectations)) continue
    if (!options.dryRun) saveExpectations(file, expectations)
    updated.push(file)
  }
  const warnings = logs
    .filter(({ expected }) => !expected)
    .flatMap(({ findings }) => findings)
    .filter(({ severity }) => severity === 'warning').length
  const { maxWarnings = Number.POSITIVE_INFINITY } = options
  const tooMany =
    warnings > maxWarnings
      ? `There are more warnings (${warnings}) than --max-warnings allows (${maxWarnings}).`
      : undefined
  const failure = logs.length === 0 ? `No session log was found under ${dir}.` : tooMany
  return {
    schemaVersion: 1,
    passed: !failure && logs.every(({ passed }) => passed),
    logs,
    warnings,
    ...(failure && { failure }),
    updated,
  }
}
