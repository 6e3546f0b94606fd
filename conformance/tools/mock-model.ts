// A scripted model on loopback. It speaks the Messages protocol to the v4 host, and Chat Completions to the older ones.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'

export interface Message {
  role: string
  content: string | null | Record<string, any>[]
}

/** The body of a request, as the host sent it. */
export interface ModelRequest {
  model: string
  messages: Message[]
  tools?: Record<string, any>[]
}

export type Block = { text: string } | { thinking: string } | { tool: string; input: object; id?: string }

/** The blocks of an answer; or an HTTP error; or blocks after which the stream stays open until the host gives up. */
export type Reply = Block[] | { status: number; message: string } | { unfinished: Block[] }

export interface Model {
  url: string
  requests: ModelRequest[]
  close(): void
}

export function blocksOf(message?: Message): Record<string, any>[] {
  return typeof message?.content === 'string' ? [{ type: 'text', text: message.content }] : (message?.content ?? [])
}

/** Like a real provider, the model refuses a history in which a tool call and its result are not neighbours. */
function refusal(messages: Message[]): Reply | undefined {
  const idsAt = (at: number, type: string, key: string): string[] =>
    blocksOf(messages[at]).flatMap((block) => (block.type === type ? block[key] : []))
  const calls = (at: number): string[] => idsAt(at, 'tool_use', 'id')
  const results = (at: number): string[] => idsAt(at, 'tool_result', 'tool_use_id')
  for (const at of messages.keys()) {
    const unanswered = calls(at).find((id) => !results(at + 1).includes(id))
    if (unanswered !== undefined)
      return { status: 400, message: `messages.${at}: tool_use ${unanswered} has no tool_result in the next message` }
    const unasked = results(at).find((id) => !calls(at - 1).includes(id))
    if (unasked !== undefined)
      return { status: 400, message: `messages.${at}: tool_result ${unasked} has no tool_use in the previous message` }
  }
  return undefined
}

const piecesOf = (text: string): string[] => text.match(/.{1,12}/gsu) ?? []
const newCallId = (): string => `call_${randomUUID().slice(0, 8)}`
const inputTokens = ({ messages }: ModelRequest): number => 100 + (JSON.stringify(messages).length >> 2)
const callsTool = (blocks: Block[]): boolean => blocks.some((block) => 'tool' in block)

/** The server-sent events of an answer: those that carry its blocks, and those that finish it. */
type Protocol = (request: ModelRequest, blocks: Block[]) => { body: string[]; ending: string[] }

const messagesProtocol: Protocol = (request, blocks) => {
  const event = (type: string, rest: object = {}): string =>
    `event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`
  const usage = { input_tokens: inputTokens(request), output_tokens: 0 }
  const message = { id: 'msg_mock', type: 'message', role: 'assistant', model: request.model, content: [], usage }
  const streamed = (block: Block): [start: object, deltas: object[]] => {
    if ('tool' in block)
      return [
        { type: 'tool_use', id: block.id ?? newCallId(), name: block.tool, input: {} },
        piecesOf(JSON.stringify(block.input)).map((piece) => ({ type: 'input_json_delta', partial_json: piece })),
      ]
    const [type, whole] = 'thinking' in block ? ['thinking', block.thinking] : ['text', block.text]
    return [{ type, [type]: '' }, piecesOf(whole).map((piece) => ({ type: `${type}_delta`, [type]: piece }))]
  }
  return {
    body: [
      event('message_start', { message }),
      ...blocks
        .map(streamed)
        .flatMap(([start, deltas], index) => [
          event('content_block_start', { index, content_block: start }),
          ...deltas.map((delta) => event('content_block_delta', { index, delta })),
          event('content_block_stop', { index }),
        ]),
    ],
    ending: [
      event('message_delta', {
        delta: { stop_reason: callsTool(blocks) ? 'tool_use' : 'end_turn' },
        usage: { output_tokens: 20 },
      }),
      event('message_stop'),
    ],
  }
}

const chatProtocol: Protocol = (request, blocks) => {
  const event = (choice: object, rest: object = {}): string =>
    `data: ${JSON.stringify({ id: 'chat_mock', model: request.model, choices: [{ index: 0, ...choice }], ...rest })}\n\n`
  let callCount = 0
  const deltasOf = (block: Block): object[] => {
    if ('text' in block) return piecesOf(block.text).map((piece) => ({ content: piece }))
    if ('thinking' in block) return piecesOf(block.thinking).map((piece) => ({ reasoning_content: piece }))
    const index = callCount++
    return [
      { index, id: block.id ?? newCallId(), type: 'function', function: { name: block.tool, arguments: '' } },
      ...piecesOf(JSON.stringify(block.input)).map((piece) => ({ index, function: { arguments: piece } })),
    ].map((call) => ({ tool_calls: [call] }))
  }
  const usage = { prompt_tokens: inputTokens(request), completion_tokens: 20 }
  return {
    body: blocks.flatMap(deltasOf).map((delta) => event({ delta })),
    ending: [
      event({ delta: {}, finish_reason: callsTool(blocks) ? 'tool_calls' : 'stop' }, { usage }),
      'data: [DONE]\n\n',
    ],
  }
}

function send(response: ServerResponse, protocol: Protocol, request: ModelRequest, reply: Reply): void {
  if ('status' in reply) {
    const error = { type: reply.status < 500 ? 'invalid_request_error' : 'api_error', message: reply.message }
    response
      .writeHead(reply.status, { 'content-type': 'application/json' })
      .end(JSON.stringify({ type: 'error', error }))
    return
  }
  const { body, ending } = protocol(request, 'unfinished' in reply ? reply.unfinished : reply)
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(body.join(''))
  if (!('unfinished' in reply)) response.end(ending.join(''))
}

const PROTOCOLS = { '/messages': messagesProtocol, '/chat/completions': chatProtocol }

export async function startModel(
  reply: (request: ModelRequest) => Reply | Promise<Reply> = () => [{ text: 'Noted.' }],
): Promise<Model> {
  const requests: ModelRequest[] = []
  const server = createServer(async (incoming, response) => {
    const protocol = Object.entries(PROTOCOLS).find(([ending]) => incoming.url?.split('?')[0]?.endsWith(ending))?.[1]
    // A host that is stopped may leave a request half sent.
    const request = (await json(incoming).catch(() => undefined)) as ModelRequest | undefined
    if (!protocol || !request) return void response.writeHead(404).end()
    requests.push(request)
    send(response, protocol, request, refusal(request.messages) ?? (await reply(request)))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  }
}
