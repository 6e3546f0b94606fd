import xxhash, { type XXHashAPI } from 'xxhash-wasm'

let hasher: XXHashAPI

export async function loadHasher(): Promise<void> {
  hasher = await xxhash()
}

/** The four bytes that end a zstd frame: the low half of XXH64 over its content. */
export function frameChecksum(content: Uint8Array): Buffer {
  const checksum = Buffer.alloc(4)
  checksum.writeUInt32LE(Number(hasher.h64Raw(content) & 0xffffffffn))
  return checksum
}

/** 52 bits that stand for a text, where keeping the text would cost too much memory. */
export function fingerprint(text: string): number {
  return Number(hasher.h64(text) >> 12n)
}

/** XXH64 over bytes that come in pieces. It tells accidental changes, and is no defence against deliberate ones. */
export class RunningHash {
  private readonly state = hasher.create64()

  add(bytes: Uint8Array): void {
    this.state.update(bytes)
  }

  result(): string {
    return this.state.digest().toString(16)
  }
}
