import { type Dict, dict, isDict, list, name, type Patch, valueAt } from '../../json.ts'
import { flattened, standIn } from '../../log/content.ts'
import { OUR_NAME, resultMessage } from '../../log/drafts.ts'
import {
  dataOf,
  isSurfaceType,
  type LogEvent,
  messageOf,
  NEWEST_FORMAT,
  resultBodyPath,
  resultCallId,
} from '../../log/events.ts'
import type { ShapeIssue } from '../../log/shape/index.ts'
import { NON_ERROR_METADATA } from '../../log/shape/session.ts'
import { patch } from '../../plan/edits.ts'
import { type Check, COSTS, problem } from '../problem.ts'
import { rule } from '../rule.ts'
import { asBlocks } from '../support/legalise.ts'
import { watchSlips } from '../support/slips.ts'
import { sectionsOf } from '../support/system-sections.ts'
import { watchWaitingMessages } from '../support/waiting-messages.ts'

const flatReplayState = rule({
  id: 'message-shape/flat-replay-state',
  effect: (_, { strict }) => ({ is: 'warning', since: strict }),
  stage: 'shape',
  message: () => ({
    en: 'replayState is not wrapped in an envelope, which some releases refuse to migrate',
    zh: 'replayState 未经封装，某些版本会拒绝迁移',
    plain: {
      en: 'A reply is stored in a form that some releases refuse to migrate',
      zh: '一条回复的存储形式会被某些版本拒绝迁移',
    },
  }),
})

/** Output blocks with every `tool-result` wrapper taken off. */
function unwrapped(content: unknown): unknown[] {
  return asBlocks(content).flatMap((block) =>
    dict(block).type === 'tool-result' ? unwrapped(dict(block).content) : [block],
  )
}

/** A result message in this format's spelling, from one in any spelling or in none. */
function respelledResult(issue: ShapeIssue, event: LogEvent, { format, replay }: Check): Patch[] | undefined {
  if (issue.text === NON_ERROR_METADATA) return [{ path: [...resultBodyPath(format), 'isError'], value: true }]
  const data = dataOf(event)
  const message = messageOf(event)
  const body = resultBodyPath(format).length
  const inOutput = issue.path[body] === 'content' && issue.path.length > body + 1
  const isWrapper = dict(valueAt(event, issue.path)).type === 'tool-result'
  if ((issue.path[1] ?? 'message') !== 'message' || issue.path.at(-1) === 'id' || (inOutput && !isWrapper))
    return undefined
  const isError =
    message.isError ?? dict(list(message.content)[0]).isError ?? data.isError ?? (data.error ? true : undefined)
  const output = unwrapped(message.content ?? (isDict(data.message) ? undefined : (data.message ?? data.content)))
  const id = name(message.id) ?? `${OUR_NAME}-${replay.nextSeq - 1}`
  const callId = name(resultCallId(event)) ?? name(data.callId) ?? replay.calls.current?.id ?? ''
  return [{ path: ['data', 'message'], value: resultMessage(format, id, callId, output, isError) }]
}

/** Lists and bare strings among the blocks of a message are mended together, since they may be parts of one text. */
function flattenedContent(issue: ShapeIssue, event: LogEvent): Patch[] | undefined {
  const path = issue.path.slice(0, -1)
  const item = valueAt(event, issue.path)
  if (path.at(-1) !== 'content' || (typeof item !== 'string' && !Array.isArray(item))) return undefined
  const isWrapperList = event.type === 'tool/result' && path.length === 3
  if (isWrapperList) return undefined
  const blocks = flattened(list(valueAt(event, path)), sectionsOf(event) !== undefined)
  return [{ path, value: blocks.map((block) => (isDict(block) ? block : standIn(block))) }]
}

function isFlat(replayState: unknown): boolean {
  return (
    replayState !== undefined &&
    Object.keys(dict(replayState))
      .join()
      .replace(/^response(,blocks)?$|^blocks,response$/, '') !== ''
  )
}

function enveloped(replayState: unknown): Dict {
  const { blocks, ...response } = dict(replayState)
  return { response, ...(Array.isArray(blocks) && { blocks }) }
}

export const messageShape = problem({
  code: 'message-shape',
  title: { en: 'A message is not built the way the host builds them', zh: '消息的结构不符合宿主的要求' },
  cause: {
    en:
      'An importer or a plugin wrote a message with no id, a bare string as its content, no stream, no turn or step, a flat ' +
      '`replayState`, or request tools that are bare names.',
    zh: '导入工具或插件写入的消息没有 id、内容是裸字符串、没有流式记录、没有轮或步骤、`replayState` 未经封装，或请求中的工具只有名称。',
  },
  cost: COSTS.refusedNowOrLater,
  remedy: {
    en: '`repair` fills in or wraps what is missing. The text stays as it is.',
    zh: '`repair` 会补全或封装缺少的部分，文字内容保持不变。',
  },
  forAuthor: {
    en: 'Give each message an `id`, its `role`, a `source`, and a list of blocks as its `content`.',
    zh: '请给每条消息写上 `id`、`role` 和 `source`，并把 `content` 写成内容块列表。',
  },
  hostErrors: [
    /lacks an identified message|message must have (role|model source|system-prompt source)|message has invalid (source|content)/,
    /must contain (exactly )?one tool-result block|mismatched tool call ids|invalid settlement fields|tool-result wrapper|nested tool-result/,
    /requires a nonempty toolName|system message requires|message" carries non-JSON|header tools\[\d+\]|unclassified message content kind|replayState|format v4 (tool\/result at|system|developer)|non-error tool result/,
    /(user|assistant)\/message \d+ .*(lacks required|must be)|assistant\/message data lacks|inbox\/spliced requires message/,
  ],
  shape: {
    claims: (issue, { type }) =>
      isSurfaceType(type, NEWEST_FORMAT) ||
      type.startsWith('assistant/') ||
      ['inserted', 'messages'].includes(String(issue.path[1])) ||
      issue.path[2] === 'tools',
    mend: (issue, event, check) =>
      flattenedContent(issue, event) ??
      (event.type === 'tool/result' ? respelledResult(issue, event, check) : undefined),
  },
  watch(check, report) {
    const { replay, format } = check
    const slips = watchSlips('message-shape', check, report)
    const waiting = watchWaitingMessages(check, report)
    return {
      ...slips,
      end() {
        slips.end?.()
        waiting.end()
      },
      on: {
        'agent/inbox/spliced': waiting.spliced,
        'assistant/message'(event, { row }) {
          const { replayState } = dict(messageOf(event).source)
          const finish = replay.calls.message?.stream.finish
          if (format > 2 || (!isFlat(replayState) && !isFlat(finish?.chunk.replayState))) return
          report(flatReplayState, undefined, {
            mend: () => [
              ...(isFlat(replayState)
                ? [patch(row, ['data', 'message', 'source', 'replayState'], enveloped(replayState))]
                : []),
              ...(finish && isFlat(finish.chunk.replayState)
                ? [patch(finish.site.row, [...finish.site.path, 'replayState'], enveloped(finish.chunk.replayState))]
                : []),
            ],
          })
        },
      },
    }
  },
})
