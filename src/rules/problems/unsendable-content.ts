import { brief, type Dict, dict, isDict, list, name } from '../../json.ts'
import { isSendable, isUnmeasurable, type Role, roleOf, sendableBlocks, standIn } from '../../log/content.ts'
import { dataOf } from '../../log/events.ts'
import { type Edit, patch } from '../../plan/edits.ts'
import { phrase } from '../../text/phrase.ts'
import { COSTS, problem } from '../problem.ts'
import { rule } from '../rule.ts'
import { DeveloperMessages } from '../support/developer-messages.ts'
import { SentMessages } from '../support/sent-messages.ts'
import { sectionsOf } from '../support/system-sections.ts'

const unsendable = rule<{ type: string; blockType: string | undefined; hostError: string | undefined }>({
  id: 'unsendable-content/block',
  effect: { is: 'unusable', since: 4 },
  hostError: ({ hostError }) => hostError,
  message: ({ type, blockType }) => ({
    en: `${type} holds ${blockType ? `a block of type ${blockType}` : 'something that is not a block,'} which the model cannot be sent`,
    zh: `${type} 含有${blockType ? `类型为 ${blockType} 的内容块` : '不是内容块的数据'}，无法发送给模型`,
  }),
})

const nowText = phrase<{ seq: number; turn: number | undefined }>('unsendable-content/now-text', ({ seq, turn }) => ({
  en: `A block at seq ${seq} that the model cannot be sent is turned into text.`,
  zh: `序号 ${seq} 处一个无法发送给模型的内容块转为文本。`,
  plain: {
    en: `Content${turn ? ` in turn ${turn}` : ''} that the model cannot be sent is turned into text.`,
    zh: `${turn ? `第 ${turn} 轮中` : ''}无法发送给模型的内容转为文本。`,
  },
}))

/** The stream that a reply was built from ends each block with a copy of it, which gets the same stand-in. */
function streamEdits(records: readonly unknown[], row: number): Edit[] {
  const chunks = records.map((record) => dict(dict(record).chunk))
  const isBad = ({ type, block }: Readonly<Dict>): boolean =>
    type === 'block-end' && block !== undefined && !isSendable(block, 'assistant')
  const mended = new Set(chunks.filter(isBad).map(({ index }) => index))
  return chunks.flatMap((chunk, at) => {
    const path = ['data', 'stream', at, 'chunk']
    if (isBad(chunk)) return [patch(row, [...path, 'block'], standIn(chunk.block))]
    return chunk.type === 'block-start' && mended.has(chunk.index) ? [patch(row, [...path, 'blockType'], 'text')] : []
  })
}

/** Such a block never reaches a request, since the log does not open. That is a `message-shape`. */
function isRefusedOnRead(block: unknown, format: number): boolean {
  const { type } = dict(block)
  return (
    type === 'tool-result' ||
    (format === 3 ? typeof type !== 'string' : type === 'tool-addition' || type === 'tool-removal')
  )
}

function refusal(block: unknown, role: Role, format: number): string | undefined {
  const { type, text } = dict(block)
  if (block === null) return "Cannot read properties of null (reading 'type')"
  if (isUnmeasurable(block))
    return `Cannot read properties of ${text === null ? 'null' : 'undefined'} (reading 'length')`
  if (role === 'system') return 'DeepSeek Messages cannot represent non-text system message'
  if (type === 'image' && role === 'assistant')
    return 'DeepSeek Messages supports images only in user messages and tool results'
  if (isSendable({ type, text: '', attachment: {}, name: '', arguments: '' }, role)) return undefined
  // Migration to v4 marks the types that it does not know.
  const shown = format < 4 ? `plugin:${brief(type)}` : brief(type)
  return `DeepSeek Messages cannot represent ${role === 'user' ? 'user/tool-result' : role} content ${shown}`
}

export const unsendableContent = problem({
  code: 'unsendable-content',
  title: { en: 'A message holds content that cannot be sent to the model', zh: '消息中含有无法发送给模型的内容' },
  cause: {
    en: 'A plugin or a tool wrote a nested list, bare strings, a prompt split into characters, a block of its own type, or a block with no type or text.',
    zh: '插件或工具写入了嵌套列表、裸字符串、被拆成单个字符的提问、自定义类型的内容块，或没有类型或文字的内容块。',
  },
  cost: COSTS.promptsFail,
  remedy: {
    en: '`repair` flattens, wraps or joins the content. A block that is still unsendable becomes text, with every word kept.',
    zh: '`repair` 会展平、封装或拼接这些内容。仍然无法发送的内容块会转为文本，一字不丢。',
  },
  forAuthor: {
    en: 'Make `content` a flat list of blocks that the host knows, such as `[{type: "text", text: "…"}]`. Put data of your own into the text.',
    zh: '请把 `content` 写成由宿主认识的内容块组成的单层列表，例如 `[{type: "text", text: "…"}]`。自定义数据请放进文字里。',
  },
  hostErrors: [
    /supports images only in user messages|cannot represent ((user\/tool-result|assistant|developer) content|non-text system)/,
  ],
  stage: 'shape',
  watch({ replay, format }, report) {
    // Migration refuses such content in older formats, which makes it a `message-shape`.
    if (format <= 2) return undefined
    const isBad = (block: unknown, role: Role): boolean => !isSendable(block, role) && !isRefusedOnRead(block, format)
    const messages = new SentMessages(replay, isBad)
    const developers = new DeveloperMessages()
    const rowsWithSections = new Set<number>()
    const streams = new Map<number, Edit[]>()
    return {
      on: { ...developers.on, 'agent/inbox/spliced': (event, row) => void messages.see(event, row) },
      surface(event, row) {
        const content = messages.see(event, row)
        if (content && sectionsOf(event)) rowsWithSections.add(row.row)
        if (content && event.type === 'assistant/message')
          streams.set(row.row, streamEdits(list(dataOf(event).stream), row.row))
      },
      end() {
        const sentDevelopers = developers.sent(replay.surface.nodes)
        for (const { copies, isSent } of messages.all()) {
          const [{ place, turn, type, blocks }] = copies
          const role = roleOf(type)
          const bad = blocks.filter((block) => isBad(block, role))
          const fatal = bad.findIndex(isUnmeasurable)
          const reachesModel = role === 'developer' ? sentDevelopers.has(place.seq) : isSent
          if (!reachesModel && fatal < 0) continue
          const block = bad[Math.max(fatal, 0)]
          const kind = name(dict(block).type)
          report(
            unsendable,
            { type, blockType: kind && brief(kind), hostError: refusal(block, role, format) },
            {
              place,
              turn,
              note: bad.some(isDict) ? nowText({ seq: place.seq, turn }) : undefined,
              mend: () => [
                ...copies.map((copy) =>
                  patch(
                    copy.place.row,
                    copy.path,
                    sendableBlocks(copy.blocks, role, rowsWithSections.has(copy.place.row)),
                  ),
                ),
                ...(streams.get(place.row) ?? []),
              ],
            },
          )
        }
      },
    }
  },
})
