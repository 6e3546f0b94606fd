// Tells a host from other programs by its command line. Nothing is ever run to ask it.
import fs from 'node:fs'
import path from 'node:path'
import { orNothing } from '../errors.ts'
import { name } from '../json.ts'
import { type Host, readHost } from './host.ts'
import { manifestIn } from './host-traces.ts'

const SCRIPT = /(^|[\\/])(dsh[\\/]lib[\\/]bin|dsh-desktop-host[\\/]lib[\\/](index|cli))\.js$/
const NPM_LINK = /[\\/]\.?bin[\\/]dsh$/
const RUNTIME = /(^|[\\/])(node|nodejs|bun)[\d.]*(\.exe)?$/i
const EXECUTABLE = /(^|[\\/])(deepseek-harness-sdk-runtime|dsh-jsonrpc-agent-pkg)-[a-z\d]+-(x64|arm64)(\.exe)?$/
const APP = /(^|[\\/])(deepseek[ -]harness([ -]desktop)?|dsh[ -]desktop)(\.exe)?$/i
/** With these the launcher prints something and ends. */
const PRINTS = /^(-V|--version|-h|--help|--dump-(default-)?config(-schema)?)$/

export interface HostCommand {
  /** Its release, where its installation says so. */
  host: Host | undefined
  profile: string | undefined
  /** The desktop app names its home on the command line. */
  home?: string | undefined
  /** The executables before 0.1.2 have a sessions root and no home. */
  hasOnlyRoot?: boolean
}

function wheelRelease(executable: string): string {
  const packages = path.resolve(executable, '../../..')
  const names = path.isAbsolute(executable) ? (orNothing(() => fs.readdirSync(packages)) ?? []) : []
  const found = names.flatMap((entry) => /^deepseek_harness_runtime_bin-(.+)\.dist-info$/.exec(entry)?.[1] ?? [])
  return found.length === 1 ? (found[0] as string).replace(/(?<=\d)(a|b|rc)(\d+)$/, '-$1.$2') : ''
}

function parseLaunch(release: string, args: readonly string[]): HostCommand | undefined {
  const [first = ''] = args
  const flag = args.findIndex((word) => /^--profile(=|$)/.test(word))
  const flagValue = flag < 0 ? undefined : (args[flag]?.split('=')[1] ?? args[flag + 1])
  const profile = /^\w[^\\/]*$/.test(first) ? first : flagValue
  // In a longer command line, or after `headless`, a word such as `--help` may be part of a prompt.
  const onlyPrints = args.length <= 3 && profile !== 'headless' && args.some((word) => PRINTS.test(word))
  if (first === 'plugin' || onlyPrints) return undefined
  const folder = args.find((word) => path.isAbsolute(word) && /[\\/]profiles[\\/]desktop$/.test(word))
  return { host: readHost(release, 'running'), profile, home: folder && path.resolve(folder, '../..') }
}

/** The host's script that a word names. Started through npm's `dsh` link, the command line shows the link. */
function scriptAt(word: string, cwd: string | undefined): string | undefined {
  if (!SCRIPT.test(word) && !/(^|[\\/])dsh$/.test(word)) return undefined
  const isPlaced = cwd !== undefined || path.isAbsolute(word)
  const real = isPlaced ? orNothing(() => fs.realpathSync(path.resolve(cwd ?? '', word))) : undefined
  if (real !== undefined) return SCRIPT.test(real) || SCRIPT.test(word) ? real : undefined
  return SCRIPT.test(word) || NPM_LINK.test(word) ? word : undefined
}

/** `undefined` for any other program, and for a host that serves nothing. */
export function hostCommand(words: readonly string[], cwd?: string): HostCommand | undefined {
  const [program = '', ...rest] = words
  if (EXECUTABLE.test(program)) {
    const command = parseLaunch(wheelRelease(cwd === undefined ? program : path.resolve(cwd, program)), rest)
    return command && { ...command, hasOnlyRoot: /jsonrpc-agent[^\\/]*$/.test(program) }
  }
  for (const [index, word] of rest.entries()) {
    // A shell's whole command is one word, and the host that it starts has a process of its own.
    if (/\s-|\n/.test(word) || !(SCRIPT.test(word) || RUNTIME.test(program))) continue
    const script = scriptAt(word, cwd)
    if (script === undefined) continue
    const version = path.isAbsolute(script) ? name(manifestIn(path.resolve(script, '../..')).version) : undefined
    return parseLaunch(version ?? '', rest.slice(index + 1))
  }
  // Some desktop builds run the host in their main process. Electron's other processes have a `--type`.
  const isApp = APP.test(program) && !rest.some((word) => word.startsWith('--type='))
  return isApp ? { host: undefined, profile: undefined } : undefined
}

/** Windows quotes a word that has spaces. `ps` does not, so there the program is the longest start that we know. */
export function wordsOf(line: string): string[] {
  const words = (line.match(/"[^"]*"|\S+/g) ?? []).map((word) => word.replace(/^"(.*)"$/, '$1'))
  const start = (count: number): string => words.slice(0, count).join(' ')
  const later = words.findIndex((word, index) => index > 0 && /^([-/]|[A-Z]:\\)/i.test(word))
  // A bare name, such as `git`, is the whole program.
  if (!/[\\/]/.test(words[0] ?? '')) return words
  for (let count = Math.min(later < 0 ? words.length : later, 16); count > 1; count--)
    if ([EXECUTABLE, APP, RUNTIME].some((known) => known.test(start(count))))
      return [start(count), ...words.slice(count)]
  return words
}
