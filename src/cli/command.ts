import { type Command, InvalidArgumentError } from 'commander'
import type { Options } from '../context/context.ts'
import type { WriteOptions } from '../write/write.ts'
import type { Terminal } from './terminal.ts'

interface CommonFlags {
  home?: string
  host?: string[]
  presets?: string[]
  json?: boolean
  dryRun?: boolean
  hostStopped?: boolean
  yes?: boolean
}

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
  summary: string
  details?: string
  /** Each without the program's name. */
  examples: string[]
  /** Has `--dry-run`, and can exit with 3 and 4. */
  writes?: boolean
  asks?: boolean
  /** When it exits with 1. */
  fails?: string
  flags?(command: Command): void
  /** Returns the exit code. Operations are imported in here, so that `--help` loads none of them. */
  run?(call: Call<Flags>): Promise<number>
  subcommands?: CommandSpec[]
}

export function command<Flags = unknown>(spec: CommandSpec<Flags>): CommandSpec {
  return spec as CommandSpec
}

export function callFor(parsed: Command, terminal: Terminal): Call<unknown> {
  const flags = parsed.optsWithGlobals<CommonFlags>()
  const { program, signal, env } = terminal.io
  const options = { ...flags, host: flags.host?.at(-1), program, signal, env, onProgress: terminal.progress }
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
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.')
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

export function memberFlags(parsed: Command): Command {
  return parsed
    .option('--member <name>', '<session> is a lead: change this member of its Team')
    .option('--members', '<session> is a lead: change all its members')
}
