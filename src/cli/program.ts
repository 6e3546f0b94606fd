import { Command, CommanderError, Option } from 'commander'
import { errno, messageOf, SurgeonError } from '../errors.ts'
import { printableLines } from '../text/words.ts'
import { VERSION } from '../version.ts'
import { type CommandSpec, callFor, commaList } from './command.ts'
import { COMMANDS } from './commands/index.ts'
import { type Io, Terminal } from './terminal.ts'

const ROOT: CommandSpec = {
  usage: '',
  summary: 'Diagnose and repair DeepSeek Harness session logs.',
  details: 'A <session> is an id, the start of one, part of a title, a session folder or a log file.',
  examples: ['doctor', 'repair', 'undo', 'explain "seq gap in committed region"'],
  writes: true,
  fails: 'errors found or left',
}

function helpFooter({ examples, fails, writes }: CommandSpec, program: string): string {
  const codes = [
    '0  done',
    ...(fails ? [`1  ${fails}`] : []),
    '2  refused: bad usage, not found, ambiguous, not allowed or unsupported. Nothing changed',
    ...(writes
      ? ['3  locked by a host, or changed meanwhile. That session is untouched', '4  a write failed. Rolled back']
      : []),
  ]
  return [
    '',
    'Examples:',
    ...examples.map((example) => `  ${program} ${example}`),
    '',
    'Exit codes:',
    ...codes.map((code) => `  ${code}`),
  ].join('\n')
}

function describe(parsed: Command, spec: CommandSpec, program: string): Command {
  return parsed
    .summary(spec.summary)
    .description([spec.summary, spec.details ?? []].flat().join('\n\n'))
    .addHelpText('after', helpFooter(spec, program))
}

/** The commander tree. `done` gets the exit code of the command that ran. */
export function buildProgram(terminal: Terminal, done: (exitCode: number) => void): Command {
  const { stdout, stderr, program: name } = terminal.io
  const program = new Command(name)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(text),
      outputError() {},
    })
    .configureHelp({ showGlobalOptions: true, helpWidth: stdout.columns ?? 100 })
    .version(VERSION)
    .option('--home <dir>', "the host's home (default: $DSH_HOME, else ~/.dsh)")
    .option(
      '--host <version>',
      'the host to satisfy: v0, v2, v3, v4 or a release (default: the installed one)',
      commaList,
    )
    .option('--presets <a,b>', "the host's preset catalog (default: read from the home)", commaList)
    .option('--host-stopped', 'vouch that no host is running')
    .option('--json', 'print one JSON document')
  const add = (parent: Command, spec: CommandSpec): void => {
    const parsed = describe(parent.command(spec.usage), spec, name)
    spec.flags?.(parsed)
    for (const subcommand of spec.subcommands ?? []) add(parsed, subcommand)
    const { run } = spec
    if (!run) return
    if (spec.writes) parsed.option('--dry-run', 'show the plan and touch nothing')
    // Every command that writes takes it, so that a script can always pass it.
    if (spec.writes) parsed.addOption(new Option('-y, --yes', 'do not ask').hideHelp(!spec.asks))
    parsed.action(async () => done(await run(callFor(parsed, terminal))))
  }
  for (const spec of COMMANDS) add(program, spec)
  return describe(program, ROOT, name)
}

function asFailure(error: unknown, program: string): SurgeonError {
  if (error instanceof SurgeonError) return error
  if (error instanceof CommanderError) {
    const cause =
      error.code === 'commander.help' ? 'Name a command' : error.message.replace(/^error: /, '').replace(/\.$/, '')
    return new SurgeonError('usage', `${cause}. See ${program} --help.`)
  }
  if (errno(error) !== undefined) return new SurgeonError('unreadable', messageOf(error))
  return new SurgeonError(
    'internal',
    `An error that should not happen: ${messageOf(error)}. Please report it, with a home from \`${program} redact\`.`,
  )
}

/** Runs one command line, and returns its exit code. */
export async function run(argv: readonly string[], io: Io): Promise<number> {
  const terminal = new Terminal(io)
  let exitCode = 0
  try {
    await buildProgram(terminal, (code) => {
      exitCode = code
    }).parseAsync(argv, { from: 'user' })
    return exitCode
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0
    const { code, message, exitCode: failure, plan } = asFailure(error, io.program)
    if (argv.includes('--json')) await terminal.json({ ...plan, error: { code, message } })
    else terminal.warn(`${terminal.colour.red('error')}: ${printableLines(message)}`)
    if (code === 'internal' && io.env.DSH_SURGEON_DEBUG) terminal.warn(String((error as Error).stack))
    return failure
  } finally {
    terminal.clearProgress()
  }
}
