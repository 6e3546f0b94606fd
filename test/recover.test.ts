import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { readReceipt, receiptFile, unreportedIds } from '../src/write/commit/receipt.ts'
import { needsRecovery } from '../src/write/commit/recover.ts'
import { copyHome } from './support/copy-home.ts'
import { beforeCalls, CHANGES } from './support/disk-hooks.ts'
import { holdLock } from './support/hold-lock.ts'
import { scratch } from './support/scratch.ts'
import { commitTo, fileIn, filesIn, homeWith, keptIn, namesIn, recoverIn } from './support/surgery.ts'

const OLD = { 'p/a/log': 'old a', 'p/b/log': 'old b', 'p/c/log': 'old c' }
const NEW = { 'p/a/log': 'new a!', 'p/b/log': 'new b!', 'p/d/log': 'made' }
const vaultOf = (home: string) => path.join(home, 'surgeon')

/** The home before each change to the disk of one commit. */
async function crashes(): Promise<string[]> {
  const [home, folder] = [homeWith(OLD), scratch()]
  const copies: string[] = []
  const crash = (count: number) => copies.push(copyHome(home, path.join(folder, String(count))))
  await beforeCalls(CHANGES, crash, () => commitTo(home, { ...NEW, 'p/c/log': undefined }))
  return copies
}

const halfWay = async () => (await crashes()).find((home) => filesIn(home)['p/a/log'] === NEW['p/a/log']) as string
const waitingIn = (home: string) =>
  fileIn(home, namesIn(fileIn(home, '')).find((name) => /b.*tmp$/.test(name)) as string)

test('an operation is completed once it is pending, and rolled back before', async () => {
  const seen = new Set<string>()
  for (const home of await crashes()) {
    const state = keptIn(home)
      .map((name) => /(\w+)\.json$/.exec(name)?.[1])
      .find((name) => name && name !== 'receipt')
    expect(needsRecovery(vaultOf(home))).toBe(keptIn(home).length > 0)
    const notes = await recoverIn(home)
    const made = state === 'pending' || state === 'operation'
    const kept = ['*', '*/0-log', '*/1-log', '*/3-log', '*/operation.json', '*/receipt.json']
    expect([filesIn(home), keptIn(home), needsRecovery(vaultOf(home))]).toEqual(
      made ? [NEW, kept, true] : [OLD, [], false],
    )
    seen.add(`${state}: ${notes.join().replace(/\d+T\S+/, 'ID')}`)
  }
  expect([...seen]).toEqual([
    'undefined: ',
    'rollback: The unfinished edit ID was rolled back.',
    'pending: The unfinished edit ID was completed.',
    'operation: ',
  ])
})

test.each<[string, (home: string) => unknown, object]>([
  [
    'someone replaced an old file',
    (home) => [fs.rmSync(fileIn(home, 'p/b/log')), fs.writeFileSync(fileIn(home, 'p/b/log'), 'his')],
    { 'p/b/log': 'his' },
  ],
  ['the host cut one that was to go', (home) => fs.truncateSync(fileIn(home, 'p/c/log'), 3), { 'p/c/log': 'old' }],
  ['a waiting file is gone', (home) => fs.rmSync(waitingIn(home)), {}],
  ['a waiting file is not what was written', (home) => fs.writeFileSync(waitingIn(home), 'new b?'), {}],
  [
    'the host appended to an old file',
    (home) => fs.appendFileSync(fileIn(home, 'p/b/log'), '+'),
    { 'p/b/log': 'old b+' },
  ],
  [
    'the host appended to one that was to go',
    (home) => fs.appendFileSync(fileIn(home, 'p/c/log'), '+'),
    { 'p/c/log': 'old c+' },
  ],
])('a pending operation is rolled back if %s', async (_when, meddle, theirs) => {
  const home = await halfWay()
  meddle(home)
  expect(await recoverIn(home)).toEqual([expect.stringMatching(/was rolled back\.$/)])
  expect([filesIn(home), keptIn(home)]).toEqual([{ ...OLD, ...theirs }, []])
})

test('what the host appended to a new file stays, whichever way the rest goes', async () => {
  const [forward, back] = [await halfWay(), await halfWay()]
  for (const home of [forward, back]) fs.appendFileSync(fileIn(home, 'p/a/log'), '+')
  fs.rmSync(waitingIn(back))
  await recoverIn(forward)
  expect(await recoverIn(back)).toEqual([expect.stringContaining('except where the host has written')])
  expect([forward, back].map(filesIn)).toEqual([NEW, OLD].map((files) => ({ ...files, 'p/a/log': 'new a!+' })))
  expect(unreportedIds(vaultOf(back))).toEqual([])
})

test('a new file that someone has replaced stays, and so does the only copy of the old one', async () => {
  const home = await halfWay()
  fs.writeFileSync(fileIn(home, 'p/a/log'), 'his')
  await recoverIn(home)
  expect(filesIn(home)).toEqual({ ...OLD, 'p/a/log': 'his' })
  expect(keptIn(home)).toEqual(expect.arrayContaining(['*/0-log', '*/operation.json']))
})

test('recovery waits for a host that has one of the sessions open', async () => {
  const home = await halfWay()
  const files = filesIn(home)
  await holdLock(fileIn(home, 'p/b/log'))
  await expect(recoverIn(home)).rejects.toMatchObject({ code: 'locked' })
  expect(filesIn(home)).toEqual(files)
})

test('a backup with no journal stays if it is the only copy, and so does a journal that was copied by link', async () => {
  const home = homeWith(OLD)
  const folder = path.join(vaultOf(home), 'operations', await commitTo(home, NEW))
  const elsewhere = scratch()
  for (const name of fs.readdirSync(folder)) fs.linkSync(path.join(folder, name), path.join(elsewhere, name))
  await recoverIn(home)
  expect(keptIn(home)).toEqual(['*', '*/0-log', '*/1-log', '*/operation.json'])
  for (const file of [path.join(folder, 'operation.json'), path.join(elsewhere, '0-log')]) fs.rmSync(file)
  await recoverIn(home)
  expect([keptIn(home), needsRecovery(vaultOf(home))]).toEqual([['*', '*/0-log', '*/1-log'], false])
})

test('a receipt outlives a crash, and one that is damaged counts as none', async () => {
  const vault = vaultOf((await crashes()).at(-1) as string)
  const [id = ''] = unreportedIds(vault)
  expect(readReceipt(vault, id)).toEqual({ request: 'asked', report: { said: 1 } })
  for (const text of ['{"req', '{"request":1,"report":{}}', '{"request":"asked"}']) {
    fs.writeFileSync(receiptFile(vault, id), text)
    expect(readReceipt(vault, id)).toBeUndefined()
  }
})
