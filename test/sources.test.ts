import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { gzipSync, zipSync } from 'fflate'
import { Header } from 'tar/header'
import { expect, test } from 'vitest'
import { team } from '../fixtures/builder/cases.ts'
import { bytesOf, logPath, plainOf, put, writeLog } from '../fixtures/builder/files.ts'
import { BASE, writeProfile } from '../fixtures/builder/home-cases.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { Story } from '../fixtures/builder/story.ts'
import { isWanted } from '../src/archive/wanted.ts'
import { codesOf, dsh, scratch, snapshot } from './support/harness.ts'

type Files = Record<string, Uint8Array>

const ALL = ['member-reviewer', 'session-chat', 'session-lead']
const chat = (id = 'session-chat') => new Story(4, id).preset('workspace-write').turn('Paint it.', 'Yes.')
const idsOf = (report: any) => report.imported?.map(({ id }) => id).sort() ?? report.error
const reasonsOf = (report: any) => report.skipped.map(({ reason }) => reason)
const saved = (name: string, bytes: Uint8Array) => put(path.join(scratch(), name), Buffer.from(bytes))
const inRoot = (id: string, name = 'session.v4.jsonl.zstd') => `sessions/--tmp--/${id}/${name}`

function withImage() {
  const story = chat()
  story.events.findLast(({ type }) => type === 'user/message').data.content.push(IMAGE)
  return story
}

function sourceHome(home = scratch()) {
  team(home, 4)
  writeLog(home, withImage())
  writeImage(home)
  put(path.join(home, '.credentials.yaml'), 'key: secret')
  return home
}

function filesOf(dir: string, rename = (name: string) => name): Files {
  return Object.fromEntries(
    Object.keys(snapshot(dir)).map((name) => [rename(name), fs.readFileSync(path.join(dir, name))]),
  )
}

function tarOf(files: Files, headers: object[] = []): Buffer {
  const block = (fields: object) => {
    const bytes = Buffer.alloc(512)
    new Header({ mode: 0o600, size: 0, type: 'File', ...fields }).encode(bytes)
    return bytes
  }
  const members = Object.entries(files).flatMap(([name, bytes]) => [
    block({ path: name, size: bytes.length }),
    bytes,
    Buffer.alloc(-bytes.length & 511),
  ])
  return Buffer.concat([...members, ...headers.map(block), Buffer.alloc(1024)])
}

/** One zstd frame of raw blocks. */
function zstdOf(bytes: Buffer): Buffer {
  const block = Buffer.alloc(3)
  block.writeUIntLE(bytes.length * 8 + 1, 0, 3)
  return Buffer.concat([Buffer.from('28b52ffd0058', 'hex'), block, bytes])
}

async function bring(copy: string, ...argv: string[]) {
  const here = scratch()
  const report = await dsh(here, 'import', copy, ...argv, '--host', 'v4')
  expect(JSON.stringify(report)).not.toContain('unpacked')
  return Object.assign(report, { here })
}

const litter = {
  '__MACOSX/x/sessions/--tmp--/a/._session.jsonl.zstd': Buffer.from('x'),
  'x/sessions/--tmp--/._a.jsonl': Buffer.from('x'),
}
const WHOLE: Record<string, (home: string) => string> = {
  'a folder around a home': (home) => path.dirname(path.dirname(home)),
  'a sessions root': (home) => path.join(home, 'sessions'),
  'a project folder': (home) => path.join(home, 'sessions/--tmp--'),
  'a zip': (home) => saved('a.zip', zipSync(filesOf(home))),
  'a zip from macOS': (home) => saved('a.zip', zipSync({ ...filesOf(home, (name) => `x/${name}`), ...litter })),
  'a zip from Windows': (home) =>
    saved('a.zip', zipSync(filesOf(home, (name) => `C:/me/.dsh/${name}`.replaceAll('/', '\\')))),
  'a tar': (home) => saved('a.tar', tarOf(filesOf(home, (name) => `./${name}`))),
  'a tar.gz under any name': (home) => saved('download', gzipSync(tarOf(filesOf(home)))),
  'a tar.zst': (home) => saved('a.tar.zst', zstdOf(tarOf(filesOf(home)))),
}

test.each(Object.keys(WHOLE))('%s gives every session, with its image', async (name) => {
  const report = await bring(WHOLE[name]?.(sourceHome(path.join(scratch(), 'me/.dsh'))) as string)
  expect([idsOf(report), report.exit]).toEqual([ALL, 0])
  expect(fs.readFileSync(logPath(report.here, chat().header))).toEqual(bytesOf(withImage()))
  expect(codesOf(await dsh(report.here, 'doctor'))).toEqual([])
})

