import { isDict, type Patch, type Path } from '../../json.ts'
import { dataOf, messageOf, messagePath } from '../../log/events.ts'
import { type Place, placeOf } from '../../log/rows.ts'
import { streamPatches } from '../../log/stream.ts'
import { type Edit, patch, patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { plainly, rule, UNUSABLE } from '../rule.ts'

const noReason = rule<{ isNull: boolean }>({
  id: 'poisoned-turn/no-reason',
  effect: (_, { format, strict }) =>
    format <= 2 ? { is: 'refused', since: format === 0 ? 0 : strict, earlier: 'unusable' } : UNUSABLE,
  hostError: ({ isNull }, { format }) =>
    format > 2 ? `Cannot read properties of ${isNull ? 'null' : 'undefined'} (reading 'kind')` : undefined,
  message: () => plainly({ en: 'The turn ended with no reason', zh: '这一轮结束时没有记录原因' }),
})

const loneSurrogate = rule<{ type: string }>({
  id: 'poisoned-turn/lone-surrogate',
  effect: UNUSABLE,
  message: ({ type }) => ({
    en: `${type} holds half of a character (a lone surrogate)`,
    zh: `${type} 含有半个字符（孤立的代理项）`,
    plain: {
      en: 'A message holds half of a character, so every request fails',
      zh: '一条消息含有半个字符，导致每次请求都失败',
    },
  }),
})

function illFormed(value: unknown, path: Path): Patch[] {
  if (typeof value === 'string') return value.isWellFormed() ? [] : [{ path, value: value.toWellFormed() }]
  // A bare string in a list may be one half of a character that was split, and joining those mends it.
  if (Array.isArray(value))
    return value.flatMap((item, index) => (typeof item === 'string' ? [] : illFormed(item, [...path, index])))
  return isDict(value) ? Object.entries(value).flatMap(([key, item]) => illFormed(item, [...path, key])) : []
}

export const poisonedTurn = problem({
  code: 'poisoned-turn',
  title: { en: 'The session opens, but every request fails', zh: '会话能打开，但每次请求都失败' },
  cause: {
    en: 'A tool cut text in the middle of an emoji, leaving half a character that providers reject; or a turn ended with no reason.',
    zh: '某个工具从表情符号中间截断了文本，留下模型提供方不接受的半个字符；或者某一轮结束时没有记录原因。',
  },
  cost: { en: 'The conversation cannot go on.', zh: '对话无法继续。' },
  remedy: {
    en:
      '`repair` replaces the half character with U+FFFD and gives the turn a reason. For content that a provider rejects ' +
      'on other grounds, `trim` takes it out.',
    zh: '`repair` 会把半个字符替换为 U+FFFD，并为该轮补上结束原因。如果内容因其他理由被模型提供方拒绝，可用 `trim` 去掉这些内容。',
  },
  hostErrors: [
    /surrogate|unexpected end of hex escape|Cannot read properties of null \(reading 'kind'\)|Content Exists Risk/i,
  ],
  stage: 'shape',
  shape: { claims: (_issue, event) => event.type === 'turn/end' && dataOf(event).reason === null && 'watched' },
  watch({ replay, format }, report) {
    const poisoned = new Map<number, { place: Place; type: string; edits: Edit[] }>()
    return {
      surface(event, row) {
        // UTF-8 cannot hold half a character, so one can only be there as an escape.
        if (!row.text.includes('\\u')) return
        const patches = illFormed(messageOf(event).content, [...messagePath(event), 'content'])
        if (patches.length === 0) return
        const blocks = event.type === 'assistant/message' ? replay.calls.message?.stream.blocks : undefined
        const inStream = patches.flatMap(({ path, value }) =>
          streamPatches(blocks?.[Number(path[3])], { [String(path[4])]: value }),
        )
        const edits = [...patches.map((change) => ({ row: row.row, patch: change })), ...inStream]
        poisoned.set(row.seq, {
          place: placeOf(row),
          type: event.type,
          edits: edits.map((edit) => patch(edit.row, edit.patch.path, edit.patch.value)),
        })
      },
      on: {
        'tool/call'(event, { row }) {
          const stored = dataOf(event).arguments
          if (typeof stored !== 'string' || stored.isWellFormed()) return
          poisoned
            .get(replay.calls.current?.block?.message.place.seq ?? -1)
            ?.edits.push(patchData(row, { arguments: stored.toWellFormed() }))
        },
        'turn/end'(event, { row }) {
          const { reason } = dataOf(event)
          // From v3 only the timing of a child reads the reason.
          const isRead =
            format <= 2 ? reason === null : (reason ?? null) === null && replay.facts.descriptors.length > 0
          if (!isRead) return
          report(
            noReason,
            { isNull: reason === null },
            { mend: () => [patchData(row, { reason: { kind: 'interrupted' } })] },
          )
        },
      },
      end() {
        // What a compaction has replaced is no longer sent.
        for (const seq of poisoned.size > 0 ? replay.surface.nodes : []) {
          const found = poisoned.get(seq)
          if (!found) continue
          report(loneSurrogate, { type: found.type }, { place: found.place, mend: () => found.edits })
        }
      },
    }
  },
})
