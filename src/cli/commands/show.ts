import { SurgeonError } from '../../errors.ts'
import type { Shown, ShowOptions } from '../../index.ts'
import type { Text } from '../../text/text.ts'
import { clipped, grouped, plural, printable, seqRange } from '../../text/words.ts'
import { commaList, command } from '../command.ts'
import { cutTo, displayWidth } from '../render/width.ts'
import { jsonText, type Terminal } from '../terminal.ts'

const BATCH_CHARS = 16 * 1024
const FRAME_HEAD: Text = {
  en: '  FRAME       BYTE    BYTES   ROWS  SEQ\n',
  zh: '     帧   起始字节   字节数   行数  序号\n',
}
const EVENT_HEAD: Text = { en: '        SEQ  TURN  TYPE\n', zh: '       序号    轮  类型\n' }

function line(item: Shown, full: boolean, terminal: Terminal): string {
  const { colour, say, width = Number.POSITIVE_INFINITY } = terminal
  const right = (value: unknown, width: number): string => String(value).padStart(width)
  if (item.kind === 'damage') {
    const what =
      item.fault === 'line'
        ? { en: 'a line that is not an event', zh: '一行不是事件的内容' }
        : {
            en: `${plural(item.bytes, 'damaged byte')} (${item.fault})`,
            zh: ` ${grouped(item.bytes)} 个损坏的字节（${item.fault}）`,
          }
    const damage = colour.red(
      say({
        en: `!! ${what.en} at byte ${item.offset}, where seq ${item.seq} was due`,
        zh: `!! 字节 ${item.offset} 处有${what.zh}，此处本应是序号 ${item.seq}`,
      }),
    )
    return terminal.fit(damage)
  }
  if (item.kind === 'frame') {
    return `${right(item.frame, 7)}${right(item.offset, 11)}${right(item.bytes, 9)}${right(item.rows, 7)}  ${item.seqs ? seqRange(item.seqs) : '-'}`
  }
  if (full) return jsonText(item.row)
  const place = `${right(seqRange([item.seq, item.seq + item.count - 1]), 11)}${right(item.turn ?? '-', 6)}  `
  const type = cutTo(printable(clipped(item.row.type, 60)).padEnd(22), width - place.length)
  const room = width - displayWidth(place + type) - 1
  const gist = room > 1 ? ` ${cutTo(printable(clipped(item.gist, 100)), room)}` : ''
  return place + colour.bold(type) + gist
}

export const show = command<ShowOptions & { full?: boolean }>({
  usage: 'show <session>',
  summary: { en: "Show a session's events or frames as they are stored", zh: '按存储的原样显示会话的事件或帧' },
  examples: ['show 7d1c --seq 230-250', 'show 7d1c --turn 4 --type tool --full', 'show 7d1c --frames'],
  flags: (parsed, say) =>
    parsed
      .option('--seq <range>', say({ en: 'only these seqs: 12, 12-40 or 12-', zh: '只显示这些序号：12、12-40 或 12-' }))
      .option('--turn <range>', say({ en: 'only these turns', zh: '只显示这些轮' }))
      .option(
        '--type <type,...>',
        say({
          en: 'only these event types; tool means tool/call, tool/result and so on',
          zh: '只显示这些事件类型；tool 表示 tool/call、tool/result 等',
        }),
        commaList,
      )
      .option('--full', say({ en: 'print each row whole, as JSON', zh: '以 JSON 完整输出每一行' }))
      .option('--frames', say({ en: 'print the frame table', zh: '输出帧列表' })),
  async run({ args, flags, options, terminal }) {
    const operations = await import('../../index.ts')
    const key = flags.frames ? 'frames' : 'events'
    let batch = flags.json
      ? `{"schemaVersion":1,"${key}":[`
      : flags.frames
        ? terminal.say(FRAME_HEAD)
        : flags.full
          ? ''
          : terminal.say(EVENT_HEAD)
    let separator = '\n'
    let started = false
    let stale: string | undefined
    try {
      const shown = await operations.show(args[0] as string, options, (item) => {
        batch += flags.json ? separator + jsonText(item) : `${line(item, flags.full ?? false, terminal)}\n`
        separator = ',\n'
        if (batch.length < BATCH_CHARS) return undefined
        const full = batch
        batch = ''
        started = true
        return terminal.write(full)
      })
      stale = shown.stale
    } catch (error) {
      // Part of the JSON is already written, so the error has to go inside it for the output to stay valid.
      if (!(flags.json && started && error instanceof SurgeonError)) throw error
      await terminal.write(
        `${batch}\n],"error":${jsonText({ code: error.code, message: terminal.say(error.text) })}}\n`,
      )
      return error.exitCode
    }
    await terminal.write(flags.json ? `${batch}\n]${stale ? `,"stale":${jsonText(stale)}` : ''}}\n` : batch)
    if (stale && !flags.json) terminal.warn(printable(stale))
    return 0
  },
})
