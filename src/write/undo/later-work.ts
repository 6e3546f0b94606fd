import path from 'node:path'
import type { Context } from '../../context/context.ts'
import { type Content, compare } from '../../home/file-state.ts'
import { encodingByName, parseLogName } from '../../home/names.ts'
import { isFromOpening } from '../../log/events.ts'
import { withLog } from '../../log/file.ts'
import { scanLog } from '../../log/layout.ts'

/** A log has gained events at its end. Of any other change we know only that there was one. */
export type LaterWork = 'changed' | { turns: number; events: number }

/** What has happened to a file since we left it with `content`; `undefined` if none of it is work. */
export async function readLaterWork(
  context: Context,
  file: string,
  content: Content | undefined,
): Promise<LaterWork | undefined> {
  if (!content || !file.includes('.jsonl') || compare(file, content) !== 'grown') return 'changed'
  const name = {
    path: file,
    encoding: encodingByName(path.basename(file)),
    format: parseLogName(path.basename(file))?.format,
  }
  let [turns, events] = [0, 0]
  await withLog(name, context.pace, (log) =>
    scanLog(log, {
      row({ offset, event, count }) {
        if (offset < content.size || isFromOpening(event)) return
        events += count
        if (event.type === 'turn/start') turns++
      },
    }),
  )
  return events === 0 ? undefined : { turns, events }
}
