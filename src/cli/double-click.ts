// What the executable does with no arguments, which is how a double click starts it.
import { shellWord } from '../text/words.ts'
import { languageFor } from './language.ts'
import { run } from './program.ts'
import { type Io, Terminal } from './terminal.ts'

const ERRORS_FOUND = 1

/** Runs `doctor`, offers the repair, and keeps the window open. With nobody to ask, it only runs `doctor`. */
export async function runAfterDoubleClick(io: Io): Promise<number> {
  const terminal = new Terminal(io, languageFor([], io.env))
  let exitCode = await run(['doctor'], io)
  if (!terminal.isInteractive || !io.stdout.isTTY || io.signal?.aborted) return exitCode
  if (exitCode === ERRORS_FOUND) {
    await terminal.lines([
      '',
      terminal.say({ en: 'Looking for what can be repaired.', zh: '正在查找可以修复的内容。' }),
    ])
    // It shows its plan and asks before it writes.
    exitCode = await run(['repair'], io)
  }
  await terminal.lines([
    '',
    terminal.say({ en: 'To see the other commands, type this in a terminal:', zh: '要查看其他命令，请在终端中输入：' }),
    `  ${shellWord(io.program)} --help`,
  ])
  // Ctrl-C closes the window as well as Enter does.
  await terminal.ask({ en: 'Press Enter to close. ', zh: '按回车键关闭。' }).catch(() => {})
  return exitCode
}
