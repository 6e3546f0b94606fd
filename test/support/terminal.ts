import assert from 'node:assert/strict'
import { PassThrough, Writable } from 'node:stream'
import { stripVTControlCharacters } from 'node:util'
import { run } from '../../src/cli/program.ts'

const QUESTION = /none: $|不删除：$|N\] $/

/**
 * Runs a command line in this process as on a terminal. Each question gets one of the answers, and after the last the
 * input ends. With `columns`, output is wrapped to that width. `screen` is what stays on the terminal, without the answers and the progress lines.
 */
export async function inTerminal(
  argv: string[],
  answers: string[],
  env: Record<string, string> = {},
  columns?: number,
) {
  let screen = ''
  let isTyping = false
  const waiting = [...answers]
  const stdin = Object.assign(new PassThrough(), { isTTY: true })
  function write(chunk: Buffer, _encoding: string, done: () => void): void {
    const text = String(chunk)
    if (isTyping) isTyping = !text.endsWith('\n') && !stdin.writableEnded
    else if (QUESTION.test(text)) {
      screen += `${text}\n`
      isTyping = waiting.length > 0
      setImmediate(() => (isTyping ? stdin.write(`${waiting.shift()}\n`) : stdin.end()))
    } else if (!text.startsWith('\r')) screen += text
    done()
  }
  const stdout = Object.assign(new Writable({ write }), { isTTY: true, columns })
  const stderr = Object.assign(new Writable({ write }), { isTTY: true, columns })
  const exit = await run(argv, { stdin, stdout, stderr, env, program: 'dsh' })
  assert.deepEqual(waiting, [], 'every answer was asked for')
  return { exit, screen: stripVTControlCharacters(screen) }
}
