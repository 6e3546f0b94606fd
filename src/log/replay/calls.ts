import { type Dict, dict, list, name, sameJson } from '../../json.ts'
import type { Position } from '../drafts.ts'
import { dataOf, type LogEvent, messageOf, resultCallId } from '../events.ts'
import { type Place, placeOf, type Row } from '../rows.ts'
import type { Stream, StreamBlock } from '../stream.ts'

/** An assistant message that announces tool calls, with what a repair needs in order to edit it. */
export interface Advertiser {
  place: Place
  event: LogEvent
  stream: Stream
  /** Blocks that mends have added to its content. */
  added: number
}

export interface Call {
  /** The id in the log, and the one it should have: they differ if that is empty or taken. */
  storedId: unknown
  id: string
  name: unknown
  arguments: unknown
  /** The block that announced the call, unless there was none. */
  block?: { message: Advertiser; position: number; streamed: StreamBlock | undefined }
  started?: Place
  /** The row of an assistant message that came while the call still had no result. */
  overtakenAt?: number
  result?: { place: Place; synthetic: boolean }
}

/** Calls that a step ended without answering. */
export interface Abandoned {
  calls: Call[]
  position: Position
  /** The row before which their results belong. */
  before: number
}

/** Pairs tool-call blocks, `tool/call` events and results within a step. */
export class Calls {
  /** Calls of the open or last step. A late result can still find its call here. */
  private calls: Call[] = []
  private byStoredId = new Map<unknown, Call[]>()
  private position: Position = { turn: 0, step: 0 }
  pending = 0
  /** The step's latest assistant message. */
  message: Advertiser | undefined
  /** The calls that the latest assistant message announced. */
  advertised: Call[] = []
  /** The call that the latest `tool/call` or result belongs to, and what was stored for it before that row. */
  current: Call | undefined
  repeated: Call['started'] | Call['result']

  /** Ends the step, and returns what it left unanswered. */
  turnOver(next: Position, before: number): Abandoned | undefined {
    const abandoned = this.pending > 0 ? this.calls.filter((call) => !call.result) : undefined
    const { position } = this
    if (this.calls.length > 0) {
      this.calls = []
      this.byStoredId = new Map()
    }
    this.pending = 0
    this.message = undefined
    this.position = next
    return abandoned && { calls: abandoned, position, before }
  }

  /** The call that is running now, to which a sub-call or an approval belongs. */
  get running(): Call | undefined {
    return this.calls.find((call) => call.started && !call.result)
  }

  advertise(event: LogEvent, row: Row, stream: Stream): void {
    const message: Advertiser = { place: placeOf(row), event, stream, added: 0 }
    const streamedCalls = stream.blocks.filter((block) => block.type === 'tool-call')
    for (const call of this.pending > 0 ? this.advertised : []) if (call.started) call.overtakenAt = row.row
    this.message = message
    this.advertised = []
    list(messageOf(event).content).forEach((item, position) => {
      const block = dict(item)
      if (block.type !== 'tool-call') return
      const streamed = streamedCalls[this.advertised.length]
      const call = this.add(block.id, block, `${row.seq}_${position}`, name(streamed?.firstId))
      call.block = { message, position, streamed }
      this.advertised.push(call)
    })
  }

  start(event: LogEvent, row: Row): void {
    const data = dataOf(event)
    const waits = (call: Call): boolean => !call.started && !call.result
    const alike = (call: Call): boolean => call.name === data.name && sameJson(call.arguments, data.arguments)
    const sameId = this.byStoredId.get(data.callId) ?? []
    const call =
      sameId.find((other) => waits(other) && alike(other)) ??
      sameId.find(waits) ??
      sameId.find(alike) ??
      this.calls.find((other) => waits(other) && alike(other)) ??
      this.add(data.callId, data, `${row.seq}`)
    if (call.storedId !== data.callId) this.byStoredId.set(data.callId, [...sameId, call])
    this.current = call
    this.repeated = call.started ?? call.result
    call.started ??= placeOf(row)
  }

  answer(event: LogEvent, row: Row): void {
    const storedId = resultCallId(event)
    const cited = list(event.sourceEventSeqs)[0]
    const isCited = (call: Call): boolean => !call.result && call.started !== undefined && call.started.seq === cited
    const sameId = this.byStoredId.get(storedId) ?? []
    const call =
      sameId.find(isCited) ??
      sameId.find((other) => !other.result) ??
      this.calls.find(isCited) ??
      sameId.at(-1) ??
      this.add(storedId, {}, `${row.seq}`)
    const { code } = dict(dataOf(event).error)
    const synthetic = code === 'TOOL_OUTCOME_UNKNOWN' || code === 'TOOL_NOT_STARTED'
    this.current = call
    this.repeated = call.result
    if (!call.result) this.pending--
    if (!call.result || (call.result.synthetic && !synthetic)) call.result = { place: placeOf(row), synthetic }
  }

  private add(storedId: unknown, fields: Readonly<Dict>, unique: string, streamedId?: string): Call {
    const wanted = name(storedId) ?? streamedId ?? `call_restored_${unique}`
    const namesakes = this.byStoredId.get(storedId) ?? []
    const taken = (name(storedId) ? namesakes : this.calls).some((call) => call.id === wanted && !call.result)
    const id = taken ? `${wanted}_${unique}` : wanted
    const call: Call = { storedId, id, name: fields.name, arguments: fields.arguments }
    namesakes.push(call)
    this.byStoredId.set(storedId, namesakes)
    this.calls.push(call)
    this.pending++
    return call
  }
}
