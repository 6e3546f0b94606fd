import { type Dict, dict, isCount, list, type Patch, type Path, sameJson } from '../json.ts'
import { dataOf, type LogEvent, messageOf } from './events.ts'
import { deltaTypeOf, packedMembers } from './packed.ts'

/** Where a chunk is stored: in a row of its own (v0, v1) or inside a message's stream. */
interface ChunkSite {
  row: number
  path: Path
}

export interface StreamBlock {
  index: unknown
  type: unknown
  deltas: (readonly unknown[])[]
  /** The first non-empty call id and name that any delta gave. */
  firstId?: unknown
  firstName?: unknown
  id?: unknown
  name?: unknown
  ended?: { block: Readonly<Dict>; site: ChunkSite }
  callDeltas: ChunkSite[]
}

const CHUNK_PATH: Path = ['data', 'chunk']
const PACKED_PATH: Path = ['data']

/** Rebuilds a message from the chunks of one model call, as the host does before it publishes a migration. */
export class Stream {
  readonly blocks: StreamBlock[] = []
  /** Some record cannot be expanded. */
  malformed = false
  usage: unknown
  finish: { chunk: Readonly<Dict>; site: ChunkSite } | undefined
  private readonly byIndex = new Map<unknown, StreamBlock>()

  static embeddedIn(event: LogEvent, row: number): Stream {
    const stream = new Stream()
    list(dataOf(event).stream).forEach((item, position) => {
      const record = dict(item)
      if (record.type !== 'chunk') stream.addRun(record.type, record, row, ['data', 'stream', position])
      else stream.addChunk(dict(record.chunk), row, ['data', 'stream', position, 'chunk'])
      if (!Number.isSafeInteger(record.type === 'chunk' ? record.time : record.time0)) stream.malformed = true
    })
    return stream
  }

  addRow(event: LogEvent, row: number): void {
    if (event.type === 'assistant/chunk') this.addChunk(dict(dataOf(event).chunk), row, CHUNK_PATH)
    else this.addRun(event.type, dataOf(event), row, PACKED_PATH)
  }

  private addRun(type: unknown, run: Readonly<Dict>, row: number, path: Path): void {
    const deltaType = deltaTypeOf(type)
    const members = packedMembers(type, run)
    if (!deltaType || !isCount(run.index) || list(run.dt).length !== members.length - 1) this.malformed = true
    else this.addDeltas(deltaType, run, members, row, path)
  }

  private addChunk(chunk: Readonly<Dict>, row: number, path: Path): void {
    const { type } = chunk
    if (type === 'text-delta' || type === 'reasoning-delta') this.addDeltas(type, chunk, [chunk.text], row, path)
    else if (type === 'tool-call-delta') this.addDeltas(type, chunk, [chunk.argumentsDelta], row, path)
    else if (type === 'block-start') this.block(chunk.index, chunk.blockType)
    else if (type === 'usage') this.usage = chunk.usage
    else if (type === 'finish') this.finish = { chunk, site: { row, path } }
    else if (type !== 'block-end') this.malformed = true
    else this.block(chunk.index, dict(chunk.block).type).ended ??= { block: dict(chunk.block), site: { row, path } }
  }

  private addDeltas(type: string, record: Readonly<Dict>, members: readonly unknown[], row: number, path: Path): void {
    const isCall = type === 'tool-call-delta'
    const block = this.block(record.index, isCall ? 'tool-call' : type === 'text-delta' ? 'text' : 'reasoning')
    block.deltas.push(members)
    if (!isCall) return
    block.callDeltas.push({ row, path })
    block.id = record.id
    block.name = record.name || block.name
    block.firstId ||= record.id
    block.firstName ||= record.name
  }

  private block(index: unknown, type: unknown): StreamBlock {
    let block = this.byIndex.get(index)
    if (!block) {
      block = { index, type, deltas: [], callDeltas: [] }
      this.byIndex.set(index, block)
      this.blocks.push(block)
    }
    return block
  }

  get isEmpty(): boolean {
    return this.blocks.length === 0 && !this.finish && this.usage === undefined && !this.malformed
  }

  /** The stream's side of the message's nth tool call. */
  callBlock(nth: number): StreamBlock | undefined {
    return this.blocks.filter((block) => block.type === 'tool-call')[nth]
  }

  /** The first part of the message that the stream does not rebuild. */
  disagreement(event: LogEvent): 'content' | 'usage' | 'replay state' | undefined {
    const { interrupted, usage } = dataOf(event)
    const message = messageOf(event)
    const all = this.blocks.map(assemble)
    const dropsCalls = dict(this.finish?.chunk.reason).kind === 'max-tokens'
    const kept = all.map((block) =>
      interrupted === true
        ? (block.type === 'text' || block.type === 'reasoning') && String(block.text).trim() !== ''
        : !(dropsCalls && block.type === 'tool-call'),
    )
    const content = all.filter((_, position) => kept[position])
    if (!sameJson(content, message.content)) return 'content'
    if (!sameJson(this.usage, usage)) return 'usage'

    let replayState = this.finish?.chunk.replayState
    const { response, blocks } = dict(replayState)
    if (Array.isArray(blocks) && blocks.length !== all.length) replayState = undefined
    else if (Array.isArray(blocks) && dropsCalls) replayState = { response, blocks: blocks.filter((_, i) => kept[i]) }
    return sameJson(replayState, dict(message.source).replayState) ? undefined : 'replay state'
  }
}

function assemble(block: StreamBlock): Readonly<Dict> {
  if (block.ended) return block.ended.block
  const text = block.deltas.flat().join('')
  if (block.type !== 'tool-call') return { type: block.type, text }
  return { type: block.type, id: block.id ?? `call-${block.index}`, name: block.name ?? '', arguments: text }
}

export interface RowPatch {
  row: number
  patch: Patch
}

/** What must change in the stream when these members of a message's block change. */
export function streamPatches(block: StreamBlock | undefined, members: Dict): RowPatch[] {
  return Object.entries(members).flatMap(([key, value]) => {
    const sites = key === 'id' || key === 'name' ? [...(block?.callDeltas ?? [])] : []
    if (block?.ended) sites.push({ row: block.ended.site.row, path: [...block.ended.site.path, 'block'] })
    return sites.map(({ row, path }) => ({ row, patch: { path: [...path, key], value } }))
  })
}