test('an archive of a root, a project folder, a session folder or a renamed log will do', async () => {
  const log = bytesOf(chat())
  for (const name of [
    '--tmp--/session-chat/session.v4.jsonl.zstd',
    'session-chat/session.v4.jsonl.zstd',
    'session.v4.jsonl.zstd',
    'my chat.jsonl.zstd',
  ]) {
    const report = await bring(saved('a.zip', zipSync({ [name]: log })))
    expect([idsOf(report), report.exit], name).toEqual([['session-chat'], 0])
  }
})

test("the host's export comes with its children and its image, also once it is unpacked", async () => {
  const { attachmentId } = IMAGE.attachment
  const child = new Story(4, 'child:1', { parentSession: 'session-chat', origin: 'subagent', delegationDepth: 1 })
  const files = {
    'session.v4.jsonl': Buffer.from(plainOf(withImage())),
    'subagents/child_1/session.v4.jsonl': Buffer.from(plainOf(child.turn('Look.', 'Seen.'))),
    [`media/${attachmentId}.gif`]: fs.readFileSync(writeImage(scratch())),
  }
  const folder = scratch()
  for (const [name, bytes] of Object.entries(files)) put(path.join(folder, name.replace(':', '_')), bytes)
  for (const copy of [saved('dsh-session.zip', zipSync(files)), folder]) {
    const report = await bring(copy, 'chat')
    expect([idsOf(report), report.exit]).toEqual([['child:1', 'session-chat'], 0])
    expect(Object.keys(snapshot(report.here)).join()).toContain(attachmentId.slice(7))
  }
})

test('of several homes in a folder, the longest copy comes, and every attachment', async () => {
  const folder = scratch()
  sourceHome(path.join(folder, 'monday'))
  writeLog(path.join(folder, 'tuesday'), withImage().turn('More.', 'Done.'))
  fs.mkdirSync(path.join(folder, 'tuesday/attachments'))
  const report = await bring(folder)
  expect([idsOf(report), report.exit]).toEqual([ALL, 0])
  expect((await dsh(report.here, 'recall', 'session-chat')).rounds).toHaveLength(2)
  expect(codesOf(await dsh(report.here, 'doctor'))).toEqual([])
})

test('sessions are named as anywhere else, and bring their children', async () => {
  const home = sourceHome()
  const zip = saved('a.zip', zipSync(filesOf(home)))
  expect(idsOf(await bring(zip, 'lead'))).toEqual(['member-reviewer', 'session-lead'])
  expect(idsOf(await bring(zip, 'paint IT'))).toEqual(['session-chat'])
  expect(idsOf(await bring(home, logPath(home, chat().header)))).toEqual(['session-chat'])
  expect((await bring(zip, 'session-')).error.code).toBe('ambiguous')
  expect((await bring(zip, 'nothing')).error).toMatchObject({
    code: 'not-found',
    message: expect.stringContaining(zip),
  })
})

test("a source's own folders are read when its profile names another machine's root, or this home's", async () => {
  for (const isOurs of [false, true]) {
    const [there, here] = [sourceHome(), scratch()]
    writeLog(here, chat('session-mine'))
    const root = isOurs ? path.join(here, 'sessions') : '/Users/someone/.dsh/sessions'
    writeProfile(there, 'web', [BASE], JSON.stringify([{ id: 'session-persistence-jsonl', config: { root } }]))
    expect(idsOf(await dsh(here, 'import', path.dirname(logPath(there, chat().header))))).toEqual(['session-chat'])
    expect(idsOf(await dsh(here, 'import', there))).toEqual(ALL)
  }
})

test.each([
  ['/Users/someone/.dsh/sessions', []],
  ['/mnt/not-mounted/sessions', ['absent-root']],
])('an absent root is skipped only if it lay outside the copied home: %s', async (root, reasons) => {
  const there = sourceHome()
  writeProfile(there, 'web', [BASE], JSON.stringify([{ id: 'session-persistence-jsonl', config: { root } }]))
  const report = await bring(there)
  expect([idsOf(report), reasonsOf(report), report.exit]).toEqual([ALL, reasons, reasons.length])
})

test('no path leaves the archive, and links are named and not followed', async () => {
  const outside = scratch()
  const escaping = { [`${'../'.repeat(8)}${outside}/a.jsonl`]: Buffer.from('x') }
  const log = { [inRoot('session-chat')]: bytesOf(chat()) }
  const zip = await bring(saved('a.zip', zipSync({ ...escaping, ...log })))
  expect([idsOf(zip), reasonsOf(zip), zip.exit]).toEqual([['session-chat'], ['bad-name'], 1])
  const file = saved(
    'a.tar',
    tarOf({ ...escaping, ...log }, [
      { path: 'sessions/--out--', type: 'SymbolicLink', linkpath: outside },
      { path: 'sessions/--out--/b.txt' },
      { path: inRoot('session-b'), type: 'Link', linkpath: writeLog(scratch(), chat('session-b')) },
      { path: inRoot('session-c'), type: 'FIFO' },
    ]),
  )
  const tar = await bring(file)
  expect([idsOf(tar), reasonsOf(tar)]).toEqual([
    ['session-chat'],
    ['bad-name', 'not-a-file', 'not-a-file', 'not-a-file'],
  ])
  expect([tar.skipped[1].path, fs.readdirSync(outside)]).toEqual([`${file}/sessions/--out--`, []])
})

