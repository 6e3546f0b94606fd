import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { put } from '../fixtures/builder/files.ts'
import { currentRevision } from '../src/home/file-state.ts'
import { listing } from '../src/home/stores.ts'
import { secure } from '../src/write/commit/commit.ts'
import { stageStores } from '../src/write/stage-stores.ts'
import { Vault } from '../src/write/vault.ts'
import { holdLock } from './support/hold-lock.ts'
import { fileIn, homeWith, namesIn, withVault } from './support/surgery.ts'

const locked = (words: string) => ({ code: 'locked', message: expect.stringContaining(words) })
const oneSession = () => {
  const home = homeWith({ 'p/a/log': 'old' })
  return { home, dir: fileIn(home, 'p/a'), log: fileIn(home, 'p/a/log') }
}

test('one run excludes another until it closes, and clears what a dead one staged', async () => {
  const { home } = oneSession()
  put(path.join(home, 'surgeon/work/0'), 'stale')
  await withVault(home, async (vault) => {
    const first = await vault.scratchFile()
    expect([fs.existsSync(first), fs.statSync(path.dirname(first)).mode & 0o777]).toEqual([false, 0o700])
    fs.writeFileSync(first, 'staged')
    await expect(withVault(home, (other) => other.open())).rejects.toMatchObject(locked('Another dsh-surgeon'))
    expect([path.basename(await vault.scratchFile()), fs.existsSync(first)]).toEqual(['1', true])
  })
  await withVault(home, (vault) => vault.open())
  expect(namesIn(path.join(home, 'surgeon'))).toEqual(['surgeon.lock'])
})

test('a session stays locked until the end, and a probe holds nothing', async () => {
  const { home, dir, log } = oneSession()
  const other = () => withVault(home, (vault) => vault.probeSession(dir))
  await withVault(home, async (vault) => {
    await vault.lockSession(dir)
    await vault.lockSession(dir)
    await vault.probeSession(dir)
    await expect(other()).rejects.toMatchObject(locked('A host has a open'))
  })
  await withVault(home, async (vault) => {
    await vault.probeSession(dir)
    await holdLock(log)
    await expect(secure(vault, [{ path: log, lock: dir, expected: currentRevision(log) }])).rejects.toMatchObject({
      code: 'locked',
    })
  })
})

test('a file is confirmed even if it is only read', async () => {
  const { home, log } = oneSession()
  const read = { path: log, expected: currentRevision(log) }
  fs.appendFileSync(log, '+')
  await expect(withVault(home, (vault) => secure(vault, [read]))).rejects.toMatchObject({ code: 'changed' })
})

test('neither a dry run nor the folder of a stray log gets a file', async () => {
  const { home, dir } = oneSession()
  const names = namesIn(home)
  const work = await withVault(home, (vault) => vault.lockSession(dir).then(() => vault.open()), true)
  const stray = new Vault({ dir: undefined, base: dir, root: dir, vault: `${dir}/log.surgeon` }, false)
  await stray.lockSession(dir)
  stray.close()
  expect([namesIn(home), fs.existsSync(work)]).toEqual([names, false])
})

test('a store is staged from what it holds now, and only if that changes', async () => {
  const { home } = oneSession()
  const file = path.join(home, 'storages/workspace.json')
  const edits = [listing('list', 'w', 'a'), { ...listing('list', 'w', 'b'), file: 'storages/absent.json' }]
  const holding = (...sessionIds: string[]) => ({ tables: { workspaces: { w: { sessionIds } } } })
  await withVault(home, async (vault) => {
    put(file, holding('c'))
    const [change, ...others] = (await stageStores(vault, edits)) as any[]
    expect([change, others]).toMatchObject([
      { path: file, expected: currentRevision(file), storeEdits: [edits[0]] },
      [],
    ])
    expect(fs.readFileSync(change.staged, 'utf8')).toBe(`${JSON.stringify(holding('a', 'c'), undefined, 2)}\n`)
    put(file, holding('a'))
    expect(await stageStores(vault, edits)).toEqual([])
    put(file, '[]')
    await expect(stageStores(vault, edits)).rejects.toMatchObject({ code: 'damaged' })
  })
})
