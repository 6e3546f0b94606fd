import type { Simple } from 'zstd-codec'
import { failure } from '../errors.ts'
import { frameChecksum } from './checksum.ts'
import { loadCodecs } from './load.ts'
import { CHECKSUM_FLAG } from './walk.ts'

/** zstd-codec has a fixed heap and aborts on large input, so a longer line spans frames, which the host allows. */
const MAX_CONTENT = 1024 * 1024

export type Encoder = (content: Buffer) => Buffer

let loading: Promise<Encoder> | undefined

/** Loaded on first use: commands that only read should not pay for it. */
export function loadEncoder(): Promise<Encoder> {
  loading ??= createEncoder()
  return loading
}

async function createEncoder(): Promise<Encoder> {
  const [{ default: library }, { decompress }] = await Promise.all([
    import('zstd-codec'),
    import('fzstd'),
    loadCodecs(),
  ])
  const codec = await new Promise<Simple>((resolve) => library.ZstdCodec.run((zstd) => resolve(new zstd.Simple())))

  function encodeFrame(content: Buffer): Buffer {
    const compressed = codec.compress(content, 3)
    // A second implementation reads it back, so that one library's bug cannot vouch for itself.
    if (!compressed || !content.equals(decompress(compressed))) {
      throw failure('verification-failed', {
        en: 'A new frame did not decode to what was put in.',
        zh: '新生成的帧解码后与写入的内容不一致。',
      })
    }
    // zstd-codec cannot write a checksum.
    const frame = Buffer.concat([compressed, frameChecksum(content)])
    frame[4] = (frame[4] as number) | CHECKSUM_FLAG
    return frame
  }

  return (content) => {
    const frames: Buffer[] = []
    for (let at = 0; at < content.length; at += MAX_CONTENT) {
      frames.push(encodeFrame(content.subarray(at, at + MAX_CONTENT)))
    }
    return Buffer.concat(frames)
  }
}
