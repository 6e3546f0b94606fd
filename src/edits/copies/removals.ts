// A record of what the user took out of this home, so that no import brings it back. It outlives the backups, and an
// undo deletes it. It holds marks and no text. docs/content.md describes the format.

import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { type Context, unlessLocalFailure } from '../../context/context.ts'
import { failure, ifPresent } from '../../errors.ts'
import { groupBy } from '../../group-by.ts'
import { isUndone, readOperations, sessionsOf } from '../../home/journal.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { readSideFile } from '../../home/side-file.ts'
import { dict, parseJson } from '../../json.ts'
import { LIMITS } from '../../limits.ts'
import { dataOf } from '../../log/events.ts'
import type { Change } from '../../write/commit/commit.ts'
import { type ScratchSpace, stageText } from '../../write/stage.ts'
import { originalId } from './names.ts'
import { Trail } from './trail.ts'

const VERSION = 1
const FOLDER = 'removed'

export interface Removal {
  session: string
  /** The whole session went, and not only its last turns. */
  whole: boolean
  marks: number[]
}

/** The change that records the removal of a session, or of its turns after `lastKept`. It belongs in the same part. */
export async function recordRemoval(
  context: Context,
  space: ScratchSpace,
  entry: SessionEntry,
  lastKept?: number,
): Promise<Change[]> {
  if (context.home.dir === undefined) return []
  const trail = new Trail()
  let [turn, kept] = [0, 0]
  await context
    .replay(entry, (row, replay) => {
      if (row.event.type === 'turn/start') turn = Number(dataOf(row.event).turn)
      trail.visit(row, replay)
      if (turn <= (lastKept ?? -1)) kept = trail.steps.length
    })
    .catch(unlessLocalFailure)
  const marks = trail.steps.slice(kept).map(({ mark }) => mark)
  const removal: Removal = { session: entry.id, whole: lastKept === undefined, marks }
  const staged = await stageText(space, `${JSON.stringify({ version: VERSION, ...removal })}\n`)
  const file = path.join(context.home.vault, FOLDER, `${randomUUID()}.json`)
  return [{ path: file, session: entry.id, expected: undefined, staged }]
}

function readRemoval(file: string): Removal {
  const { version, session, whole, marks } = dict(parseJson(readSideFile(file, LIMITS.storeBytes)?.text ?? ''))
  if (version === VERSION && typeof session === 'string' && Array.isArray(marks))
    return { session, whole: whole === true, marks }
  throw failure('damaged', {
    en: `${file} records what was removed from this home, and is damaged or from a newer dsh-surgeon. If you delete it, an import may bring that back.`,
    zh: `${file} 记录了从这个主目录中移除的内容，但它已损坏，或来自更新版本的 dsh-surgeon。删除它之后，导入可能会把那些内容带回来。`,
  })
}

/** Release 0.2.0 wrote no record, but its journal names the sessions that it quarantined. */
function quarantinedIn(vault: string): Removal[] {
  const all = readOperations(vault)
  return all
    .filter((operation) => operation.command === 'quarantine' && !isUndone(operation, all))
    .flatMap(sessionsOf)
    .flatMap((session) => (session === undefined ? [] : { session, whole: true, marks: [] }))
}

/** By the original id of their session. */
export function readRemovals({ home }: Context): Map<string, Removal[]> {
  const folder = path.join(home.vault, FOLDER)
  const files = (ifPresent(() => fs.readdirSync(folder)) ?? []).filter((file) => /^[0-9a-f-]{36}\.json$/.test(file))
  const recorded = files.map((file) => readRemoval(path.join(folder, file)))
  return groupBy([...recorded, ...quarantinedIn(home.vault)], ({ session }) => originalId(session))
}

/** Whether a copy would bring back something that was removed. `here` are the branches of its session in this home. */
export function wouldReturn(theirs: Trail, removals: readonly Removal[], here: readonly Trail[]): boolean {
  if (here.length === 0 && removals.some(({ whole }) => whole)) return true
  const removed = new Set(removals.flatMap(({ marks }) => marks))
  // A step that we lack before one that we still have was lost to damage, not removed, so it may come back.
  const known = theirs.steps.findLastIndex(({ mark }) => here.some(({ marks }) => marks.has(mark)))
  return theirs.steps.slice(known + 1).some(({ mark }) => removed.has(mark))
}
