// Runs the built command line in a process of its own, as a script would.
import { execFile } from 'node:child_process'
import type { DeleteReport, HistoryReport, ImportReport, TrimReport } from '../../src/index.ts'
import { BIN } from '../../test/support/run.ts'

const PATIENCE_MS = 120_000

export interface Command {
  argv: string[]
  /** Standard input. */
  input?: string
}

/** The fields that the checks read, from the JSON of any command. */
export type Report = Partial<
  ImportReport & TrimReport & Pick<DeleteReport, 'deleted'> & Pick<HistoryReport, 'pruned'>
> & {
  error?: { code: string; message: string }
}

export interface Result {
  /** `null` if a signal ended it. */
  exit: number | null
  stdout: string
  stderr: string
  /** `undefined` if the output is not one JSON document. */
  report: Report | undefined
}

function parsed(stdout: string): Report | undefined {
  try {
    return JSON.parse(stdout)
  } catch {
    return undefined
  }
}

/** `scratch` is its temporary folder and its user's folder, so that it can reach nothing of anyone else's. */
export function runCommand({ argv, input = '' }: Command, home: string, scratch: string): Promise<Result> {
  // Other sequences run hosts of their own, on other homes.
  const args = [BIN, ...argv, '--home', home, '--host-stopped', '--json']
  const options = { env: { PATH: process.env.PATH, HOME: scratch, TMPDIR: scratch }, timeout: PATIENCE_MS }
  return new Promise((resolve) => {
    const child = execFile(process.env.PRODUCT_NODE ?? process.execPath, args, options, (_, stdout, stderr) =>
      resolve({ exit: child.exitCode, stdout, stderr, report: parsed(stdout) }),
    )
    // A command that reads no input may have ended before this is written.
    child.stdin?.on('error', () => {}).end(input)
  })
}
