// Finds the hosts that may be serving a home. A host leaves no pid file, so this reads the list of processes.

import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { orNothing } from '../errors.ts'
import type { Host } from './host.ts'
import { type HostCommand, hostCommand, wordsOf } from './host-command.ts'
import { isLauncherProfile, wasEverServed } from './host-traces.ts'
import { homeFrom } from './locate.ts'
import { realPathOf } from './sessions.ts'

/** Its `home` is `undefined` where the process's environment cannot be read. */
type HostProcess = HostCommand & { pid: string }

export interface RunningHost {
  pid: string
  host: Host | undefined
  /** It is known to serve this home and no other. */
  isCertain: boolean
}

/** A process can end, or belong to someone else, between any two reads. */
function linuxHost(pid: string): HostProcess | undefined {
  const strings = (file: string): string[] =>
    orNothing(() => fs.readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0').filter(Boolean)) ?? []
  const words = strings('cmdline')
  if (!words.some((word) => /dsh|harness/i.test(word))) return undefined
  const cwd = orNothing(() => fs.readlinkSync(`/proc/${pid}/cwd`))
  // Electron rewrites its command line as one word.
  const command = hostCommand(words.length === 1 ? wordsOf(words[0] as string) : words, cwd)
  if (!command) return undefined
  const environment = strings('environ')
  const variable = (key: string): string | undefined =>
    environment.find((entry) => entry.startsWith(`${key}=`))?.slice(key.length + 1)
  if (command.hasOnlyRoot && cwd !== undefined)
    return { ...command, pid, home: path.resolve(cwd, variable('DSH_SESSION_ROOT') ?? '.sessions', '..') }
  const isKnown = variable('DSH_HOME')?.trim() || variable('HOME')
  const home = isKnown ? homeFrom(variable('DSH_HOME'), variable('HOME') ?? '/', cwd ?? '/') : undefined
  return { ...command, pid, home: command.home ?? home }
}

function linuxHosts(): HostProcess[] {
  return fs.readdirSync('/proc').flatMap((pid) => (/^\d+$/.test(pid) && linuxHost(pid)) || [])
}

function listedHosts(): HostProcess[] {
  const query =
    '[Console]::OutputEncoding = [Text.Encoding]::UTF8; ' +
    'Get-CimInstance Win32_Process | ForEach-Object { "$($_.ProcessId) $($_.CommandLine)" }'
  const [program, ...words] =
    process.platform === 'win32'
      ? ['powershell.exe', '-NoProfile', '-Command', query]
      : ['ps', '-axww', '-o', 'pid=,command=']
  const list = execFileSync(program as string, words, { encoding: 'utf8', timeout: 20_000, maxBuffer: 1 << 26 })
  const lines = [...list.matchAll(/^\s*(\d+) (.*)$/gm)]
  // We are a process too, so an empty list is a failure.
  if (lines.length === 0) throw new Error('no processes were listed')
  return lines.flatMap(([, pid = '', line = '']) => {
    const command = hostCommand(wordsOf(line))
    // A path with spaces may have come apart, and its end is no home.
    return command
      ? { ...command, pid, home: command.home && fs.existsSync(command.home) ? command.home : undefined }
      : []
  })
}

/**
 * The hosts that may be serving this home, or `undefined` if the list of processes cannot be read. A host whose home is
 * unknown counts only if some host has started on this home before.
 */
export function hostsServing(home: string): RunningHost[] | undefined {
  const wasServed = wasEverServed(home)
  if (process.platform !== 'linux' && !wasServed) return []
  const hosts = orNothing(process.platform === 'linux' ? linuxHosts : listedHosts)
  if (!hosts) return wasServed ? undefined : []
  return hosts
    .filter((found) => (found.home === undefined ? wasServed : realPathOf(found.home) === realPathOf(home)))
    .filter(({ pid, profile }) => pid !== String(process.pid) && !(profile && isLauncherProfile(home, profile)))
    .map(({ pid, host, home: own }) => ({ pid, host, isCertain: own !== undefined }))
}
