import fs from 'node:fs'
import { failure } from '../errors.ts'
import { ByteSource } from '../frames/source.ts'
import type { ArchiveReader } from './member.ts'
import { TAR_BLOCK, tarReader } from './tar.ts'
import { readZip } from './zip.ts'

const TAR_MAGIC_AT = 257
/** POSIX's and GNU's. */
const TAR_MAGICS = ['ustar\x0000', 'ustar  \0']
/** By their first bytes, in hex. */
const NOT_READ = { '7z': '377abcaf271c', rar: '526172211a07', xz: 'fd377a585a00', bzip2: '425a68' }

function headOf(file: string): Buffer {
  const source = ByteSource.open(file)
  try {
    return Buffer.from(source.slice(0, Math.min(source.size, TAR_BLOCK)))
  } finally {
    source.close()
  }
}

/** The reader for `file`, if it is an archive. Its first bytes decide, and its name where those are damaged. */
export function archiveReaderFor(file: string): ArchiveReader | undefined {
  if (!fs.statSync(file).isFile()) return undefined
  const head = headOf(file)
  const startsWith = (hex: string): boolean => head.toString('hex').startsWith(hex)
  if (TAR_MAGICS.includes(head.toString('latin1', TAR_MAGIC_AT, TAR_MAGIC_AT + 8))) return tarReader('plain')
  if (startsWith('504b')) return readZip
  if (startsWith('1f8b') && !/\.jsonl(\.zstd?)?(\.gz)?$/.test(file)) return tarReader('gzip')
  const [other] = Object.entries(NOT_READ).find(([, hex]) => startsWith(hex)) ?? []
  if (other)
    throw failure('unsupported', {
      en: `${file} is packed with ${other}, and only zip, tar, tar.gz and tar.zst are read. Unpack it, and name the folder.`,
      zh: `${file} 是 ${other} 格式，而本工具只能读取 zip、tar、tar.gz 和 tar.zst。请先解压，再指定解压出的文件夹。`,
    })
  // A log is zstd too, so here only the name can tell.
  if (/\.(tar\.zstd?|tzst)$/i.test(file)) return tarReader('zstd')
  if (/\.zip$/i.test(file)) return readZip
  return /\.(tar|tgz|tar\.gz)$/i.test(file) ? tarReader('plain') : undefined
}
