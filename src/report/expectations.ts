import fs from 'node:fs'
import path from 'node:path'
import type { Finding } from '../check/hit.ts'
import { Context, type Options } from '../context/context.ts'
import type { Task } from '../context/crew.ts'
import { openContext } from '../context/targets.ts'
import { asSurgeonError, failure } from '../errors.ts'
import { type Home, strayHome } from '../home/home.ts'
import { homeAround } from '../home/locate.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { readJsonFile } from '../home/side-file.ts'
import { isDict, sameJson } from '../json.ts'
import { traitsOf } from '../rules/catalogue.ts'
import { unknownEvent } from '../rules/problems/unknown-event.ts'
import { diagnoseSession } from './session.ts'

export interface Updating {
  /** Write what is found into the expectations files. */
  update?: boolean | undefined
  dryRun?: boolean | undefined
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

const EXPECTATIONS_VERSION = 1
type Expectations = Record<string, string[]>

/** The host takes any name that ends in `.jsonl` for a log, so this one ends otherwise. */
export function expectationsPath({ log }: SessionEntry): string {
  return `${log.path}.expected.json`
}

function readExpectations(file: string): Expectations {
  const stored = readJsonFile(file)
  if (stored === undefined) return {}
  const hosts = isDict(stored) && stored.version === EXPECTATIONS_VERSION ? stored.hosts : undefined
  if (
    isDict(hosts) &&
    Object.values(hosts).every((codes) => Array.isArray(codes) && codes.every((code) => typeof code === 'string'))
  )
    return hosts as Expectations
  throw failure('damaged', {
    en: `${file} must be JSON like {"version":1,"hosts":{"v4":["seq-gap"]}}. Correct it, or delete it and use --update.`,
    zh: `${file} 必须是形如 {"version":1,"hosts":{"v4":["seq-gap"]}} 的 JSON。请改正它，或删除后使用 --update。`,
  })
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

/** `check` is run by the authors of plugins, on the logs that their tests leave. */
function withAdvice(finding: Finding, context: Context): Finding {
  const advice = traitsOf(finding.code).forAuthor
  // An unknown event that some release of the host writes is no plugin's fault.
  const isHostsOwn = finding.code === unknownEvent.code && finding.rule !== 'plugin'
  return advice && !isHostsOwn ? { ...finding, forAuthor: context.say(advice) } : finding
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

/** `updated` is an expectations file that changed. */
interface Checked {
  logs: CheckedLog[]
  updated?: string
}

/** Returns what judges one log for each host. It opens each home once. */
export function checker(
  hosts: readonly string[],
  options: Options & Updating,
): (found: SessionEntry) => Promise<Checked> {
  const homes = new Map<string, { opened: Home; byFolder: Map<string, SessionEntry> }>()
  return async (found) => {
    const home = homeAround(found.log.path)
    if (home !== undefined && !homes.has(home)) {
      const { home: opened } = await openContext({ ...options, home })
      homes.set(home, { opened, byFolder: new Map(opened.sessions.map((entry) => [entry.dir, entry])) })
    }
    const { opened = await strayHome(found, options.presets), byFolder } = homes.get(home ?? '') ?? {}
    const entry = (found.kind === 'folder' && byFolder?.get(path.resolve(found.dir))) || found
    return checkLog({ found, entry, opened }, hosts, { ...options, home })
  }
}

export const checking: Task<readonly string[], Checked> = {
  name: 'check',
  start: async (options, hosts) => checker(hosts, options),
}

async function checkLog(
  { found, entry, opened }: { found: SessionEntry; entry: SessionEntry; opened: Home },
  hosts: readonly string[],
  options: Options & Updating,
): Promise<Checked> {
  const file = expectationsPath(entry)
  const stored = readExpectations(file)
  const expectations = { ...stored }
  const logs: CheckedLog[] = []
  for (const host of hosts) {
    const context = new Context(opened, { ...options, host })
    const report = await diagnoseSession(context, { ...context.around(entry), portable: true }, true)
    const findings = report.findings.map((finding) => withAdvice(finding, context))
    if (options.update && findings.length > 0) expectations[host] = codesOf(findings)
    else if (options.update) delete expectations[host]
    logs.push(judge(path.join(found.dir, path.basename(entry.log.path)), host, findings, expectations[host]))
  }
  if (sameJson(stored, expectations)) return { logs }
  if (!options.dryRun) saveExpectations(file, expectations)
  return { logs, updated: file }
}
