import path from 'node:path'
import { runAfterDoubleClick } from './double-click.ts'
import { run } from './program.ts'

/** Set by scripts/executable/start.ts. Node's own `isSea` would also be true in the host, which is one file too. */
const isExecutable = Symbol.for('dsh-surgeon.executable') in globalThis

// More syncs can then wait for the disk together.
process.env.UV_THREADPOOL_SIZE ??= '16'

const interruption = new AbortController()
// Work stops at its next safe point. A second Ctrl-C kills the process, which the journal survives too.
process.once('SIGINT', () => interruption.abort())
// A failed write is dealt with where it was made. The exit code is the command's, and tells what happened to the home.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

/** npm's launcher on Windows runs this file by its own name, which on the PATH is the host's. */
function typedName(): string {
  const script = process.argv[1] ?? ''
  if (process.platform === 'win32') return 'dsh-surgeon'
  if (path.basename(script) !== 'dsh') return path.basename(script)
  const relative = path.relative('.', script)
  if (process.env.PATH?.split(path.delimiter).includes(path.dirname(script))) return 'dsh'
  return relative.startsWith('..') ? script : relative === 'dsh' ? './dsh' : relative
}

/** PowerShell hands over the whole path even if only the name was typed. */
function typedNameOfExecutable(): string {
  const isOnPath = process.env.PATH?.split(path.delimiter).includes(path.dirname(process.argv0))
  if (isOnPath && path.isAbsolute(process.argv0)) return path.basename(process.argv0)
  // A word with backslashes would be printed in quotes, and PowerShell takes a quoted program for mere text.
  return process.platform === 'win32' && process.argv0.includes('\\')
    ? process.execPath.replaceAll('\\', '/')
    : process.argv0
}

const io = {
  // Touching stdin sets it up, which most commands have no need to wait for.
  get stdin() {
    return process.stdin
  },
  stdout: process.stdout,
  stderr: process.stderr,
  env: process.env,
  program: process.env.DSH_SURGEON_NAME ?? (isExecutable ? typedNameOfExecutable() : typedName()),
  executable: isExecutable ? process.execPath : undefined,
  signal: interruption.signal,
}

const args = process.argv.slice(2)
const running = isExecutable && args.length === 0 ? runAfterDoubleClick(io) : run(args, io)
running.then((exitCode) => {
  process.exitCode = exitCode
})
