import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { bytesOf, put, readLog, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { dsh, holdLock, scratch, snapshot } from './support/harness.ts'
import { STARS, scrub } from './support/scrub.ts'
import { holders, KEY } from './support/secrets.ts'

const CONTENT = `API_KEY=${KEY}\n密钥\n`
const MASKED = CONTENT.replace(KEY, STARS)
const sha256 = (content: string) => createHash('sha256').update(content).digest('hex')
const placeOf = (area: string, digest: string) => `attachments/v1/${area}/${digest.slice(0, 2)}/${digest}`
const reasons = ({ left }) => [...new Set(left.map(({ reason }) => reason))]

/** Stores a file as the host does: once under its hash, and again under its name. */
function attach(home: string, name = 'keys.env', content = CONTENT) {
  const digest = sha256(content)
  const object = put(path.join(home, placeOf('file-objects', digest)), content)
  const named = path.join(home, placeOf('files', digest), name)
  fs.mkdirSync(path.dirname(named), { recursive: true })
  fs.linkSync(object, named)
  fs.chmodSync(object, 0o400)
  return { named, attachment: { attachmentId: `sha256:${digest}`, name, bytes: Buffer.byteLength(content) } }
}

function using({ named, attachment }: ReturnType<typeof attach>, id = 'session-file') {
  const story = new Story(4, id).preset('workspace-write').turn('Read it.', `I have read ${named}.`)
  story.events.findLast(({ type }) => type === 'user/message').data.content.push({ type: 'file', attachment })
  return story
}

/** Reads the file that a log names, with the checks that the host makes. */
function attachedTo(home: string, log: string): string {
  const { content } = readLog(log).events.findLast(({ type }) => type === 'user/message').data
  const { attachmentId, name, bytes } = content.at(-1).attachment
  const digest = attachmentId.slice('sha256:'.length)
  const text = fs.readFileSync(path.join(home, placeOf('files', digest), name), 'utf8')
  expect([sha256(text), Buffer.byteLength(text)]).toEqual([digest, bytes])
  return text
}

test('an attached file is stored under its new hash, and every reference follows', async () => {
  const home = scratch()
  const file = attach(home)
  const logs = ['session-file', 'session-other', 'session-aside'].map((id) => writeLog(home, using(file, id)))
  const { operation } = await dsh(home, 'quarantine', 'aside')
  const plan = await scrub(home, ['--dry-run'])
  const { exit, left, cleaned, notes } = await scrub(home)
  expect([exit, left, cleaned, holders(KEY, home)]).toEqual([0, [], plan.cleaned, []])
  expect(notes.join()).toContain('new hash')
  const stored = [placeOf('file-objects', sha256(MASKED)), `${placeOf('files', sha256(MASKED))}/keys.env`]
  expect(Object.keys(snapshot(home)).filter((name) => name.startsWith('attachments'))).toEqual(
    stored.map(path.normalize),
  )
  expect(fs.statSync(path.join(home, stored[1])).mode & 0o200).toBe(0)
  expect((await dsh(home, 'undo', operation)).exit).toBe(0)
  for (const log of logs) {
    expect(attachedTo(home, log)).toBe(MASKED)
    expect(JSON.stringify(readLog(log).events)).not.toContain(sha256(CONTENT))
  }
  expect(JSON.stringify(readLog(logs[0]).events)).toContain(
    JSON.stringify(`I have read ${path.join(home, stored[1])}.`),
  )
  expect([(await dsh(home, 'doctor')).exit, (await scrub(home)).operation]).toEqual([0, null])
})

test.each([false, true])('an import can be undone and redone around it (undone first: %s)', async (isUndoneFirst) => {
  const [home, source] = [scratch(), scratch()]
  writeLog(home, new Story(4, 'session-here').preset('workspace-write').turn('Hi.', 'Hello.'))
  const log = path.join(home, path.relative(source, writeLog(source, using(attach(source)))))
  const { operation } = await dsh(home, 'import', source)
  const early = isUndoneFirst ? await dsh(home, 'undo', operation) : undefined
  expect((await scrub(home)).exit).toBe(0)
  const undo = early ?? (await dsh(home, 'undo', operation))
  expect([undo.exit, (await dsh(home, 'undo', undo.operation)).exit]).toEqual([0, 0])
  expect([attachedTo(home, log), holders(KEY, home)]).toEqual([MASKED, []])
})

test.skipIf(process.platform === 'win32')('while a host has one of its sessions open, the old file stays', async () => {
  const home = scratch()
  const file = attach(home)
  const [held, free] = ['session-held', 'session-free'].map((id) => writeLog(home, using(file, id)))
  const release = await holdLock(held)
  const first = await scrub(home)
  release()
  expect([first.exit, reasons(first), attachedTo(home, held), attachedTo(home, free)]).toEqual([
    3,
    ['refused'],
    CONTENT,
    MASKED,
  ])
  expect(first.left.map((one) => path.join(home, one.path))).toContain(file.named)
  expect([(await scrub(home)).exit, attachedTo(home, held), holders(KEY, home)]).toEqual([0, MASKED, []])
})

test('if a log that names it cannot be rewritten, the old file stays', async () => {
  const home = scratch()
  const file = attach(home)
  const log = writeLog(home, using(file))
  fs.copyFileSync(log, `${log}.${KEY}.bak`)
  const report = await scrub(home)
  expect([report.exit, reasons(report)]).toEqual([1, ['vital', 'attachment-in-use']])
  expect(fs.readFileSync(file.named, 'utf8')).toBe(CONTENT)
})

test.each<[string, string[], (home: string, file: ReturnType<typeof attach>) => unknown]>([
  ['a session that was not named', ['session-file'], (home, file) => writeLog(home, using(file, 'session-other'))],
  [
    'a folder of old sessions',
    [],
    (home, file) => put(path.join(home, 'sessions.bak/a/b/session.v4.jsonl.zstd'), bytesOf(using(file))),
  ],
  ['an archive of sessions', [], (home) => put(path.join(home, 'sessions.zip'), 'x')],
])('it is left as it is when %s may use it', async (_, argv, addUser) => {
  const home = scratch()
  const file = attach(home)
  writeLog(home, using(file))
  addUser(home, file)
  const before = snapshot(home)
  const report = await scrub(home, argv)
  expect([report.exit, reasons(report), snapshot(home)]).toEqual([1, ['attachment-in-use'], before])
})

test('an image, a damaged file and a file with the secret in its name are listed, and stay usable', async () => {
  const home = scratch()
  put(path.join(home, placeOf('objects', sha256(KEY))), KEY)
  put(path.join(home, placeOf('file-objects', sha256('other bytes'))), KEY)
  const log = writeLog(home, using(attach(home, `${KEY}.txt`)))
  const report = await scrub(home)
  expect([report.exit, reasons(report).sort(), attachedTo(home, log)]).toEqual([
    1,
    ['binary', 'damaged-attachment', 'vital'],
    CONTENT,
  ])
})
