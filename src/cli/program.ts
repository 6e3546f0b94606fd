import { Command, CommanderError, InvalidArgumentError, Option } from 'commander'
import { errno, failure, messageOf, SurgeonError, textOfError } from '../errors.ts'
import { LANGUAGES } from '../text/text.ts'
import { fromWindowsWord } from '../text/windows-word.ts'
import { printableLines } from '../text/words.ts'
import { VERSION } from '../version.ts'
import { type CommandSpec, callFor, commaList, wholeNumber } from './command.ts'
import { COMMANDS } from './commands/index.ts'
import { COMMAND_NAMES, GROUPS } from './groups.ts'
import { helpConfiguration, helpFooter } from './help.ts'
import { languageFor } from './language.ts'
import { type Io, ReaderGone, Terminal } from './terminal.ts'
import { usageText } from './usage.ts'

const ROOT: CommandSpec = {
  usage: '',
  summary: { en: 'Diagnose and repair DeepSeek Harness session logs.', zh: '诊断并修复 DeepSeek Harness 的会话日志。' },
  details: {
    en: 'The host is DeepSeek Harness, and its home is the folder where it keeps its data. A <session> is an id, the start of one, part of a title, a session folder or a log file.',
    zh: '“宿主”指 DeepSeek Harness，“主目录”是它保存数据的文件夹。<session> 可以是会话 id、id 的开头、标题的一部分、会话文件夹或日志文件。',
  },
  examples: ['doctor', 'repair', 'undo', 'explain "seq gap in committed region"'],
  writes: true,
  fails: { en: 'errors found or left', zh: '发现错误，或仍有错误' },
}

function describe(parsed: Command, spec: CommandSpec, terminal: Terminal): Command {
  return parsed
    .summary(terminal.say(spec.summary))
    .description([spec.summary, spec.details ?? []].flat().map(terminal.say).join('\n\n'))
    .addHelpText('after', helpFooter(spec, terminal))
}

function groupHeading(name: string, { say }: Terminal): string {
  const group = GROUPS.find(({ names }) => names.includes(name))
  return group ? say(group.heading) : 'Commands:'
}

function placeInHelp({ usage }: CommandSpec): number {
  return COMMAND_NAMES.indexOf(usage.split(' ')[0] as string)
}

function addGlobalOptions(program: Command, terminal: Terminal): void {
  const { say } = terminal
  const help = say({ en: 'display help for command', zh: '显示命令的帮助' })
  program
    .helpOption('-h, --help', help)
    .commandsGroup(groupHeading('help', terminal))
    .helpCommand(
      'help [command]',
      say({ en: "Show a command's arguments, options and examples", zh: '显示某个命令的参数、选项和示例' }),
    )
    .version(VERSION, '-V, --version', say({ en: 'output the version number', zh: '显示版本号' }))
    .option(
      '--home <dir>',
      say({
        en: "the host's home (default: $DSH_HOME, else ~/.dsh, else a desktop app's)",
        zh: '宿主的主目录（默认：$DSH_HOME，其次是 ~/.dsh，再次是桌面应用的主目录）',
      }),
    )
    .option(
      '--root <dir>',
      say({
        en: "the folder of sessions (default: read from the home's profiles)",
        zh: '会话文件夹（默认：从主目录的 profile 中读取）',
      }),
    )
    .option(
      '--host <version>',
      say({
        en: 'the host that must open the sessions: v0, v2, v3, v4 or a release (default: the one that last started)',
        zh: '以哪个宿主为准：v0、v2、v3、v4 或具体版本号（默认：最近启动的宿主）',
      }),
      commaList,
    )
    .option(
      '--presets <a,b>',
      say({
        en: "the host's permission presets (default: read from the home)",
        zh: '宿主的权限预设列表（默认：从主目录读取）',
      }),
      commaList,
    )
    .option(
      '--host-stopped',
      say({ en: 'go ahead because you know that no host is running', zh: '你确认没有宿主在运行，直接继续' }),
    )
    .option(
      '--threads <n>',
      say({
        en: 'how many threads to use (default: by the size of the home, up to 4)',
        zh: '处理主目录时使用的线程数（默认：视大小而定，最多 4 个）',
      }),
      wholeNumber,
    )
    .option('--json', say({ en: 'print one JSON document', zh: '输出一个 JSON 文档' }))
    .option(
      '--verbose',
      say({
        en: 'show every session, and details such as event numbers (seqs)',
        zh: '显示每个会话，以及事件序号等细节',
      }),
    )
    .addOption(
      new Option(
        '--lang <en|zh>',
        say({
          en: "the language (default: the locale's; with --json, English)",
          zh: '语言（默认：跟随系统区域设置；使用 --json 时为英文）',
        }),
      ).argParser((text) => {
        if (LANGUAGES.some((language) => language === text)) return text
        throw failure('usage', { en: 'It must be en or zh.', zh: '必须是 en 或 zh。' })
      }),
    )
}

