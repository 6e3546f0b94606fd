import type { Command } from 'commander'
import { failure } from '../errors.ts'
import type { Options, WriteOptions } from '../index.ts'
import type { Text } from '../text/text.ts'
import type { Terminal } from './terminal.ts'

interface CommonFlags {
  home?: string
  host?: string[]
  presets?: string[]
  json?: boolean
  verbose?: boolean
  dryRun?: boolean
  hostStopped?: boolean
  yes?: boolean
}

type Say = (text: Text) => string

/** One run of one command. */
export interface Call<Flags> {
  args: string[]
  flags: Flags & CommonFlags
  /** The command's own flags and the common ones, as the operations take them. */
  options: Flags & Options & WriteOptions
  terminal: Terminal
}

export interface CommandSpec<Flags = unknown> {
  /** The name and arguments, in commander's notation. */
  usage: string
  summary: Text
  details?: Text
  /** Each without the program's name. */
  examples: string[]
  /** Has `--dry-run`, and can exit with 3 and 4. */
  writes?: boolean
  /** Shows its plan and asks before it writes, so its help lists `--yes`. */
  asks?: boolean
  /** When it exits with 1. */
  fails?: Text
  flags?(command: Command, say: Say): void
  /** Returns the exit code. Operations are imported in here, so that `--help` loads none of them. */
  run?(call: Call<Flags>): Promise<number>
  subcommands?: CommandSpec[]
}

export function command<Flags = unknown>(spec: CommandSpec<Flags>): CommandSpec {
  return spec as CommandSpec
}

export function callFor(parsed: Command, terminal: Terminal): Call<unknown> {
  const flags = parsed.optsWithGlobals<CommonFlags & { reporter?: string }>()
  const { verbose, ...passed } = flags
  terminal.isVerbose = verbose === true
  const { program, signal, env } = terminal.io
  const forProgram = flags.json || (flags.reporter ?? 'terminal') !== 'terminal'
  const voice = { lang: terminal.language, plain: !forProgram && !verbose }
  const options = { ...passed, ...voice, host: flags.host?.at(-1), program, signal, env, onProgress: terminal.progress }
  return { args: parsed.args, flags, options, terminal }
}

/** Prints a result as JSON or as lines. */
export function show<T>(
  { flags, terminal }: Call<unknown>,
  result: T,
  render: (result: T, terminal: Terminal) => string[] | Promise<string[]>,
): Promise<void> {
  return flags.json
    ? terminal.json(result)
    : Promise.resolve(render(result, terminal)).then((lines) => terminal.lines(lines))
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw failure('usage', { en: 'It must be a whole number.', zh: '必须是整数。' })
  return Number(text)
}

export function commaList(text: string, earlier: string[] = []): string[] {
  return [
    ...earlier,
    ...text
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean),
  ]
}

export function memberFlags(parsed: Command, say: Say): Command {
  return parsed
    .option(
      '--member <name>',
      say({
        en: '<session> is a lead: change this member of its Team',
        zh: '<session> 是负责人：更改其团队中的这个成员',
      }),
    )
    .option(
      '--members',
      say({ en: '<session> is a lead: change all its members', zh: '<session> 是负责人：更改其所有成员' }),
    )
}
