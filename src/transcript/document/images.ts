import fs from 'node:fs'
import path from 'node:path'
import { errno } from '../../errors.ts'
import type { Attachments } from '../../home/attachments.ts'
import { mebibytes } from '../../limits.ts'
import type { Text } from '../../text/text.ts'
import type { Attached } from './parts.ts'

const MiB = 1024 * 1024
const MOST_BYTES_EACH = 8 * MiB
const MOST_BYTES_IN_ALL = 48 * MiB
/** A small file can claim a size that would take all of a browser's memory. */
const MOST_PIXELS = 64_000_000

export const WHY_LEFT_OUT = {
  missing: { en: 'its file is missing', zh: '文件已丢失' },
  damaged: { en: 'its file is damaged or cannot be read', zh: '文件已损坏或无法读取' },
  unsupported: { en: 'only PNG, JPEG, WebP and GIF are shown', zh: '只显示 PNG、JPEG、WebP 和 GIF' },
  large: { en: 'it is too large for this page', zh: '图片过大，未放入本页' },
  full: {
    en: `a page holds at most ${mebibytes(MOST_BYTES_IN_ALL)} of images`,
    zh: `一个页面最多包含 ${mebibytes(MOST_BYTES_IN_ALL)} 的图片`,
  },
} satisfies Record<string, Text>

export type LeftOut = keyof typeof WHY_LEFT_OUT

export interface ImageCounts {
  embedded: number
  /** How many are only named, for each reason. */
  leftOut: Partial<Record<LeftOut, number>>
}

export interface Embedded {
  address: string
  width: number
  height: number
}

/** Reads attached images into a page. The type comes from the bytes and never from the log, so an SVG cannot get in. */
export class ImageEmbedder {
  readonly counts: ImageCounts = { embedded: 0, leftOut: {} }
  private bytesLeft = MOST_BYTES_IN_ALL

  constructor(private readonly store: Attachments) {}

  embed(image: Attached): Embedded | LeftOut {
    let result: Embedded | LeftOut
    try {
      result = this.read(image)
    } catch (error) {
      if (errno(error) === undefined) throw error
      result = errno(error) === 'ENOENT' ? 'missing' : 'damaged'
    }
    if (typeof result === 'string') this.counts.leftOut[result] = (this.counts.leftOut[result] ?? 0) + 1
    else this.counts.embedded++
    return result
  }

  private read({ id, mediaType = 'image/png' }: Attached): Embedded | LeftOut {
    const digest = typeof id === 'string' && /^sha256:([0-9a-f]{64})$/.exec(id)?.[1]
    if (!digest) return 'missing'
    const file = path.join(this.store.folder, 'v1', 'objects', digest.slice(0, 2), digest)
    const { size } = fs.statSync(file)
    if (size > MOST_BYTES_EACH) return 'large'
    if (size > this.bytesLeft) return 'full'
    const facts = this.store.image(id)
    if (facts === 'missing') return facts
    if (facts === 'corrupt') return /^image\/(png|jpeg|webp|gif)$/.test(mediaType) ? 'damaged' : 'unsupported'
    const { width, height } = facts
    if (width * height > MOST_PIXELS) return 'large'
    this.bytesLeft -= size
    return { address: `data:${facts.mediaType};base64,${fs.readFileSync(file, 'base64')}`, width, height }
  }
}
