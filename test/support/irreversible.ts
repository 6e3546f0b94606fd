// The commands that keep no backup, for the tests that cut a run short.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { readLog, writeCache, writeLog } from '../../fixtures/builder/files.ts'
import { richStory } from '../../fixtures/builder/story.ts'
import { cli, dsh, snapshot } from './run.ts'
import { holders, KEY } from './secrets.ts'

export const IRREVERSIBLE: string[][] = [
  ['scrub', '--stdin', '--yes', '--host', 'v4'],
  ['clean', '--yes', '--host', 'v4'],
]

export async function prepareLeak(home: string): Promise<Record<string, string>> {
  fs.rmSync(home, { recursive: true, force: true })
  for (const format of [0, 4]) writeLog(home, richStory(format).turn(`Use ${KEY}.`, `It is ${KEY}.`))
  writeCache(home, richStory(4), KEY.slice(0, 20))
  await dsh(home, 'set-preset', 'rich', 'read-only', '--host', 'v4')
  return snapshot(home)
}

export const finish = (home: string, argv: string[]) => cli([...argv, '--home', home], { input: KEY })

/** What the sessions hold, without the times of the run. */
export function logsOf(home: string): string[] {
  const logs = Object.keys(snapshot(home)).filter((name) => name.endsWith('.zstd'))
  return logs.map((name) => JSON.stringify(readLog(path.join(home, name))).replace(/\b\d{13}\b/g, '*'))
}

/** Each log is old or new, and the same command again leaves what an undisturbed run leaves. */
export async function checkFinishes(home: string, argv: string[], before: string[], done: string[]): Promise<void> {
  for (const log of logsOf(home)) assert.ok(before.includes(log) || done.includes(log), 'each log is old or new')
  const { exit, stdout, stderr } = await finish(home, argv)
  assert.equal(exit, 0, stdout + stderr)
  assert.deepEqual(logsOf(home), done)
  if (argv[0] === 'scrub') assert.deepEqual(holders(KEY, home), [])
  const [last, ...earlier] = (await dsh(home, 'history')).operations
  assert.deepEqual([last.command, fs.readdirSync(last.folder)], [argv[0], ['operation.json']])
  assert.equal((await dsh(home, 'undo', earlier.at(-1).id)).exit, 0, 'the earlier operation can be undone')
}
