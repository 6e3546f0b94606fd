import type { Content } from '../../home/file-state.ts'
import type { Generation } from '../../home/sessions.ts'
import { type LogFile, withLog } from '../../log/file.ts'
import { type Layout, scanLog } from '../../log/layout.ts'
import { isInSequence } from '../../repair/sequence.ts'
import { stageOpened } from '../../write/stage.ts'
import type { Job } from './job.ts'

/** A log of the home as it was at one moment, in a scratch file of the backup. */
export interface Snapshot extends Content {
  staged: string
  isSound: boolean
  /** Whether the bytes from this offset on are whole and in order. */
  isSoundFrom(offset: number): boolean
}

/** Leaves out a last frame or line that is not complete, since a host may be writing it. */
function settledEnd({ source, encoding }: LogFile, { damage }: Layout): number {
  const last = damage.at(-1)
  if (last?.end !== source.size) return source.size
  if (encoding === 'zstd') return last.fault === 'torn' ? last.start : source.size
  let [offset, end] = [last.start, last.start]
  for (const chunk of source.chunks(last.start)) {
    if (chunk.includes(0x0a)) end = offset + chunk.lastIndexOf(0x0a) + 1
    offset += chunk.length
  }
  return end
}

/** Takes no lock. A host only appends, and our own writes replace the file, so the bytes that were opened hold still. */
export function takeSnapshot({ source, vault }: Job, log: Generation): Promise<Snapshot> {
  return withLog(log, source.pace, async (file) => {
    const layout = await scanLog(file)
    const end = settledEnd(file, layout)
    const copy = await stageOpened(vault, file.source, end)
    const damage = [...layout.damage.filter(({ start }) => start < end), ...file.source.unreadable]
    const isSoundFrom = (offset: number): boolean =>
      damage.every((range) => range.end <= offset) && layout.runs.slice(1).every((run) => run.offset < offset)
    return { ...copy, isSound: layout.header !== undefined && damage.length === 0 && isInSequence(layout), isSoundFrom }
  })
}
