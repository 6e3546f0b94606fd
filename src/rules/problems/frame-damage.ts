import type { Damage } from '../../log/rows.ts'
import type { Text } from '../../text/text.ts'
import { grouped, plural } from '../../text/words.ts'
import { type Check, problem } from '../problem.ts'
import { type Report, rule, WARNING } from '../rule.ts'

const HOST_WORDS: Record<string, string> = {
  magic: 'invalid frame magic at byte #',
  'reserved-bit': 'reserved frame-header bit at byte #',
  'reserved-block': 'reserved block type at byte #',
  checksum: 'frame at byte # failed validation',
}

const tornTail = rule<{ bytes: number }>({
  id: 'frame-damage/torn-tail',
  effect: WARNING,
  stage: 'reassembly',
  message: ({ bytes }) => ({
    en: `The last write was cut short (${plural(bytes, 'byte')}). The host opens the log without it`,
    zh: `最后一次写入没有完成（${grouped(bytes)} 字节）。宿主会去掉这部分后打开日志`,
    plain: {
      en: 'The log stops in the middle of a write. The host opens it without that part',
      zh: '日志在一次写入的中途中断。宿主会去掉这部分后打开日志',
    },
  }),
})

const badLength = rule({
  id: 'frame-damage/bad-length',
  effect: { is: 'refused', reader: 'torn' },
  stage: 'reassembly',
  message: () => ({
    en: 'A frame has a damaged length, with good frames behind it. The host would take it for an unfinished write and throw them all away',
    zh: '有一帧的长度已损坏，其后还有完好的帧。宿主会误以为这是没写完的结尾，把它们全部丢弃',
    plain: {
      en: 'The log is damaged here, and the host would throw away all that follows',
      zh: '日志在此处损坏，宿主会丢弃其后的全部内容',
    },
  }),
})

interface BadBytes extends Pick<Damage, 'fault' | 'faultAt'> {
  bytes: number
  zeroed: boolean
  atEnd: boolean
}

function contentOf({ zeroed, fault }: BadBytes): Text {
  if (zeroed) return { en: 'are zeros', zh: '全是零' }
  return fault === 'checksum'
    ? { en: 'do not decode to what their checksum says', zh: '解码后与校验和不符' }
    : { en: 'are not a frame', zh: '不是有效的帧' }
}

const badBytes = rule<BadBytes>({
  id: 'frame-damage/bytes',
  variant: ({ atEnd }) => (atEnd ? 'tail' : 'middle'),
  effect: { is: 'refused', reader: 'hard' },
  stage: 'reassembly',
  hostError: ({ fault, faultAt }) =>
    `corrupt Zstandard session log: ${HOST_WORDS[fault]?.replace('#', String(faultAt))}`,
  message(damage) {
    const { bytes, atEnd } = damage
    const { en, zh } = contentOf(damage)
    return {
      en: `${plural(bytes, 'byte')} ${en}, ${atEnd ? 'at the end of the log' : 'with good frames behind them'}`,
      zh: `有 ${grouped(bytes)} 字节${zh}，${atEnd ? '位于日志末尾' : '其后还有完好的帧'}`,
      plain: atEnd
        ? { en: 'The end of the log is damaged', zh: '日志的末尾已损坏' }
        : {
            en: 'Part of the log is damaged, with readable parts after it',
            zh: '日志有一部分已损坏，其后还有可读的内容',
          },
    }
  },
})

function reportDamage(place: Damage, { file: { source } }: Check, report: Report): void {
  const { start, end, fault, faultAt } = place
  const bytes = end - start
  const atEnd = end === source.size
  if (fault === 'torn' && atEnd) report(tornTail, { bytes }, { place })
  else if (fault === 'torn') report(badLength, undefined, { place })
  else {
    const [head = Buffer.alloc(0)] = source.chunks(start, Math.min(end, start + 64))
    report(badBytes, { fault, faultAt, bytes, atEnd, zeroed: head.every((byte) => byte === 0) }, { place })
  }
}

export const frameDamage = problem({
  code: 'frame-damage',
  title: { en: 'Damaged bytes in the log', zh: '日志文件有部分内容损坏' },
  cause: {
    en: 'A crash, a full disk or a failing drive left zeros, garbage, a flipped bit or half a frame in the file.',
    zh: '崩溃、磁盘写满或硬盘故障在文件中留下了零字节、乱码、翻转的比特或半个帧。',
  },
  cost: {
    en: 'The host refuses the whole session. A log that only stops in the middle of a write opens, without what was being written.',
    zh: '宿主拒绝打开整个会话。如果日志只是在一次写入的中途中断，宿主仍能打开它，但不含当时正在写入的内容。',
  },
  remedy: {
    en:
      '`repair` restores a flipped bit, takes lost events from a backup or a twin, keeps what still decodes and bridges the rest. ' +
      '`repair --truncate-frames` cuts the log at the damage instead.',
    zh: '`repair` 会还原翻转的比特，从备份或另一种编码的副本中找回丢失的事件，保留仍能解码的内容，并衔接其余的缺口。`repair --truncate-frames` 则会在损坏处截断日志。',
  },
  hostErrors: [/invalid frame magic|reserved frame-header bit|reserved block type|frame at byte \d+ failed validation/],
  watch: (check, report) => ({
    reads: true,
    damage(damage) {
      if (damage.fault === 'line' || check.file.source.hasUnreadable(damage.start, damage.end)) return
      reportDamage(damage, check, report)
    },
  }),
})
