import { readPieces } from '../../frames/read.ts'
import { isCount } from '../../json.ts'
import type { LogEvent } from '../../log/events.ts'
import { NEWEST_FORMAT } from '../../log/events.ts'
import type { LogFile } from '../../log/file.ts'
import { modernSpelling } from '../../log/legacy.ts'
import { LineSplitter, parseLine } from '../../log/lines.ts'

/**
 * Shows `visit` the events on the lines that `sieve` matches, and parses no others. Returns false, perhaps part-way, if
 * the log is damaged or unusual, and has to be read in full.
 */
export async function skim(
  file: LogFile,
  sieve: string,
  visit: (event: LogEvent, format: number) => void,
): Promise<boolean> {
  const wanted = new RegExp(sieve, 'g')
  const splitter = new LineSplitter()
  let format: number | undefined
  function sift(lines: Buffer): boolean {
    const text = lines.toString('latin1')
    wanted.lastIndex = 0
    for (
      let at = format === undefined ? 0 : wanted.exec(text)?.index;
      at !== undefined;
      at = wanted.exec(text)?.index
    ) {
      const lineBreak = text.indexOf('\n', at)
      const end = lineBreak < 0 ? text.length : lineBreak
      const event = parseLine(lines.toString('utf8', text.lastIndexOf('\n', at) + 1, end))
      if (!event) return false
      if (format !== undefined) visit(format === 0 ? modernSpelling(event, '') : event, format)
      else if (event.type === 'session' && isCount(event.version) && event.version <= NEWEST_FORMAT)
        format = event.version
      else return false
      wanted.lastIndex = end + 1
    }
    return true
  }
  const { source, encoding, pace } = file
  for (const piece of readPieces(source, encoding, { start: 0, end: source.size }, true)) {
    if (piece.kind === 'bad') return false
    for (const lines of splitter.linesIn(piece.bytes, true)) if (!sift(lines)) return false
    if (pace.due()) await pace.breathe(piece.offset / source.size)
  }
  return splitter.unfinishedBytes === 0 && source.unreadable.length === 0
}
