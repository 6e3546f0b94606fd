import fs from 'node:fs'
import type { Entry, ZipFile } from 'yauzl'
import { errno, failure } from '../errors.ts'
import type { Pace } from '../pace.ts'
import type { Ending, Member, Receiver, Sink } from './member.ts'
import { BadSector, piecesOf } from './pieces.ts'

const [STORED, DEFLATED] = [0, 8]
const [TYPE_BITS, REGULAR, DIRECTORY] = [0o170000, 0o100000, 0o040000]

function memberOf(entry: Entry): Member {
  // Most tools write UTF-8, whether or not they set the flag that says so.
  const name = String(entry.fileName)
  const type = (entry.externalFileAttributes >>> 16) & TYPE_BITS
  if (/[\\/]$/.test(name) || type === DIRECTORY) return { name, kind: 'folder' }
  return { name, kind: type === 0 || type === REGULAR ? 'file' : 'other', size: entry.uncompressedSize }
}

function requireReadable(file: string, entry: Entry): void {
  if (entry.isEncrypted())
    throw failure('unsupported', {
      en: `${file} is encrypted. Unpack it with its password, and name the folder.`,
      zh: `${file} 已加密。请用密码解压，再指定解压出的文件夹。`,
    })
  if (entry.compressionMethod !== STORED && entry.compressionMethod !== DEFLATED)
    throw failure('unsupported', {
      en: `${file} uses a compression other than deflate (method ${entry.compressionMethod}). Unpack it, and name the folder.`,
      zh: `${file} 使用的压缩方式不是 deflate（方法 ${entry.compressionMethod}）。请先解压，再指定解压出的文件夹。`,
    })
}

/** Ends with `undefined` where the bytes cannot be had. */
async function* bytesOf(zip: ZipFile, entry: Entry): AsyncIterable<Buffer | undefined> {
  try {
    yield* await zip.openReadStreamPromise(entry)
  } catch {
    yield undefined
  }
}

/** No checksum covers the index, but each member repeats its name. A member whose own header is gone fails when it is read. */
async function isMisnamed(zip: ZipFile, entry: Entry): Promise<boolean> {
  const own = await zip.readLocalFileHeaderPromise(entry).catch(() => undefined)
  const [listed, repeated] = [entry, own ?? entry].map(({ fileName }) => String(fileName).replaceAll('\\', '/'))
  return listed !== repeated
}

/** The members that the index lists, and `undefined` where the index cannot be read or believed. */
async function* entriesOf(file: string): AsyncIterable<{ zip: ZipFile; entry: Entry } | undefined> {
  const { default: yauzl } = await import('yauzl')
  let zip: ZipFile | undefined
  try {
    // The library would refuse the whole archive for one bad name.
    zip = await yauzl.openPromise(file, { decodeStrings: false, autoClose: false })
    for await (const entry of zip.eachEntry()) yield (await isMisnamed(zip, entry)) ? undefined : { zip, entry }
  } catch (error) {
    if (errno(error) === 'EACCES') throw error
    yield undefined
  } finally {
    zip?.close()
  }
}

/** The index is at the end, so a zip that is cut short has none. Each member has a header too, and this goes by those. */
async function readFromStart(file: string, receive: Receiver, pace: Pace): Promise<Ending> {
  const { Unzip, UnzipInflate } = await import('fflate')
  const open = new Set<Sink>()
  // The library catches what a handler throws, so the work is queued and done outside it.
  const steps: (() => void)[] = []
  const unzip = new Unzip((member) => {
    const { name, originalSize: size, compression } = member
    let sink: Sink | undefined
    steps.push(() => {
      sink = receive({ name, size, kind: /[\\/]$/.test(name) ? 'folder' : 'file' })
      if (sink) open.add(sink)
    })
    member.ondata = (error, bytes, isLast) =>
      steps.push(() => {
        if (!sink || !open.has(sink)) return
        if (!error) sink.write(bytes)
        if ((error || isLast) && open.delete(sink)) sink.end(error ? 'corrupt' : 'whole')
      })
    // A member that is not started is kept in memory.
    if (compression === STORED || compression === DEFLATED) member.start()
  })
  unzip.register(UnzipInflate)
  const { size } = fs.statSync(file)
  let read = 0
  try {
    for (const piece of piecesOf(file, (bytes) => (read = bytes))) {
      unzip.push(piece)
      for (const step of steps.splice(0)) step()
      if (pace.due()) await pace.breathe(read / size)
    }
  } catch (error) {
    if (error instanceof BadSector) return 'corrupt'
    throw error
  }
  for (const sink of open) sink.end('cut')
  return 'cut'
}

export async function readZip(file: string, receive: Receiver, pace: Pace): Promise<Ending> {
  const { default: crc32 } = await import('crc-32')
  const listed = new Set<string>()
  for await (const next of entriesOf(file)) {
    if (!next) return readFromStart(file, (member) => (listed.has(member.name) ? undefined : receive(member)), pace)
    const { zip, entry } = next
    const member = memberOf(entry)
    listed.add(member.name)
    const sink = receive(member)
    if (!sink) continue
    requireReadable(file, entry)
    let checksum: number | undefined = 0
    for await (const bytes of bytesOf(zip, entry)) {
      checksum = bytes && crc32.buf(bytes, checksum) >>> 0
      if (bytes) sink.write(bytes)
      if (pace.due()) await pace.breathe(zip.entriesRead / zip.entryCount)
    }
    sink.end(checksum === entry.crc32 ? 'whole' : 'corrupt')
  }
  return 'whole'
}
