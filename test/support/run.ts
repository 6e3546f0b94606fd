import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { PassThrough, Readable, Writable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { run } from '../../src/cli/program.ts'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
export const BIN = path.join(ROOT, 'bin/dsh')

/** The hash of every file, apart from lock files and our own folder. */
export function snapshot(home: string): Record<string, string> {
  const names = fs.readdirSync(home, { recursive: true, encoding: 'utf8' }).sort()
  const files = names.filter(
    (name) => !/^surgeon|session\.lock$/.test(name) && fs.statSync(path.join(home, name)).isFile(),
  )
  return Object.fromEntries(
    files.map((name) => [
      name,
      createHash('sha256')
        .update(fs.readFileSync(path.join(home, name)))
        .digest('hex'),
    ]),
  )
}

export interface Setting {
  input?: string
  /** Acts as a terminal, and answers the prompt with what this returns. */
  answer?: () => string
  env?: Record<string, string>
  signal?: AbortSignal
}

/** Runs a command line in this process. */
export async function cli(argv: string[], { input = '', answer, env = {}, signal }: Setting = {}) {
  const output = { stdout: '', stderr: '' }
  const stdin = answer ? new PassThrough() : Readable.from([input])
  const capture = (name: keyof typeof output) => {
    const stream = new Writable({
      write(chunk, _encoding, done) {
        output[name] += chunk
        if (answer && String(chunk).includes('[y/N]')) setImmediate(() => (stdin as PassThrough).write(`${answer()}\n`))
        done()
      },
    })
    return Object.assign(stream, { isTTY: Boolean(answer) && name === 'stderr' })
  }
  const io = {
    stdin: Object.assign(stdin, { isTTY: Boolean(answer) }),
    stdout: capture('stdout'),
    stderr: capture('stderr'),
    env,
    program: 'dsh',
    signal,
  }
  return { exit: await run(argv, io), ...output }
}

/** Runs a command on a home with `--json`. */
export async function dsh(home: string, ...argv: string[]) {
  const { exit, stdout } = await cli([...argv, '--home', home, '--json'])
  return { exit, ...JSON.parse(stdout) }
}

export function codesOf(report: any): string[] {
  return [
    ...new Set<string>(
      [...report.findings, ...report.sessions.flatMap(({ findings }) => findings)].map(({ code }) => code),
    ),
  ].sort()
}
