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

/** Forms that other programs save a log in. Salvage would take such a file for a log with nothing readable in it. */
const RESAVED: [opening: RegExp, cause: string][] = [
  [/^(\xef\xbb\xbf)?\{[^\r\n]*\}\r\{/, 'ends its lines with a lone CR. Save it with LF line endings'],
  [/^(\xff\xfe\{|\xfe\xff.\{|\{\0"\0)/, 'is UTF-16 text, as Windows PowerShell writes it. Save it as UTF-8'],
  [
    /^(\xef\xbb\xbf)?\s*\[\s*\{/,
    'is a JSON array, where a log has one event on each line. Convert it with `jq -c ".[]"`',
  ],
  [
    /^(\xef\xbb\xbf)?\s*\{\s*\n\s*"/,
    'was reformatted, and no longer has one event on each line. Convert it with `jq -c .`',
  ],
]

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
  const [head = Buffer.alloc(0)] = source.chunks(0, Math.min(source.size, 1024))
  const start = head.toString('latin1')
  const [, cause] = RESAVED.find(([opening]) => opening.test(start)) ?? []
  if (cause) {
    source.close()
    throw new SurgeonError('unsupported', `${path} ${cause}, then run this again.`)
  }
  if (head.subarray(0, 4).equals(MAGIC)) encoding = 'zstd'
  else if (/^(\xef\xbb\xbf)?\s*\{\s*"/.test(start)) encoding = 'plain'
  return { path, source, encoding, namedFormat: format, pace }
}
