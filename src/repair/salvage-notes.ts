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
  en: `Seq ${seqRange(range)} is restored from ${file}, which agrees with the events around them.`,
  zh: `序号 ${seqRange(range)} 取自 ${file}，它与前后的事件吻合。`,
  plain: { en: `A missing part is restored from ${file}.`, zh: `从 ${file} 找回缺失的一部分。` },
}))

export const unflipped = phrase<{ byte: number }>('salvage/unflipped', ({ byte }) => ({
  en: `A flipped bit in the frame at byte ${byte} is corrected, as its checksum confirms.`,
  zh: `第 ${byte} 字节处的帧中有一个翻转的比特，予以纠正，校验和可以确认结果正确。`,
  plain: {
    en: 'One wrong bit is corrected, and nothing is lost there.',
    zh: '纠正一个出错的比特，该处不丢失任何内容。',
  },
}))

export const rescued = phrase<{ events: number; byte: number }>('salvage/rescued', ({ events, byte }) => ({
  en: `${plural(events, 'event')} can still be read from the broken frame at byte ${byte}. No checksum confirms them.`,
  zh: `第 ${byte} 字节处损坏的帧中仍能读出 ${grouped(events)} 个事件，但没有校验和可以证明它们正确。`,
  plain: {
    en: 'Some of the damaged part can still be read. It is kept, but its text may have errors.',
    zh: '损坏的部分中仍有内容可以读出。这些内容予以保留，但文字可能有误。',
  },
}))

export const diverged = phrase<{ file: string }>('salvage/diverged', ({ file }) => ({
  en: `${file} differs from the log that the host reads. It is kept whole in the backup.`,
  zh: `${file} 与宿主读取的日志内容不一致。它完整地保留在备份中。`,
}))

export const more = phrase<{ count: number }>('salvage/more', ({ count }) => ({
  en: `And ${count} more notes like these.`,
  zh: `另有 ${count} 条同类说明。`,
}))
