import { brief, type Dict, dict, isDict, list, name } from '../../json.ts'
import { isSendable, isUnmeasurable, type Role, roleOf, sendableBlocks, standIn } from '../../log/content.ts'
import { dataOf } from '../../log/events.ts'
import { type Edit, patch } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { SentMessages } from '../support/sent-messages.ts'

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
  title: 'A message holds content that cannot be sent to the model',
  cause:
    'A plugin or a tool wrote a nested list, bare strings, a prompt split into characters, a block of its own type, or a block with no type or text.',
  cost: 'The session opens, and every prompt fails.',
  remedy:
    '`repair` flattens, wraps or joins the content. A block that is still unsendable becomes text, with every word kept.',
  hostErrors: [
    /supports images only in user messages|cannot represent ((user\/tool-result|assistant|developer) content|non-text system)/,
  ],
  phase: 'shape',
  watch({ replay, format }, report) {
    // Migration refuses such content in older formats, which makes it a `message-shape`.
    if (format <= 2) return undefined
    const isBad = (block: unknown, role: Role): boolean => !isSendable(block, role) && !isRefusedOnRead(block, format)
    const messages = new SentMessages(replay, isBad)
    const streams = new Map<number, Edit[]>()
    return {
      event(event, row) {
        const content = messages.see(event, row)
        if (content && event.type === 'assistant/message')
          streams.set(row.row, streamEdits(list(dataOf(event).stream), row.row))
      },
      end() {
        for (const { copies, isSent } of messages.all()) {
          const [{ place, turn, type, blocks }] = copies
          const role = roleOf(type)
          const bad = blocks.filter((block) => isBad(block, role))
          const fatal = bad.findIndex(isUnmeasurable)
          if (!isSent && fatal < 0) continue
          const block = bad[Math.max(fatal, 0)]
          const kind = name(dict(block).type)
          report({
            rule: 'block',
            effect: 'unusable',
            since: 4,
            message: `${type} holds ${kind ? `a block of type ${brief(kind)}` : 'something that is not a block,'} which the model cannot be sent`,
            hostError: refusal(block, role, format),
            place,
            turn,
            ...(bad.some(isDict) && { note: `A block at seq ${place.seq} that the model cannot be sent is now text.` }),
            mend: () => [
              ...copies.map((copy) => patch(copy.place.row, copy.path, sendableBlocks(copy.blocks, role))),
              ...(streams.get(place.row) ?? []),
            ],
          })
        }
      },
    }
  },
})
