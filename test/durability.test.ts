// A kill leaves the page cache alone, so only the order of the syncs says what a loss of power would leave.
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { replacing, systemError, withoutLinks } from './support/disk-hooks.ts'
import { commitTo, fileIn, filesIn, homeWith } from './support/surgery.ts'
import { unsyncedAtEachStep } from './support/sync-model.ts'

const OLD = { 'p/a/log': 'old a', 'p/b/log': 'old b', 'p/b/notes': 'mine' }
const NEW = { 'p/a/log': 'new a', 'q/c/log': 'made', 'p/b/log': undefined }

describe.skipIf(process.platform === 'win32')('all that a step relies on is on the disk before it', () => {
  const STEPS = ['pending.json', 'p/a/log', 'q/c/log', 'p/b/log', 'operation.json', 'end'].map((step) => [step, []])

  test('in a commit', async () => {
    const home = homeWith(OLD)
    expect(await unsyncedAtEachStep(home, () => commitTo(home, NEW))).toEqual(STEPS)
  })

  test('in a commit whose backups are copies', async () => {
    const home = homeWith(OLD)
    expect(await unsyncedAtEachStep(home, () => withoutLinks(() => commitTo(home, NEW)))).toEqual(STEPS)
  })

  test('in a commit whose independent changes share a sync', async () => {
    const home = homeWith(OLD)
    const joining = (changes: any[]) => Object.assign(changes[1], { joins: true })
    const steps = await unsyncedAtEachStep(home, () => commitTo(home, NEW, joining))
    expect(steps).toEqual(STEPS.with(2, ['q/c/log', ['sessions/p/a']]))
  })

  test('in a rollback, whose journal goes last', async () => {
    const home = homeWith(OLD)
    const fail = (real: (file: string) => void, file: string) => {
      if (file === fileIn(home, 'p/b/log')) throw systemError('EIO', 'unlink')
      real(file)
    }
    const work = () => replacing('unlinkSync', fail, () => commitTo(home, NEW).catch(() => {}))
    const steps = ['pending.json', 'p/a/log', 'q/c/log', 'q/c/log', 'p/a/log', 'rollback.json', 'end']
    expect(await unsyncedAtEachStep(home, work)).toEqual(steps.map((step) => [step, []]))
    expect(filesIn(home)).toEqual(OLD)
  })
})

test('a sync that fails is a write that failed', async () => {
  for (let failing = 1; ; failing++) {
    const home = homeWith(OLD)
    fs.mkdirSync(path.join(home, 'surgeon'))
    let count = 0
    const fail = () => {
      if (++count === failing) throw systemError('EIO', 'fsync')
    }
    const failLater = (_real: unknown, _fd: number, done: (error: unknown) => void) =>
      setImmediate(done, ++count === failing ? systemError('EIO', 'fsync') : null)
    const outcome = () =>
      commitTo(home, NEW).then(
        () => undefined,
        (cause) => cause,
      )
    const error = await replacing('fsyncSync', fail, () => replacing('fsync', failLater, outcome))
    if (count < failing) return expect([error, failing > 10]).toEqual([undefined, true])
    expect([error?.code, filesIn(home)]).toEqual(['write-failed', OLD])
  }
})
