import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { imageMeta } from 'image-meta'
import { ifPresent } from '../errors.ts'
import { LIMITS } from '../limits.ts'

/** What a message says about an image, and what the host compares with the stored bytes before each request. */
export interface ImageFacts {
  mediaType: string
  bytes: number
  width: number
  height: number
}

export type StoredImage = ImageFacts | 'missing' | 'corrupt'

const MEDIA_TYPES: Record<string, string> = {
  png: 'image/png',
  jpg: 'image/jpeg',
  webp: 'image/webp',
  gif: 'image/gif',
}

/** The host's store of attached images, each under the SHA-256 of its bytes. */
export class Attachments {
  readonly folder: string
  private readonly images = new Map<unknown, StoredImage>()

  /** `locate` says where to read a file of the store, for a look at a home as it would be after a change. */
  constructor(
    home: string,
    private readonly locate: (file: string) => string | undefined = (file) => file,
  ) {
    this.folder = path.join(home, 'attachments')
  }

  image(id: unknown): StoredImage {
    const image = this.images.get(id) ?? this.read(id)
    this.images.set(id, image)
    return image
  }

  private read(id: unknown): StoredImage {
    const digest = /^sha256:([0-9a-f]{64})$/.exec(String(id))?.[1]
    const file = digest && this.locate(path.join(this.folder, 'v1', 'objects', digest.slice(0, 2), digest))
    const stats = file ? ifPresent(() => fs.statSync(file)) : undefined
    if (!file || !stats?.isFile()) return 'missing'
    if (stats.size > LIMITS.imageBytes) return 'corrupt'
    const bytes = fs.readFileSync(file)
    return (createHash('sha256').update(bytes).digest('hex') === digest && factsOf(bytes)) || 'corrupt'
  }
}

function factsOf(bytes: Buffer): ImageFacts | undefined {
  try {
    const { type = '', width, height, orientation = 1 } = imageMeta(bytes)
    const mediaType = MEDIA_TYPES[type]
    // EXIF orientations from 5 on turn the picture on its side.
    const size = orientation >= 5 ? { width: height, height: width } : { width, height }
    return mediaType ? { mediaType, bytes: bytes.length, ...size } : undefined
  } catch {
    return undefined
  }
}
