import { brief } from '../../json.ts'
import { isPacked } from '../../log/packed.ts'
import type { Damage, Row } from '../../log/rows.ts'
import type { Edit } from '../../plan/edits.ts'
import type { Text } from '../../text/text.ts'
import { problem } from '../problem.ts'
import { rule, type Scope } from '../rule.ts'
import { type EnvelopeFlaw, envelopeFlaw, type PackedFlaw, packedFlaw, repacked } from '../support/row-flaws.ts'

interface FlawedRow {
  kind: EnvelopeFlaw['kind'] | PackedFlaw
  /** The key of the envelope that is at fault. It is empty for a flaw of packing. */
  key: string
  onlyV0: boolean
  type: string
  row: number
  packed: boolean
}

/** The name of each flaw in JSON, and what is said of its row. The English is the host's own. */
const FLAWS: Record<FlawedRow['kind'], [name: string, words: (key: string) => Text]> = {
  extra: ['has unexpected field', (key) => ({ en: `has unexpected field ${key}`, zh: `含有多余的字段 ${key}` })],
  ignorable: [
    'ignorable must be',
    () => ({ en: 'ignorable must be true when present', zh: '的 ignorable 只能为 true' }),
  ],
  'no-time': ['time must be', () => ({ en: 'time must be a safe integer', zh: '缺少必需的字段 time' })],
  time: ['time must be', () => ({ en: 'time must be a safe integer', zh: '的 time 必须是安全整数' })],
  'no-data': ['lacks required field', () => ({ en: 'lacks required field data', zh: '缺少必需的字段 data' })],
  'log-only': [
    'is not surface-eligible',
    (key) => ({ en: `is not surface-eligible and cannot carry ${key}`, zh: `不属于对话内容，不能带有 ${key}` }),
  ],
  'no-marker': ['requires a surfaceOp', () => ({ en: 'requires a surfaceOp marker', zh: '缺少 surfaceOp 标记' })],
  replacement: [
    'carries an invalid',
    () => ({ en: 'carries an invalid replace surfaceOp', zh: '带有无效的 replace surfaceOp' }),
  ],
  'packed-payload': [
    'payload must be',
    () => ({ en: 'payload must be a non-empty string array', zh: '的内容必须是非空的字符串数组' }),
  ],
  'packed-dt': ['dt length must', () => ({ en: 'dt length must match its payload', zh: '的 dt 长度与内容不符' })],
  'packed-call': [
    'id and optional',
    () => ({ en: 'id and optional name must be strings', zh: '的 id 和可选的 name 必须是字符串' }),
  ],
  'packed-members': [
    'has an unexpected',
    () => ({ en: 'has an unexpected or a missing member', zh: '有多余或缺失的字段' }),
  ],
}

/** The reader names a row by its number. The layers behind it, which in v0 and v1 do most checks, name its type. */
function refusal({ kind, key, type, row, packed }: FlawedRow, { format }: Scope): string {
  const text = kind === 'no-time' ? 'lacks required field time' : FLAWS[kind][1](key).en
  if (kind === 'log-only') return `session event "${type}" ${text}`
  if (format === 4 && key.includes('surfaceOp')) return `session event "${brief(type)}" ${text}`
  if (format >= 2) return `released v2 row ${row} ${text}`
  return `${packed ? `released ${type} row ${row}` : brief(type)} ${text}`
}

function readerChecks({ kind, key }: FlawedRow, format: number): boolean {
  return kind.startsWith('packed-') || format === 3 || (format >= 2 && kind !== 'log-only' && !key.includes('surface'))
}

const badEnvelope = rule<FlawedRow>({
  id: 'bad-row/envelope',
  variant: ({ kind }) => `envelope ${FLAWS[kind][0]}`,
  effect: (flawed, { format }) => ({
    is: 'refused',
    until: flawed.onlyV0 ? 0 : undefined,
    reader: readerChecks(flawed, format) ? 'bad-row' : undefined,
  }),
  hostError: refusal,
  message({ kind, key, type }) {
    const { en, zh } = FLAWS[kind][1](key)
    return { en: `The row of ${type} ${en}`, zh: `${type} 所在行${zh}` }
  },
})

const unparsable = rule<Pick<Damage, 'row' | 'untyped'>>({
  id: 'bad-row/unparsable',
  // From v0 and v1 the reader passes a row without a type on, and the next layer refuses it.
  effect: ({ untyped }, { format }) => ({ is: 'refused', reader: untyped && format <= 1 ? 'hard' : 'bad-row' }),
  stage: 'reassembly',
  hostError: ({ row, untyped }, { format }) =>
    untyped && format >= 2
      ? `released v2 row ${row} ${untyped === 'missing' ? 'lacks required field type' : 'type must be a string'}`
      : `corrupt session log: unparsable committed event at line ${row + 1}`,
  message: () => ({ en: 'A line is not an event in JSON', zh: '有一行不是 JSON 格式的事件' }),
})

export const badRow = problem({
  code: 'bad-row',
  title: { en: 'A line that is not a well-formed event', zh: '日志中有一行格式不正确' },
  cause: {
    en: 'A hand edit, a script or a crash left a line that is not JSON, or whose envelope has a missing, extra or wrong key.',
    zh: '手动编辑、脚本或崩溃留下了一行不是 JSON 的内容，或该行的外层字段有缺失、多余或错误。',
  },
  cost: {
    en: 'The host refuses the session, or drops the line and all that follows without a word.',
    zh: '宿主拒绝打开该会话，或不加提示地丢弃这一行及其后的全部内容。',
  },
  remedy: {
    en: '`repair` corrects the envelope. A line that cannot be read is treated like any other lost part of the log.',
    zh: '`repair` 会更正外层字段。无法读取的行会按日志中其他丢失的部分同样处理。',
  },
  hostErrors: [
    /unparsable committed event|row \d+ is not valid JSON|complete frame contains a torn JSONL record|malformed \S+ storage row/,
    /released (v2|Session) row \d+ (must be|lacks|has unexpected|type must|time must|ignorable must)|released \S+-chunks row \d+ (payload|dt|has)/,
    /(^|: )\S+\/\S+ (has unexpected field|lacks required field (time|data)|time must be|ignorable must be)/,
    /invalid event envelope|not surface-eligible|requires a surfaceOp marker|requires surfaceOp|surfaceOp (must be|requires) an object|invalid (replace )?surfaceOp|requires exact replace fields/,
  ],
  stage: 'types',
  watch(check, report) {
    const { replay, format } = check
    function raise(
      { kind, key, onlyV0 }: Pick<FlawedRow, 'kind' | 'key' | 'onlyV0'>,
      { row, event }: Row,
      mend: () => Edit[],
    ): void {
      report(badEnvelope, { kind, key, onlyV0, type: event.type, row, packed: isPacked(event, format) }, { mend })
    }
    return {
      reads: true,
      damage(damage) {
        if (damage.fault !== 'line' || check.file.source.hasUnreadable(damage.start, damage.end)) return
        report(unparsable, { row: damage.row, untyped: damage.untyped }, { place: damage })
      },
      row(event, row) {
        if (replay.isChunk && event.type !== 'assistant/chunk') {
          const kind = packedFlaw(event)
          if (kind) raise({ kind, key: '', onlyV0: false }, row, () => repacked(event, row, check))
          return
        }
        const flaw = envelopeFlaw(event, check)
        if (!flaw || (flaw.onlyV0 && format > 0)) return
        raise(flaw, row, () => [{ kind: 'patch', row: row.row, patches: [flaw.patch] }])
      },
    }
  },
})
