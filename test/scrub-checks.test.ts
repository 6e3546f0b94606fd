// Each test fails if one of the checks that scrub makes on its own work is taken out.
import fs from 'node:fs'
import path from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { withBadSectors } from '../fixtures/builder/bad-sector.ts'
import { bytesOf, framesOf, plainOf, put, writeLog } from '../fixtures/builder/files.ts'
import { FrameSink } from '../src/frames/sink.ts'
import { scrub as scrubHome } from '../src/index.ts'
import { replacing } from './support/disk-hooks.ts'
import { scratch, snapshot } from './support/harness.ts'
import { leaky, STARS, scrub } from './support/scrub.ts'
import { holders, KEY } from './support/secrets.ts'

const reasons = ({ left }) => left.map(({ reason }) => reason)

test.each<[string, (line: string) => string[]]>([
  ['still holds the secret', (line) => [line.replaceAll(STARS, KEY)]],
  ['has lost a line', (line) => (line.includes(STARS) ? [] : [line])],
])('a new copy that %s does not replace the old one', async (_, spoil) => {
  const home = scratch()
  put(`${writeLog(home, leaky(4), framesOf(leaky(4))[0].bytes)}.bak`, bytesOf(leaky(4)))
  const before = snapshot(home)
  const { line } = FrameSink.prototype
  const spy = vi.spyOn(FrameSink.prototype, 'line').mockImplementation(function (this: FrameSink, content, ended) {
    for (const spoiled of spoil(content.toString())) line.call(this, spoiled, ended)
  })
  onTestFinished(() => spy.mockRestore())
  const report = await scrub(home)
  expect([report.exit, reasons(report), snapshot(home)]).toEqual([1, ['refused'], before])
})

test('a text file whose mask was not written is not called clean', async () => {
  const home = scratch()
  writeLog(home, leaky(4))
  const file = put(path.join(home, 'cache/notes.txt'), `key ${KEY}`)
  const losingMask = (real, ...args) => (args[1] === STARS ? 0 : real(...args))
  const report = await replacing('writeSync', losingMask, () => scrub(home))
  expect([report.exit, reasons(report), holders(KEY, home)]).toEqual([1, ['refused'], [file]])
})

test('a log that the host would refuse once masked stays as it is', async () => {
  const home = scratch()
  writeLog(home, leaky(2).compact())
  const before = snapshot(home)
  const report = await scrub(home, ['--host', 'v4'], 'shadowedTokenCount')
  expect([report.exit > 0, reasons(report), snapshot(home)]).toEqual([true, ['refused'], before])
})

test('a turn that is added while the question waits is not lost', async () => {
  const home = scratch()
  const log = writeLog(home, leaky(4))
  const longer = bytesOf(leaky(4).turn('More.', 'Yes.'))
  const confirm = async () => Boolean(put(log, longer))
  const report = await scrubHome(KEY, [], { home, confirm, env: { TMPDIR: scratch() } })
  expect([report.cleaned, reasons(report), fs.readFileSync(log).equals(longer)]).toEqual([[], ['refused'], true])
})

test("--wipe-unreadable never zeroes a session's own log", async () => {
  const home = scratch()
  const frames = framesOf(leaky(4).turn('More.', 'Yes.')).map(({ bytes }) => bytes)
  const torn = frames.at(-4) as Buffer
  torn.fill(7, 12, torn.length - 4)
  const log = writeLog(home, leaky(4), Buffer.concat(frames))
  const report = await scrub(home, ['--wipe-unreadable'])
  expect([reasons(report), fs.readFileSync(log).includes(torn)]).toEqual([['damaged-log'], true])
})

test.each(['cache/copy.jsonl', 'cache/notes.txt'])('%s is not replaced while it has a bad block', async (name) => {
  const home = scratch()
  fs.mkdirSync(path.join(home, 'sessions'))
  const file = put(path.join(home, name), plainOf(leaky(4)).toString().repeat(4))
  const before = snapshot(home)
  const report = await withBadSectors(file, [{ start: 12_288, end: 16_384 }], () => scrub(home))
  expect([report.exit, reasons(report), snapshot(home)]).toEqual([1, ['damaged-copy'], before])
})

test("a link in the temporary folder is not the host's, and is not followed", async () => {
  const [home, temporary, elsewhere] = [scratch(), scratch(), scratch()]
  writeLog(home, leaky(4))
  const file = put(path.join(elsewhere, 'mine.txt'), KEY)
  fs.symlinkSync(elsewhere, path.join(temporary, 'dsh-subprocess-Ab12Cd'), 'junction')
  expect([(await scrub(home, [], KEY, temporary)).exit, fs.readFileSync(file, 'utf8')]).toEqual([0, KEY])
})

test('the copies that a killed run has left are removed, though nothing else holds the secret', async () => {
  const home = scratch()
  fs.mkdirSync(path.join(home, 'sessions'))
  put(path.join(home, 'surgeon/work/0'), KEY)
  expect([(await scrub(home)).exit, holders(KEY, home)]).toEqual([0, []])
})
