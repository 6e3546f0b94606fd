import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import type { Text } from '../text/text.ts'
import { homeFrom } from './locate.ts'

const HOST_SCRIPT = /(^|[\\/])dsh[\\/]lib[\\/]bin\.js("|\s|$)/

interface HostProcess {
  pid: string
  /** `undefined` where the process's environment cannot be read. */
  home?: string | undefined
}

/** A process can end, or belong to someone else, between any two reads. */
function orNothing<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}

function linuxHosts(): HostProcess[] {
  return fs.readdirSync('/proc').flatMap((pid) => {
    if (!/^\d+$/.test(pid)) return []
    const strings = (file: string): string[] | undefined =>
      orNothing(() => fs.readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0'))
    const cwd = orNothing(() => fs.readlinkSync(`/proc/${pid}/cwd`)) ?? '/'
    // Started through npm's `dsh` link, the command line shows the link and not the script.
    const script = (word: string): string =>
      (path.basename(word) === 'dsh' && orNothing(() => fs.realpathSync(path.resolve(cwd, word)))) || word
    const words = strings('cmdline')?.filter((word) => !/\s-|\n/.test(word)) ?? []
    if (!words.some((word) => HOST_SCRIPT.test(script(word)))) return []
    const environment = strings('environ')
    const variable = (key: string): string | undefined =>
      environment?.find((entry) => entry.startsWith(`${key}=`))?.slice(key.length + 1)
    const known = variable('DSH_HOME')?.trim() || variable('HOME')
    return [{ pid, home: known ? homeFrom(variable('DSH_HOME'), variable('HOME') ?? '/', cwd) : undefined }]
  })
}

function listedHosts(): HostProcess[] {
  const query = 'Get-CimInstance Win32_Process | ForEach-Object { "$($_.ProcessId) $($_.CommandLine)" }'
  const [command, ...words] =
    process.platform === 'win32'
      ? ['powershell.exe', '-NoProfile', '-Command', query]
      : ['ps', '-axww', '-o', 'pid=,command=']
  const lines = execFileSync(command as string, words, { encoding: 'utf8', timeout: 20_000, maxBuffer: 1 << 26 }).split(
    '\n',
  )
  return lines
    .filter((line) => HOST_SCRIPT.test(line) || /node\S* \S*\/bin\/dsh (web|--profile)/.test(line))
    .map((line) => ({ pid: line.trim().split(' ')[0] as string }))
}

/** Words for the host that may be serving this home, or `undefined` if none is. The host leaves no pid file. */
export function runningHost(home: string): Text | undefined {
  const hosts = orNothing(process.platform === 'linux' ? linuxHosts : listedHosts)
  // Every start of the host makes this folder, so a home without it is a demo or a copy.
  const everStarted = fs.existsSync(path.join(home, 'profiles', 'node_modules'))
  if (!hosts)
    return everStarted
      ? { en: 'We cannot tell whether a host is running', zh: '无法判断是否有宿主正在运行' }
      : undefined
  const real = (dir: string): string => orNothing(() => fs.realpathSync(dir)) ?? dir
  // The host's launcher can run this tool as one of its profiles, and then serves nothing.
  const others = hosts.filter(({ pid }) => pid !== String(process.pid))
  const serving = others.find((host) => (host.home === undefined ? everStarted : real(host.home) === real(home)))
  return (
    serving && {
      en: `A host (process ${serving.pid}) ${serving.home ? 'is' : 'may be'} serving this home`,
      zh: `有宿主（进程 ${serving.pid}）${serving.home ? '正在' : '可能正在'}使用这个主目录`,
    }
  )
}
