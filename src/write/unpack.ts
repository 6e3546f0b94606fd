// Unpacks what is needed of an archive into the scratch space. It makes only plain files and folders, so no path can lead out.

import fs from 'node:fs'
import path from 'node:path'
import type { ArchiveReader, Member, Sink } from '../archive/member.ts'
import { isWanted, leavesItsFolder, mayHoldSessions, partsOf, vouchesForItself } from '../archive/wanted.ts'
import { errno, failure, type SurgeonError } from '../errors.ts'
import type { Unseen } from '../inventory/unseen.ts'
import { LIMITS, mebibytes } from '../limits.ts'
import type { Pace } from '../pace.ts'
import type { Text } from '../text/text.ts'
import { grouped } from '../text/words.ts'
import { discard } from './commit/disk.ts'
import type { ScratchSpace } from './stage.ts'

export interface Unpacked {
  folder: string
  /** What the archive holds and could not give. */
  unread: Unseen[]
}

/** A name that this system cannot have, or that is a file in one member and a folder in another. */
const BAD_NAME = new Set(['ENAMETOOLONG', 'EEXIST', 'ENOTDIR', 'EISDIR', 'EINVAL', 'EILSEQ'])

class Unpacker {
  readonly unread: Unseen[] = []
  private readonly files = new Set<string>()
  private readonly descriptors = new Set<number>()
  private readonly mostBytes: number
  private members = 0
  private bytes = 0

  constructor(
    private readonly archive: string,
    private readonly folder: string,
  ) {
    const { archiveBytes, archiveFloor, archiveRatio } = LIMITS
    this.mostBytes = Math.min(archiveBytes, archiveFloor + archiveRatio * fs.statSync(archive).size)
  }

  receive({ name, kind, size = 0, target = '' }: Member): Sink | undefined {
    if (++this.members > LIMITS.archiveMembers) {
      const most = grouped(LIMITS.archiveMembers)
      throw this.tooLarge({ en: `has more than ${most} members`, zh: `的成员超过 ${most} 个` })
    }
    const parts = partsOf(name)
    const inside = parts.join('/')
    if (kind === 'folder' || !(kind === 'other' ? mayHoldSessions : isWanted)(inside)) return undefined
    if (leavesItsFolder(parts) || parts.length > LIMITS.archiveDepth) return this.miss(inside, 'bad-name')
    const original = kind === 'hard-link' ? partsOf(target).join('/') : undefined
    if (kind === 'other' || (original !== undefined && !this.files.has(original)))
      return this.miss(inside, 'not-a-file')
    try {
      fs.mkdirSync(path.dirname(this.placeOf(inside)), { recursive: true, mode: 0o700 })
      return original === undefined ? this.sinkFor(inside, size) : this.copy(original, inside)
    } catch (error) {
      if (BAD_NAME.has(errno(error) ?? '')) return this.miss(inside, 'bad-name')
      throw error
    }
  }

  /** For a checksum that covers the whole archive, and fails. */
  distrustAll(): void {
    for (const inside of this.files) if (!vouchesForItself(inside)) this.distrust(inside)
  }

  close(): void {
    for (const fd of this.descriptors) fs.closeSync(fd)
  }

  miss(inside: string, reason: Unseen['reason']): undefined {
    this.unread.push({ path: inside ? this.archive + path.sep + inside : this.archive, reason })
    return undefined
  }

  private placeOf(inside: string): string {
    return path.join(this.folder, process.platform === 'win32' ? inside.replace(/[<>:"|?*]/g, '_') : inside)
  }

  private sinkFor(inside: string, size: number): Sink {
    this.requireRoom(size)
    const fd = fs.openSync(this.placeOf(inside), 'w', 0o600)
    this.descriptors.add(fd)
    this.files.add(inside)
    return {
      write: (bytes) => {
        this.requireRoom(bytes.length)
        this.bytes += bytes.length
        fs.writeFileSync(fd, bytes)
      },
      end: (ending) => {
        if (this.descriptors.delete(fd)) fs.closeSync(fd)
        if (ending === 'corrupt' && !vouchesForItself(inside)) this.distrust(inside)
        else if (ending !== 'whole') this.miss(inside, 'partly-read')
      },
    }
  }

  /** The host links an attached file to its object, and `tar` stores the bytes of the two only once. */
  private copy(original: string, inside: string): undefined {
    const { size } = fs.statSync(this.placeOf(original))
    this.requireRoom(size)
    this.bytes += size
    fs.copyFileSync(this.placeOf(original), this.placeOf(inside))
    this.files.add(inside)
    return undefined
  }

  private distrust(inside: string): void {
    discard(this.placeOf(inside))
    this.files.delete(inside)
    this.miss(inside, 'bad-checksum')
  }

  private requireRoom(bytes: number): void {
    if (this.bytes + bytes <= this.mostBytes) return
    const most = mebibytes(this.mostBytes).replace(/\.\d+/, '')
    throw this.tooLarge({ en: `would unpack to more than ${most}`, zh: `解压后将超过 ${most}` })
  }

  private tooLarge({ en, zh }: Text): SurgeonError {
    return failure('limit', {
      en: `${this.archive} ${en}, which is past the limit for an archive. If you trust it, unpack it and name the folder.`,
      zh: `${this.archive} ${zh}，超出了压缩包的限制。如果你信任它，请先解压，再指定解压出的文件夹。`,
    })
  }
}

export async function unpack(space: ScratchSpace, archive: string, read: ArchiveReader, pace: Pace): Promise<Unpacked> {
  // The archive may be a sessions root, and the folder above that counts as its home, so that must be ours too.
  const around = await space.scratchFile()
  const folder = path.join(around, 'unpacked')
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
  space.showAs?.(folder, archive)
  const unpacker = new Unpacker(archive, folder)
  try {
    const ending = await read(archive, (member) => unpacker.receive(member), pace)
    if (ending === 'corrupt') unpacker.distrustAll()
    if (ending !== 'whole') unpacker.miss('', 'damaged-archive')
  } finally {
    unpacker.close()
  }
  return { folder, unread: unpacker.unread }
}
