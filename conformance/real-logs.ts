// The homes that real hosts wrote. `recorded/<name>` is made at set-up and is always there. `corpus/<name>` is in a folder
// outside the clone, if there is one, and only adds cases.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { type TestContext, test } from 'node:test'
import type { Log } from '../fixtures/builder/story.ts'
import { CORPUS, logsIn, readWithHost } from './host.ts'
import { CACHE } from './tools/host.ts'

const inside = (source: string, names: string): string[] => names.split(' ').map((name) => `${source}/${name}`)

export const RECORDED = inside('recorded', 'v0 v0-early v1 v2 v3 v4')
/** The homes of the corpus that real hosts wrote, or that were rebuilt from what they wrote. */
export const HEALTHY_IN_CORPUS = inside('corpus', 'host-v0 host-v1 host-v2 host-v3 host-v4 recorded-v0 recorded-v2-v4')
export const HEALTHY = [...RECORDED, ...HEALTHY_IN_CORPUS, 'corpus/newer']
/** The storage layer of 0.1.0-rc.8, which judges v0 logs, cannot load what the later v0 host writes. */
export const FOR_THE_PACKAGES = RECORDED.filter((home) => home !== 'recorded/v0')
export const CORPUS_FOR_THE_PACKAGES = inside('corpus', 'host-v0 host-v1 host-v2 host-v3 recorded-v2-v4')

const isExtra = (home: string): boolean => home.startsWith('corpus/')

export function folderOf(home: string): string {
  return isExtra(home) ? path.join(CORPUS, home.slice('corpus/'.length)) : path.join(CACHE, home)
}

/** A test on real logs. If it needs a part of the corpus that is absent, it is skipped and noted for the end of the run. */
export function testOn(homes: string[], title: string, body: (t: TestContext) => Promise<void> | void): void {
  const absent = homes.filter((home) => isExtra(home) && !fs.existsSync(folderOf(home)))
  if (absent.length > 0 && process.env.LEFT_OUT)
    fs.appendFileSync(process.env.LEFT_OUT, `${path.basename(process.argv[1] as string, '.check.ts')}: ${title}\n`)
  test(title, { skip: absent.length > 0 && `there is no ${absent.join(', ')}` }, body)
}

/** In the order in which they were begun, so that a seed picks the same session from every recording. */
export function logsOf(home: string): Log[] {
  const logs = [...logsIn(folderOf(home)).values()].map(readWithHost)
  assert.ok(logs.length > 0, `${home} has no logs`)
  return isExtra(home) ? logs : logs.sort((a, b) => a.header.createdAt - b.header.createdAt)
}

/** Those that are small enough to be edited by the thousand. */
export const smallLogsOf = (home: string): Log[] => logsOf(home).filter(({ events }) => events.length < 700)

/**
 * Logs that the published packages can judge in a home of their own. They read v4 in the spelling of v3, which has no message
 * from the developer; and a log with an image would miss its file.
 */
export function logsForThePackages(homes: string[]): Log[] {
  const isOutOfReach = (log: Log) => /"type":"developer\/message"|"attachmentId":/.test(JSON.stringify(log.events))
  return homes.flatMap((home) => smallLogsOf(home).filter((log) => isExtra(home) || !isOutOfReach(log)))
}

/** Which session of a v4 home is which, and the folder that they worked in. */
export function recordingOf(home: string): { ids: Record<string, string>; project: string } {
  const ids = JSON.parse(fs.readFileSync(path.join(folderOf(home), 'ids.json'), 'utf8'))
  return { ids, project: logsOf(home)[0]?.header.cwd }
}
