// The last checks before a commit. No sound mend trips them, so these tests spoil what the engine stages.
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import { bytesOf, framesOf, put, readLog, writeLog } from '../fixtures/builder/files.ts'
import { type Log, richStory } from '../fixtures/builder/story.ts'
import { replacing } from './support/disk-hooks.ts'
import { dsh, scratch, snapshot } from './support/harness.ts'

/** Passes the bytes of each staged log through `spoil` as soon as they are all written. */
function spoiling<T>(home: string, spoil: (bytes: Buffer) => Buffer, work: () => Promise<T>): Promise<T> {
  const finish = (real: (fd: number, size: number) => void, fd: number, size: number) => {
    real(fd, size)
    const dir = path.join(home, 'surgeon/work')
    const file = fs
      .readdirSync(dir)
      .map((name) => path.join(dir, name))
      .find((name) => fs.statSync(name).ino === fs.fstatSync(fd).ino) as string
    fs.writeFileSync(file, spoil(fs.readFileSync(file)))
  }
  return replacing('ftruncateSync', finish, work)
}

const editing = (edit: (log: Log) => unknown) => (bytes: Buffer) => {
  const log = readLog(put(path.join(scratch(), 'log.zstd'), bytes))
  edit(log)
  return bytesOf(log)
}
const misnumbered = editing(({ events }) => events.splice(5, 1))
const badChecksum = (bytes: Buffer) => {
  const { bytes: copied } = framesOf(richStory(4))[1] as { bytes: Buffer }
  const at = bytes.indexOf(copied) + copied.length - 1
  return at < copied.length ? bytes : Buffer.from(bytes).fill((bytes[at] as number) ^ 1, at, at + 1)
}

test.each([
  ['lost an event', misnumbered],
  ['a copied frame that fails its checksum', badChecksum],
])('a repair whose result has %s is not made', async (_what, spoil) => {
  const home = scratch()
  writeLog(home, broken(richStory(4), 'unanswered-call'))
  const before = snapshot(home)
  const report = await spoiling(home, spoil, () => dsh(home, 'repair', 'rich'))
  expect(report).toMatchObject({
    exit: 1,
    operation: null,
    sessions: [{ status: 'failed', error: { code: 'damaged', message: expect.stringContaining('would add a fault') } }],
  })
  expect(snapshot(home)).toEqual(before)
})

test('a mend that makes no progress is given up, and the user is told', async () => {
  const home = scratch()
  const bytes = fs.readFileSync(writeLog(home, broken(richStory(4), 'unanswered-call')))
  expect(
    await spoiling(
      home,
      () => bytes,
      () => dsh(home, 'repair', 'rich'),
    ),
  ).toMatchObject({
    exit: 1,
    operation: null,
    sessions: [{ notes: [expect.stringContaining('cannot mend unanswered-call')] }],
  })
})

test('a salvage that leaves the same kind of damage behind is not made', async () => {
  const home = scratch()
  const withJunk = (bytes: Buffer) => Buffer.concat([bytes, Buffer.from('no frame starts like this')])
  writeLog(home, richStory(4), withJunk(bytesOf(richStory(4))))
  const before = snapshot(home)
  const { sessions } = await spoiling(home, withJunk, () => dsh(home, 'repair', 'rich'))
  expect([sessions[0].status, snapshot(home)]).toEqual(['failed', before])
})

test.each([
  ['set-preset', 'rich', 'read-only'],
  ['rewind', 'rich', '--to-turn', '1'],
  ['relocate', '/tmp', '/usr'],
])('%s does not publish a frame that was copied wrongly', async (...argv) => {
  const home = scratch()
  writeLog(home, richStory(4))
  const before = snapshot(home)
  const { exit } = await spoiling(home, badChecksum, () => dsh(home, ...argv))
  expect([exit > 0, snapshot(home)]).toEqual([true, before])
})
