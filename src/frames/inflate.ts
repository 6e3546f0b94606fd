import { ZSTDDecoder } from 'zstddec/stream'
import { LIMITS, pastLimit } from '../limits.ts'
import type { ByteSource } from './source.ts'

/** The C functions of libzstd that zstddec ships as WebAssembly. */
interface Libzstd {
  memory: WebAssembly.Memory
  malloc(bytes: number): number
  ZSTD_createDCtx(): number
  ZSTD_freeDCtx(context: number): number
  ZSTD_decompressStream(context: number, output: number, input: number): number
}

let libzstd: Libzstd

/**
 * zstddec's own loop ignores error codes: on a bad checksum it yields empty chunks for ever. Calling libzstd
 * directly gives us the codes, and one context for all frames. package.json pins the version for this reason.
 */
class Loader extends ZSTDDecoder {
  override _init(result: WebAssembly.WebAssemblyInstantiatedSource): void {
    super._init(result)
    libzstd = result.instance.exports as unknown as Libzstd
  }
}

export function loadInflater(): Promise<void> {
  return new Loader().init()
}

const INPUT_BYTES = 128 * 1024
const OUTPUT_BYTES = 2 * 1024 * 1024

let heap = Buffer.alloc(0)
let heapWords = new Uint32Array(0)

/** Growing the WebAssembly memory detaches every view of it. */
function refreshViews(): void {
  if (heapWords.length > 0) return
  heap = Buffer.from(libzstd.memory.buffer)
  heapWords = new Uint32Array(libzstd.memory.buffer)
}

/** Decodes one frame at a time, in pieces of bounded size. libzstd verifies the checksum. */
export class Inflater {
  private static readonly idle: Inflater[] = []

  /** `done` and `failed` are final; `cut` means that the input ended before the frame did. */
  state: 'more' | 'done' | 'failed' | 'cut' = 'done'
  private position = 0
  private context = libzstd.ZSTD_createDCtx()
  private readonly input = libzstd.malloc(INPUT_BYTES)
  private readonly output = libzstd.malloc(OUTPUT_BYTES)
  /** Word index of a ZSTD_inBuffer followed by a ZSTD_outBuffer: pointer, size and position each. */
  private readonly buffers = libzstd.malloc(24) / 4
  private readonly piece = Buffer.allocUnsafe(OUTPUT_BYTES)
  private source: ByteSource | undefined
  private start = 0
  private end = 0
  private decoded = 0
  private feedBytes = INPUT_BYTES

  static borrow(): Inflater {
    return Inflater.idle.pop() ?? new Inflater()
  }

  giveBack(): void {
    this.source = undefined
    Inflater.idle.push(this)
  }

  /** `header` is fed before the range, in place of a frame header that was destroyed. */
  begin(source: ByteSource, start: number, end: number, header?: Buffer, feedBytes = INPUT_BYTES): void {
    if (this.state !== 'done') {
      libzstd.ZSTD_freeDCtx(this.context)
      this.context = libzstd.ZSTD_createDCtx()
    }
    refreshViews()
    this.state = 'more'
    this.source = source
    this.start = this.position = start
    this.end = end
    this.decoded = 0
    this.feedBytes = feedBytes
    this.setInput(header?.copy(heap, this.input) ?? 0)
  }

  /** The next piece of text, valid until the next call. */
  next(): Buffer {
    const length = this.decode()
    heap.copy(this.piece, 0, this.output, this.output + length)
    return this.piece.subarray(0, length)
  }

  /** The same without a copy, valid until any inflater is used. */
  peek(): Buffer {
    const length = this.decode()
    return heap.subarray(this.output, this.output + length)
  }

  /** Decodes the rest and throws it away. True if the frame is whole and right. */
  verify(): boolean {
    while (this.state === 'more') this.decode()
    return this.state === 'done'
  }

  private decode(): number {
    const at = this.buffers
    refreshViews()
    heapWords[at + 3] = this.output
    heapWords[at + 4] = OUTPUT_BYTES
    heapWords[at + 5] = 0
    let length = 0
    while (this.state === 'more' && length < OUTPUT_BYTES) {
      const starved = heapWords[at + 2] === heapWords[at + 1] && !this.feed()
      const result = libzstd.ZSTD_decompressStream(this.context, (at + 3) * 4, at * 4)
      refreshViews()
      const before = length
      length = heapWords[at + 5] as number
      if (result <= 0) this.state = result === 0 ? 'done' : 'failed'
      else if (starved && length === before) this.state = 'cut'
    }
    this.decoded += length
    checkExpansion(this.decoded, this.position - this.start)
    return length
  }

  private feed(): boolean {
    const source = this.source as ByteSource
    const length = Math.min(this.end - this.position, this.feedBytes)
    if (length <= 0) return false
    const from = source.locate(this.position, length)
    source.window.copy(heap, this.input, from, from + length)
    this.position += length
    this.setInput(length)
    return true
  }

  private setInput(length: number): void {
    heapWords[this.buffers] = this.input
    heapWords[this.buffers + 1] = length
    heapWords[this.buffers + 2] = 0
  }
}

export function checkExpansion(decoded: number, compressed: number): void {
  if (decoded > LIMITS.expansionFloor + LIMITS.expansionRatio * compressed) {
    throw pastLimit({
      en: `The data expands to more than ${LIMITS.expansionRatio} times its size`,
      zh: `数据解压后超过原大小的 ${LIMITS.expansionRatio} 倍`,
    })
  }
}
