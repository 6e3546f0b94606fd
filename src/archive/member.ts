// What every reader of an archive hands out. The readers write nothing, and trust no name.

import type { Pace } from '../pace.ts'

/** `cut` leaves a true start of the bytes. After `corrupt` any of them may be wrong. */
export type Ending = 'whole' | 'cut' | 'corrupt'

export interface Member {
  /** As the archive spells it. */
  name: string
  /** `other` is a symbolic link, a device or a pipe. */
  kind: 'file' | 'folder' | 'hard-link' | 'other'
  /** What the archive claims, where it says so ahead of the bytes. */
  size?: number | undefined
  /** For a hard link: the earlier member that has its bytes. */
  target?: string | undefined
}

export interface Sink {
  write(bytes: Uint8Array): void
  end(ending: Ending): void
}

/** Told of each member in turn. It returns a sink for those whose bytes it wants. */
export type Receiver = (member: Member) => Sink | undefined

/** Its result is about the archive as a whole. */
export type ArchiveReader = (file: string, receive: Receiver, pace: Pace) => Promise<Ending>
