import { brief, dict, valueAt } from '../../json.ts'
import { dataOf, type LogEvent } from '../../log/events.ts'
import type { ShapeIssue } from '../../log/shape/index.ts'
import { UNCLASSIFIED_SOURCE } from '../../log/shape/messages.ts'
import { phrase } from '../../text/phrase.ts'
import { type Check, problem } from '../problem.ts'
import { shapeRule } from '../support/shapes.ts'

const unclassified = shapeRule('source-kind/unclassified', ({ type, value }) => ({
  en: `${type} has the source kind "${value}"`,
  zh: `${type} 的来源类型是“${value}”`,
  plain: {
    en: `A message has the source kind "${value}", which migration does not know`,
    zh: `一条消息的来源类型是“${value}”，迁移时无法识别`,
  },
}))

const takenAsPrompt = phrase<{ seq: number; turn: number | undefined }>(
  'source-kind/taken-as-prompt',
  ({ seq, turn }) => ({
    en: `The message at seq ${seq} started its turn, so it is taken to be a prompt of yours.`,
    zh: `序号 ${seq} 处的消息开启了它所在的一轮，因此视为你的提问。`,
    plain: {
      en: `The message that started ${turn ? `turn ${turn}` : 'a turn'} is taken to be a prompt of yours.`,
      zh: `开启${turn ? `第 ${turn} 轮` : '某一轮'}的那条消息视为你的提问。`,
    },
  }),
)

function openTurn({ replay }: Check): number | undefined {
  return replay.turns.turn.open ? replay.turns.turn.label : undefined
}

/** It was queued to start a turn, and nothing in its source says that a plugin wrote the words. */
function isPrompt({ path }: ShapeIssue, event: LogEvent, { replay }: Check): boolean {
  const { plugin, form } = dict(valueAt(event, path.slice(0, -1)))
  const { target, id } = dataOf(event)
  const startsTurn =
    event.type === 'user/message' ? replay.inbox.taken.some((queued) => queued.id === id) : target === 'next-turn'
  return startsTurn && plugin === undefined && form === undefined
}

export const sourceKind = problem({
  code: 'source-kind',
  title: { en: 'A message source of a kind that migration does not know', zh: '消息的来源类型无法被迁移识别' },
  cause: {
    en: 'A plugin made up its own source kind. The step to v3 accepts only a closed list.',
    zh: '插件自创了来源类型，而迁移到 v3 时只接受固定的几种。',
  },
  cost: {
    en: 'A newer host refuses to migrate the session, and its error names neither the event nor the kind.',
    zh: '较新的宿主拒绝迁移该会话，且报错中既不指出是哪个事件，也不指出是哪种类型。',
  },
  remedy: {
    en:
      '`repair` turns the source into `{kind: "plugin", plugin: <the old kind>}`. A prompt that started a turn, and whose ' +
      'source names no plugin, becomes `{kind: "user"}`, so that it stays a prompt of yours.',
    zh: '`repair` 会把来源改为 `{kind: "plugin", plugin: <原类型>}`。如果是开启某一轮的提问，且来源中没有指明插件，则改为 `{kind: "user"}`，使它仍然算作你的提问。',
  },
  forAuthor: {
    en: 'On a v4 host, give each message the source `{kind: "plugin:<your package>"}`. Older hosts need `{kind: "plugin", plugin: "<your package>"}`.',
    zh: '在 v4 宿主上，请把每条消息的来源写成 `{kind: "plugin:<你的包名>"}`。更旧的宿主需要 `{kind: "plugin", plugin: "<你的包名>"}`。',
  },
  sourceClue: 'kind',
  hostErrors: [/cannot safely transform unclassified message source/],
  shape: {
    claims: (issue) => issue.text === UNCLASSIFIED_SOURCE,
    plugin: (issue, event) => brief(valueAt(event, issue.path)),
    rule: unclassified,
    note: (issue, event, check) =>
      event.type === 'user/message' && isPrompt(issue, event, check)
        ? takenAsPrompt({ seq: check.replay.nextSeq - 1, turn: openTurn(check) })
        : undefined,
    mend: (issue, event, check) => [
      {
        path: issue.path.slice(0, -1),
        value: isPrompt(issue, event, check)
          ? { kind: 'user' }
          : { kind: 'plugin', plugin: brief(valueAt(event, issue.path)) },
      },
    ],
  },
})
