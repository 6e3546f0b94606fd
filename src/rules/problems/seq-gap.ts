import { brief, isDict, list } from '../../json.ts'
import type { Wording } from '../../text/text.ts'
import { grouped, plural, seqRange } from '../../text/words.ts'
import { problem } from '../problem.ts'
import { type Rule, rule, type Scope } from '../rule.ts'
import { watchBridges } from '../support/bridges.ts'

interface Gap {
  type: string
  row: number
  expected: number
  seq: number
  /** The stored seq, as the host prints it. */
  got: string
  lacksSeq: boolean
}

function refusal({ row, expected, got, lacksSeq }: Gap, { host, format }: Scope): string {
  if (host.format === 0)
    return `corrupt session log: seq gap in committed region at line ${row + 1} (expected ${expected}, got ${got})`
  if (format >= 2 && lacksSeq) return `released v2 row ${row} lacks required field seq`
  return `released ${format <= 1 ? 'Session' : 'v2'} row ${row} has seq gap (expected ${expected}, got ${got})`
}

function gapRule(id: string, message: (gap: Gap) => Wording): Rule<Gap> {
  return rule<Gap>({
    id,
    effect: { is: 'refused', reader: 'bad-row' },
    stage: 'reassembly',
    hostError: refusal,
    message,
  })
}

const unnumbered = gapRule('seq-gap/unnumbered', ({ type }) => ({
  en: `${type} has no usable seq`,
  zh: `${type} 没有可用的序号`,
  plain: { en: 'An event has no usable number', zh: '有一个事件没有可用的编号' },
}))

const hole = gapRule('seq-gap/hole', ({ expected, seq }) => {
  const missing = { en: `${plural(seq - expected, 'event')} missing`, zh: `缺少 ${grouped(seq - expected)} 个事件` }
  const range = seqRange([expected, seq - 1])
  const plain = {
    en: `A part of the log is gone: ${missing.en}`,
    zh: `日志丢失了一部分：${missing.zh}`,
  }
  return { en: `${missing.en}: seq ${range}`, zh: `${missing.zh}：序号 ${range}`, plain }
})

const overlap = gapRule('seq-gap/overlap', ({ expected, seq }) => ({
  en: `The numbering steps back from ${expected} to ${seq}`,
  zh: `序号从 ${expected} 退回到了 ${seq}`,
  plain: { en: 'Some events are numbered twice', zh: '有些事件的编号重复了' },
}))

/** A seq that is no number, as a template string of the host would show it. */
function printedSeq(seq: unknown): string {
  if (isDict(seq)) return '[object Object]'
  return brief(list(seq).length > 0 ? list(seq).map(brief).join() : seq)
}

export const seqGap = problem({
  code: 'seq-gap',
  title: { en: 'Events are missing or numbered twice', zh: '日志中有事件缺失或编号重复' },
  cause: {
    en: 'Two processes wrote to the log at once, a batch was written twice, a script appended a row, or whole frames were lost.',
    zh: '两个进程同时写入了日志、同一批事件写了两次、脚本追加了一行，或者整帧丢失。',
  },
  cost: {
    en: 'The host refuses the session. Where no turn ends after the gap, it may instead drop all that follows.',
    zh: '宿主拒绝打开该会话。如果缺口之后没有任何一轮结束，宿主也可能改为丢弃之后的全部内容。',
  },
  remedy: {
    en:
      '`repair` drops repeats and stale closers, and bridges holes. Where two branches both hold conversation it keeps the one ' +
      'that continues and saves the other as a fork.',
    zh: '`repair` 会去掉重复的事件和过时的结束事件，并填补缺口。如果两个分支都有对话内容，则保留仍在继续的那个，把另一个另存为分叉。',
  },
  hostErrors: [/seq gap|lacks required field seq|non-dense seq|is not contiguous; expected|is not dense/],
  watch(check, report) {
    const { layout } = check
    const bridges = check.bridges.length > 0 ? watchBridges(check, report) : undefined
    let due = 0
    /** Where the numbering would go on if the last break was a stray or a mistyped row. */
    let resumesAt: number[] = []
    return {
      reads: true,
      ...(bridges && { end: bridges.end }),
      row(event, row) {
        const expected = due
        due = row.seq + row.count
        bridges?.row(event, row)
        if (row.seq === expected && row.numbered) return
        const resumes = resumesAt.includes(row.seq)
        resumesAt = resumes ? [] : [expected, expected + row.count]
        const broken = !row.numbered ? unnumbered : row.seq > expected ? hole : overlap
        const gap: Gap = {
          type: event.type,
          row: row.row,
          expected,
          seq: row.seq,
          got: row.numbered ? String(row.seq) : printedSeq(event.seq),
          lacksSeq: event.seq === undefined,
        }
        report(broken, gap, {
          place: { row: row.row, seq: Math.min(expected, row.seq), offset: row.offset, frame: row.frame },
          partOf: resumes && layout.damage.length === 0 ? broken : undefined,
          // The damage that destroyed those events is reported, so the gap is not reported as well.
          follows: broken === hole && layout.damage.at(-1)?.row === row.row ? { row: row.row } : undefined,
        })
      },
    }
  },
})