/** Our parsers of option values throw errors in both languages. Commander needs its own error, in one language. */
function sayRefusals({ options }: Command, { say }: Terminal): void {
  for (const option of options) {
    const { parseArg } = option
    if (!parseArg) continue
    option.argParser((value, previous) => {
      try {
        return parseArg(value, previous)
      } catch (error) {
        throw error instanceof SurgeonError ? new InvalidArgumentError(say(error.text)) : error
      }
    })
  }
}

/** The commander tree. `done` gets the exit code of the command that ran. */
export function buildProgram(terminal: Terminal, done: (exitCode: number) => void): Command {
  const { io, say } = terminal
  const program = new Command(io.program)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => io.stdout.write(terminal.fit(text)),
      writeErr: (text) => io.stderr.write(terminal.fit(text, io.stderr)),
      outputError() {},
    })
    .configureHelp(helpConfiguration(terminal))
  addGlobalOptions(program, terminal)
  sayRefusals(program, terminal)
  const add = (parent: Command, spec: CommandSpec): void => {
    const parsed = describe(parent.command(spec.usage), spec, terminal)
    if (parent === program) parsed.helpGroup(groupHeading(parsed.name(), terminal))
    spec.flags?.(parsed, say)
    sayRefusals(parsed, terminal)
    for (const subcommand of spec.subcommands ?? []) add(parsed, subcommand)
    const { run } = spec
    if (!run) return
    if (spec.writes)
      parsed.option('--dry-run', say({ en: 'show the plan and touch nothing', zh: '只显示计划，不做任何更改' }))
    // Every command that writes takes it, so that a script can always pass it.
    if (spec.writes)
      parsed.addOption(new Option('-y, --yes', say({ en: 'do not ask', zh: '不再询问' })).hideHelp(!spec.asks))
    parsed.action(async () => {
      const exitCode = await run(callFor(parsed, terminal))
      if (terminal.outputFailure) terminal.warn(say(terminal.lostOutput))
      // For a command that only reads, the output was the whole job.
      done(exitCode === 0 && terminal.outputFailure && !spec.writes ? 4 : exitCode)
    })
  }
  for (const spec of COMMANDS.toSorted((a, b) => placeInHelp(a) - placeInHelp(b))) add(program, spec)
  return describe(program, ROOT, terminal)
}

function asFailure(error: unknown, program: string): SurgeonError {
  if (error instanceof SurgeonError) return error
  if (error instanceof CommanderError) return failure('usage', usageText(error, program))
  if (errno(error) !== undefined) return failure('unreadable', textOfError(error))
  return failure('internal', {
    en: `An error that should not happen: ${messageOf(error)}. Please report it, with a home from \`${program} redact\`.`,
    zh: `发生了不应出现的错误：${messageOf(error)}。请报告此问题，并附上用 \`${program} redact\` 生成的主目录。`,
  })
}

/** Runs one command line, and returns its exit code. */
export async function run(argv: readonly string[], io: Io): Promise<number> {
  const terminal = new Terminal(io, languageFor(argv, io.env), argv)
  let exitCode = 0
  try {
    await buildProgram(terminal, (code) => {
      exitCode = code
    }).parseAsync(process.platform === 'win32' ? argv.map(fromWindowsWord) : argv, { from: 'user' })
    return exitCode
  } catch (error) {
    if (error instanceof ReaderGone || (error instanceof CommanderError && error.exitCode === 0)) return 0
    const { code, text, exitCode: failed, plan } = asFailure(error, io.program)
    const { say, colour } = terminal
    const message = say(text)
    if (argv.includes('--json')) await terminal.json({ ...plan, error: { code, message } })
    else terminal.warn(say({ en: `${colour.red('error')}: `, zh: `${colour.red('错误')}：` }) + printableLines(message))
    if (code === 'internal' && io.env.DSH_SURGEON_DEBUG) terminal.warn(String((error as Error).stack))
    return failed
  } finally {
    terminal.clearProgress()
  }
}
