const SLOTS = 4
export const SLOT_BYTES = 1024 * 1024
const [FILLED, FREED, CLOSED, LENGTHS] = [0, 1, 2, 3]
const CONTROL_BYTES = aligned(4 * (LENGTHS + SLOTS))

/** V8 copies into shared memory byte by byte, unless both sides start on a word. */
export function aligned(offset: number): number {
  return (offset + 7) & ~7
}

/** Slots of shared memory that one thread fills and another empties, in order. Both sides block. */
export class Ring {
  private readonly control: Int32Array
  private turn = 0

  constructor(readonly memory = new SharedArrayBuffer(CONTROL_BYTES + SLOTS * SLOT_BYTES)) {
    this.control = new Int32Array(memory, 0, LENGTHS + SLOTS)
  }

  /** The next slot to fill; `undefined` once the reader has closed the ring. */
  vacant(): Buffer | undefined {
    const full = this.turn - SLOTS
    while (Atomics.load(this.control, FREED) === full) Atomics.wait(this.control, FREED, full)
    return Atomics.load(this.control, CLOSED) ? undefined : this.slot(SLOT_BYTES)
  }

  /** An empty slot ends the stream. */
  publish(length: number): void {
    Atomics.store(this.control, LENGTHS + (this.turn % SLOTS), length)
    this.signal(FILLED, ++this.turn)
  }

  /** Frees the slot from the call before, and waits for the next. */
  take(timeoutMs: number): Buffer | undefined {
    this.signal(FREED, this.turn)
    while (Atomics.load(this.control, FILLED) === this.turn) {
      if (Atomics.wait(this.control, FILLED, this.turn, timeoutMs) === 'timed-out') return undefined
    }
    const slot = this.slot(Atomics.load(this.control, LENGTHS + (this.turn % SLOTS)))
    this.turn++
    return slot
  }

  close(): void {
    Atomics.store(this.control, CLOSED, 1)
    this.signal(FREED, -SLOTS - 1)
  }

  private slot(length: number): Buffer {
    return Buffer.from(this.memory, CONTROL_BYTES + (this.turn % SLOTS) * SLOT_BYTES, length)
  }

  private signal(counter: number, value: number): void {
    Atomics.store(this.control, counter, value)
    Atomics.notify(this.control, counter)
  }
}
