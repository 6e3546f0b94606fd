import { SurgeonError } from '../../errors.ts'
import type { Shown, ShowOptions } from '../../operations/show.ts'
import { plural, printable, seqRange } from '../../text/words.ts'
import { commaList, command } from '../command.ts'
import { clipped } from '../render/findings.ts'
import { jsonText, type Terminal } from '../terminal.ts'

const BATCH_CHARS = 16 * 1024
const FRAME_HEAD = '  FRAME       BYTE    BYTES   ROWS  SEQ\n'
const EVENT_HEAD = '        SEQ  TURN  TYPE\n'

function line(item: Shown, full: boolean, { colour }: Terminal): string {
  const right = (value: unknown, width: number): string => String(value).padStart(width)
  if (item.kind === 'damage') {
    const what =
      item.fault === 'line' ? 'a line that is not an event' : `${plural(item.bytes, 'damaged byte')} (${item.fault})`
    return colour.red(`!! ${what} at byte ${item.offset}, where seq ${item.seq} was due`)
  }
  if (item.kind === 'frame') {
    return `${right(item.frame, 7)}${right(item.offset, 11)}${right(item.bytes, 9)}${right(item.rows, 7)}  ${item.seqs ? seqRange(item.seqs) : '-'}`
  }
  if (full) return jsonText(item.row)
  const type = colour.bold(printable(clipped(item.row.type, 60)).padEnd(22))
  return `${right(seqRange([item.seq, item.seq + item.count - 1]), 11)}${right(item.turn ?? '-', 6)}  ${type} ${printable(clipped(item.gist, 100))}`
}

export const show = command<ShowOptions & { full?: boolean }>({
  usage: 'show <session>',
  summary: "Show a session's events or frames as they are stored",
  examples: ['show 7d1c --seq 230-250', 'show 7d1c --turn 4 --type tool --full', 'show 7d1c --frames'],
  flags: (parsed) =>
    parsed
      .option('--seq <range>', 'only these seqs: 12, 12-40 or 12-')
      .option('--turn <range>', 'only these turns')
      .option('--type <type,...>', 'only these event types; tool means tool/call, tool/result and so on', commaList)
      .option('--full', 'print each row whole, as JSON')
      .option('--frames', 'print the frame table'),
  async run({ args, flags, options, terminal }) {
    const operations = await import('../../index.ts')
    const key = flags.frames ? 'frames' : 'events'
    let batch = flags.json ? `{"schemaVersion":1,"${key}":[` : flags.frames ? FRAME_HEAD : flags.full ? '' : EVENT_HEAD
    let separator = '\n'
    let started = false
    try {
      await operations.show(args[0] as string, options, (item) => {
        batch += flags.json ? separator + jsonText(item) : `${line(item, flags.full ?? false, terminal)}\n`
        separator = ',\n'
        if (batch.length < BATCH_CHARS) return undefined
        const full = batch
        batch = ''
        started = true
        return terminal.write(full)
      })
    } catch (error) {
      // The failure has to end the document that has begun.
      if (!(flags.json && started && error instanceof SurgeonError)) throw error
      await terminal.write(`${batch}\n],"error":${jsonText({ code: error.code, message: error.message })}}\n`)
      return error.exitCode
    }
    await terminal.write(flags.json ? `${batch}\n]}\n` : batch)
    return 0
  },
})
