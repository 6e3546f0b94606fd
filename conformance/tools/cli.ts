// The tools by hand. `conformance/tool` starts this on Node 24.
import path from 'node:path'
import { parseArgs } from 'node:util'
import { judgeHome, type Rung } from './judge.ts'
import { readRows, restoreAny } from './packages.ts'
import { record } from './record/record.ts'
import { newestLogs } from './session-folders.ts'
import { unpackHost } from './unpack.ts'

const USAGE = `usage:
  conformance/tool judge <home> [id...] [--up-to opens|resumes|continues] [--web] [--plain] [--keep <folder>]
      How far the real v4 host takes each session, as JSON lines. It exits 1 unless all reach the top rung.
  conformance/tool packages <home>
      Whether the published packages of the older hosts accept each log, as JSON lines. It exits 1 unless all do.
  conformance/tool record
      Records real logs into .cache/recorded, unless they are there already.
  conformance/tool unpack <folder>
      Copies the host's own JavaScript out of its executable, to read.`
const RUNGS: Rung[] = ['opens', 'resumes', 'continues']
const OPTIONS = {
  'up-to': { type: 'string', default: 'continues' },
  web: { type: 'boolean' },
  plain: { type: 'boolean' },
  keep: { type: 'string' },
} as const

const print = (line: object): void => console.log(JSON.stringify(line))

async function askPackages(home: string): Promise<boolean> {
  let allAccepted = true
  for (const [id, file] of newestLogs(path.join(home, 'sessions'))) {
    try {
      print({ id, accepted: true, events: (await restoreAny(readRows(file))).events.length })
    } catch (error) {
      print({ id, accepted: false, error: String(error) })
      allAccepted = false
    }
  }
  return allAccepted
}

async function main(): Promise<boolean> {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: OPTIONS })
  const [command, folder, ...ids] = positionals
  const upTo = RUNGS.find((rung) => rung === values['up-to'])
  if (command === 'record') return record().then(() => true)
  if (!folder || !upTo) throw new Error(USAGE)
  if (command === 'packages') return askPackages(folder)
  if (command === 'unpack') return unpackHost(folder).then(() => true)
  if (command !== 'judge') throw new Error(USAGE)
  const keep = values.keep && path.resolve(values.keep)
  const { root, sessions } = await judgeHome(folder, { ids, upTo, web: values.web, plain: values.plain, keep })
  for (const line of [root, ...sessions]) print(line)
  return root.list && sessions.every((verdict) => verdict[upTo])
}

try {
  process.exitCode = (await main()) ? 0 : 1
} catch (error) {
  console.error((error as Error).message)
  process.exitCode = 2
}
