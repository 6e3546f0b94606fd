// A native library, a thread and an ES module can only be loaded from a file. So the executable carries the whole
// package, and runs it from a folder that it compares with what it carries, byte for byte, on every start.
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { failure, orNothing } from '../../src/errors.ts'
import { privateFolder } from './places.ts'

export interface PackedFile {
  /** Relative to the package, with forward slashes. */
  name: string
  bytes: Uint8Array
  isProgram: boolean
}

export interface Payload {
  /** A hash of the files, so that two builds never share a folder. */
  id: string
  files: PackedFile[]
}

/** Another build may be running at this moment, so its folder goes only after this long without a start. */
const UNUSED_MS = 24 * 60 * 60 * 1000
const OUR_ENTRY = /^(build|draft)-[\da-f-]+$/

function holds(file: string, { bytes }: PackedFile): boolean {
  return orNothing(() => fs.lstatSync(file).size === bytes.length && fs.readFileSync(file).equals(bytes)) === true
}

/** A file that was added could be loaded in the place of one of ours, and a link could lead anywhere. */
function removeStrangers(folder: string, names: readonly string[]): void {
  const files = new Set(names.map((name) => path.join(folder, name)))
  const folders = new Set([folder])
  for (const file of files)
    for (let dir = path.dirname(file); !folders.has(dir); dir = path.dirname(dir)) folders.add(dir)
  const visit = (place: string, kind: fs.Dirent | fs.Stats | undefined): void => {
    if (kind?.isDirectory() && folders.has(place))
      for (const entry of fs.readdirSync(place, { withFileTypes: true })) visit(path.join(place, entry.name), entry)
    else if (kind && !(kind.isFile() && files.has(place))) fs.rmSync(place, { recursive: true, force: true })
  }
  visit(folder, fs.lstatSync(folder, { throwIfNoEntry: false }))
}

/** The file appears whole or not at all. Two runs at once write the same bytes, so neither waits for the other. */
function put(root: string, file: string, packed: PackedFile): void {
  const draft = path.join(root, `draft-${randomUUID()}`)
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 })
    fs.writeFileSync(draft, packed.bytes, { mode: packed.isProgram ? 0o700 : 0o600 })
    fs.renameSync(draft, file)
  } catch (error) {
    fs.rmSync(draft, { force: true })
    // Windows does not replace a file that the other run has already written and opened.
    if (!holds(file, packed)) throw error
  }
}

/** Taking the last free bytes would leave none for the repair. */
function refuseIfFull(root: string, files: readonly PackedFile[]): void {
  const { bavail, bsize } = fs.statfsSync(root)
  const blocks = files.reduce((sum, { bytes }) => sum + Math.ceil(bytes.length / bsize), 0)
  if (blocks > bavail) throw failure('write-failed', { en: 'the disk is full', zh: '磁盘已满' })
}

function removeUnused(root: string): void {
  for (const entry of fs.readdirSync(root).filter((name) => OUR_ENTRY.test(name))) {
    const place = path.join(root, entry)
    // What cannot be removed now is tried again on the next start.
    orNothing(() => Date.now() - fs.lstatSync(place).mtimeMs > UNUSED_MS && fs.rmSync(place, { recursive: true }))
  }
}

/** Returns a folder in `place` that holds exactly the payload. If one is there already, a read-only disk will do. */
export function unpack(place: string, { id, files }: Payload): string {
  const root = privateFolder(place)
  const folder = path.join(root, `build-${id}`)
  orNothing(() => fs.lutimesSync(folder, new Date(), new Date()))
  removeUnused(root)
  const names = files.map(({ name }) => name)
  removeStrangers(folder, names)
  const wanting = files.filter((packed) => !holds(path.join(folder, packed.name), packed))
  if (wanting.length > 0) refuseIfFull(root, wanting)
  for (const packed of wanting) put(root, path.join(folder, packed.name), packed)
  return folder
}