test('a hard link to an unpacked file has its bytes', async () => {
  const files = { 'old.jsonl.zstd': bytesOf(chat()) }
  const report = await bring(
    saved('a.tar', tarOf(files, [{ path: inRoot('session-chat'), type: 'Link', linkpath: 'old.jsonl.zstd' }])),
  )
  expect([idsOf(report), report.exit]).toEqual([['session-chat'], 0])
})

test('credentials, settings and our own backups are not unpacked', () => {
  const names = [
    '.credentials.yaml',
    '.env',
    'profiles/web/cordis.patch.yml',
    'storages/account.json',
    'surgeon/operations/1/0-session.jsonl',
  ]
  expect(names.flatMap((name) => [name, `.dsh/${name}`]).filter(isWanted)).toEqual([])
})

test.each([
  ['a.zip', (files: Files) => zipSync(files)],
  ['a.tar', tarOf],
  ['a.tgz', (files: Files) => gzipSync(tarOf(files))],
  ['a.tar.zst', (files: Files) => zstdOf(tarOf(files))],
])('%s that is cut short gives what is readable, and says so', async (name, pack) => {
  const bytes = pack({
    [inRoot('session-chat')]: bytesOf(chat()),
    padding: randomBytes(40_000),
    [inRoot('session-b')]: bytesOf(chat('session-b')),
  })
  const file = saved(name, bytes.subarray(0, 30_000))
  const report = await bring(file)
  expect([idsOf(report), report.exit]).toEqual([['session-chat'], 1])
  expect(report.skipped).toMatchObject([{ path: file, reason: 'damaged-archive' }])
  expect((await bring(saved(name, bytes.subarray(0, 20)))).error.code).toBe('unreadable')
})

test('a plain log whose checksum fails is left out, since its words may be wrong', async () => {
  const files = {
    [inRoot('session-b')]: bytesOf(chat('session-b')),
    'a/session.v4.jsonl': Buffer.from(plainOf(chat())),
  }
  for (const [name, packed] of [
    ['a.zip', zipSync(files, { level: 0 })],
    ['a.tgz', gzipSync(tarOf({ ...files, padding: Buffer.alloc(200_000) }), { level: 0 })],
  ] as const) {
    const bytes = Buffer.from(packed)
    bytes.write('T', bytes.lastIndexOf('Paint it'))
    const report = await bring(saved(name, bytes))
    expect([idsOf(report), reasonsOf(report)[0]], name).toEqual([['session-b'], 'bad-checksum'])
  }
})

test('a spoilt name in the index of a zip, and a zeroed member of a tar, do not pass in silence', async () => {
  const files = { [inRoot('session-b')]: bytesOf(chat('session-b')), [inRoot('session-chat')]: bytesOf(chat()) }
  const zip = Buffer.from(zipSync(files))
  zip.write('X', zip.lastIndexOf('jsonl'))
  const tar = tarOf(files)
  tar.fill(0, 0, tar.indexOf(inRoot('session-chat')))
  const reports = [await bring(saved('a.zip', zip)), await bring(saved('a.tar', tar))]
  expect(reports.map(idsOf)).toEqual([['session-b', 'session-chat'], ['session-chat']])
  expect(reports.map(reasonsOf)).toEqual([['damaged-archive'], ['damaged-archive']])
})

test('an encrypted, an unknown and an oversized archive are refused with the cause', async () => {
  const zip = Buffer.from(zipSync({ [inRoot('session-chat')]: bytesOf(chat()) }))
  zip[zip.lastIndexOf('PK\x01\x02') + 8] |= 1
  expect((await bring(saved('a.zip', zip))).error.message).toContain('is encrypted')
  expect((await bring(saved('a.7z', Buffer.from('377abcaf271c', 'hex')))).error.message).toContain('packed with 7z')
  expect((await bring(saved('a.tar', tarOf({}, [{ path: inRoot('a'), size: 2 ** 32 }])))).error.code).toBe('limit')
})

test('a note about a file in an archive names the archive and the path inside it', async () => {
  const other = inRoot('session-chat', 'session.v4 (conflicted copy).jsonl.zstd')
  const file = saved(
    'a.zip',
    zipSync({ [inRoot('session-chat')]: bytesOf(chat()), [other]: bytesOf(chat().turn('Else.', 'No.')) }),
  )
  expect((await bring(file)).skipped).toMatchObject([{ path: `${file}/${other}`, reason: 'other-copy' }])
})
