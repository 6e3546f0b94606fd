import { failure } from '../errors.ts'
import type { Encoding } from '../frames/read.ts'
import { ByteSource } from '../frames/source.ts'
import { MAGIC } from '../frames/walk.ts'
import type { Pace } from '../pace.ts'
import type { Text } from '../text/text.ts'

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
const RESAVED: [opening: RegExp, cause: Text][] = [
  [
    /^(\xef\xbb\xbf)?\{[^\r\n]*\}\r\{/,
    { en: 'ends its lines with a lone CR. Save it with LF line endings', zh: '只用 CR 换行。请改用 LF 换行保存' },
  ],
  [
    /^(\xff\xfe\{|\xfe\xff.\{|\{\0"\0)/,
    {
      en: 'is UTF-16 text, as Windows PowerShell writes it. Save it as UTF-8',
      zh: '是 UTF-16 文本（Windows PowerShell 会这样保存）。请另存为 UTF-8',
    },
  ],
  [
    /^(\xef\xbb\xbf)?\s*\[\s*\{/,
    {
      en: 'is a JSON array, where a log has one event on each line. Convert it with `jq -c ".[]"`',
      zh: '是一个 JSON 数组，而日志应当每行一个事件。请用 `jq -c ".[]"` 转换',
    },
  ],
  [
    /^(\xef\xbb\xbf)?\s*\{\s*\n\s*"/,
    {
      en: 'was reformatted, and no longer has one event on each line. Convert it with `jq -c .`',
      zh: '被重新排版过，不再是每行一个事件。请用 `jq -c .` 转换',
    },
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

/** For a file that need not be a log at all. A damaged start leaves only its name to go by. */
export function storedEncoding(source: ByteSource, name: string): Encoding {
  const head = source.slice(0, 4)
  return head.equals(MAGIC) || (/\.jsonl\.zst/.test(name) && !/^(\ufeff|\{)/.test(head.toString())) ? 'zstd' : 'plain'
}

export function openLog({ path, encoding, format }: LogName, pace: Pace): LogFile {
  const source = ByteSource.open(path)
  const [head = Buffer.alloc(0)] = source.chunks(0, Math.min(source.size, 1024))
  const start = head.toString('latin1')
  const [, cause] = RESAVED.find(([opening]) => opening.test(start)) ?? []
  if (cause) {
    source.close()
    throw failure('unsupported', {
      en: `${path} ${cause.en}, then run this again.`,
      zh: `${path} ${cause.zh}，然后重新运行。`,
    })
  }
  if (head.subarray(0, 4).equals(MAGIC)) encoding = 'zstd'
  else if (/^(\xef\xbb\xbf)?\s*\{\s*"/.test(start)) encoding = 'plain'
  return { path, source, encoding, namedFormat: format, pace }
}
