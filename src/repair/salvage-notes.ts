import type { SeqRange } from '../log/events.ts'
import { phrase } from '../text/phrase.ts'
import { grouped, plural, seqRange } from '../text/words.ts'

export const badLine = phrase<{ byte: number }>('salvage/bad-line', ({ byte }) => ({
  en: `The line at byte ${byte} is not an event in JSON. If a hand edit broke it, undo this and correct the line instead.`,
  zh: `第 ${byte} 字节处的一行不是 JSON 事件。如果是手动编辑造成的，请撤销本次修复，改为修正那一行。`,
  plain: {
    en: 'A line of the log cannot be read. If a hand edit broke it, undo this and correct the line, which --verbose names.',
    zh: '日志中有一行无法读取。如果是手动编辑造成的，请撤销本次修复并修正那一行（--verbose 会给出位置）。',
  },
}))

export const donated = phrase<{ range: SeqRange; file: string }>('salvage/donated', ({ range, file }) => ({
  en: `Seq ${seqRange(range)} came from ${file}, which agrees with the events around them.`,
  zh: `序号 ${seqRange(range)} 取自 ${file}，它与前后的事件吻合。`,
  plain: { en: `A missing part came back from ${file}.`, zh: `缺失的一部分已从 ${file} 找回。` },
}))

export const unflipped = phrase<{ byte: number }>('salvage/unflipped', ({ byte }) => ({
  en: `A flipped bit in the frame at byte ${byte} was put right, as its checksum confirms.`,
  zh: `第 ${byte} 字节处的帧中有一个翻转的比特，已纠正并通过校验和确认。`,
  plain: {
    en: 'One wrong bit was put right, and nothing was lost there.',
    zh: '已纠正一个出错的比特，该处没有丢失任何内容。',
  },
}))

export const rescued = phrase<{ events: number; byte: number }>('salvage/rescued', ({ events, byte }) => ({
  en: `${plural(events, 'event')} still decoded from the broken frame at byte ${byte}. No checksum vouches for them.`,
  zh: `第 ${byte} 字节处损坏的帧中仍解码出 ${grouped(events)} 个事件，但没有校验和可以证明它们正确。`,
  plain: {
    en: 'Some of the damaged part could still be read. It is kept, but its text may have errors.',
    zh: '损坏的部分中仍有内容可以读出。这些内容已保留，但文字可能有误。',
  },
}))

export const diverged = phrase<{ file: string }>('salvage/diverged', ({ file }) => ({
  en: `${file} has diverged from the log that the host reads. It is kept whole in the backup.`,
  zh: `${file} 与宿主读取的日志内容不一致。它完整地保留在备份中。`,
}))

export const more = phrase<{ count: number }>('salvage/more', ({ count }) => ({
  en: `And ${count} more of the kind.`,
  zh: `另有 ${count} 条同类说明。`,
}))
