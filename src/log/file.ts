import { SurgeonError } from '../errors.ts'
import type { Encoding } from '../frames/read.ts'
import { ByteSource } from '../frames/source.ts'
import { MAGIC } from '../frames/walk.ts'
import type { Pace } from '../pace.ts'

/** An open log. `encoding` is what the bytes are, which is not always what the name says. */
export interface LogFile {
  path: string
  source: ByteSource
  encoding: Encoding
  /** The format to assume until a header names one. */
  namedFormat: number | undefined
  pace: Pace
}

export interface LogName {
  path: string
  encoding: Encoding
  format: number | undefined
}

export async function withLog<T>(name: LogName, pace: Pace, use: (file: LogFile) => Promise<T>): Promise<T> {
  const file = openLog(name, pace)
  try {
    return await use(file)
  } finally {
    file.source.close()
  }
}

export function openLog({ path, encoding, format }: LogName, pace: Pace): LogFile {
  const source = ByteSource.open(path)
  const [head = Buffer.alloc(0)] = source.chunks(0, Math.min(source.size, 16))
  const start = head.toString('latin1')
  // Windows PowerShell writes UTF-16 when output is redirected to a file.
  if (/^(\xff\xfe\{|\xfe\xff.\{)/.test(start)) {
    source.close()
    throw new SurgeonError('unsupported', `${path} is UTF-16 text. Save it as UTF-8, then run this again.`)
  }
  if (head.subarray(0, 4).equals(MAGIC)) encoding = 'zstd'
  else if (/^(\xef\xbb\xbf)?\s*\{\s*"/.test(start)) encoding = 'plain'
  return { path, source, encoding, namedFormat: format, pace }
}
