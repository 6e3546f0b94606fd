import fs from 'node:fs'
import type { Options } from '../context/context.ts'
import { shareOut } from '../context/crew.ts'
import { failure } from '../errors.ts'
import { parseHost } from '../home/host.ts'
import { NEWEST_FORMAT } from '../log/events.ts'
import type { CheckedLog, Updating } from '../report/expectations.ts'
import { checker, checking } from '../report/expectations.ts'
import { findLogs } from '../report/find-logs.ts'

export interface CheckOptions extends Omit<Options, 'home' | 'host'>, Updating {
  /** Default: the newest. */
  hosts?: readonly string[] | undefined
  /** Fail if there are more unexpected warnings than this. Default: no limit. */
  maxWarnings?: number | undefined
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

/** For CI: judges every log under a folder, leaving out what depends on this machine. */
export async function check(dir: string, options: CheckOptions = {}): Promise<CheckReport> {
  const hosts = [...new Set(options.hosts?.length ? options.hosts : [`v${NEWEST_FORMAT}`])]
  hosts.forEach(parseHost)
  if (!fs.existsSync(dir))
    throw failure('not-found', { en: `There is no folder ${dir}.`, zh: `文件夹 ${dir} 不存在。` })
  const logs: CheckedLog[] = []
  const updated: string[] = []
  const entries = await findLogs(dir)
  const checkOne = checker(hosts, options)
  // An update writes, so it has to run just once for each log.
  const shared = options.update ? [] : await shareOut(checking, { options, input: hosts, entries }, checkOne)
  for (const [index, found] of entries.entries()) {
    const checked = shared[index] ?? (await checkOne(found))
    logs.push(...checked.logs)
    if (checked.updated !== undefined) updated.push(checked.updated)
  }
  const warnings = logs
    .filter(({ expected }) => !expected)
    .flatMap(({ findings }) => findings)
    .filter(({ severity }) => severity === 'warning').length
  const { maxWarnings = Number.POSITIVE_INFINITY } = options
  const tooMany = {
    en: `There are more warnings (${warnings}) than --max-warnings allows (${maxWarnings}).`,
    zh: `警告数（${warnings}）超过了 --max-warnings 允许的上限（${maxWarnings}）。`,
  }
  const noLog = { en: `No session log was found under ${dir}.`, zh: `在 ${dir} 下没有找到会话日志。` }
  const fault = logs.length === 0 ? noLog : warnings > maxWarnings && tooMany
  return {
    schemaVersion: 1,
    passed: !fault && logs.every(({ passed }) => passed),
    logs,
    warnings,
    ...(fault && { failure: fault[options.lang ?? 'en'] }),
    updated,
  }
}
