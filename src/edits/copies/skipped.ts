// What a source holds that an import does not bring. None of it may go unmentioned.

import path from 'node:path'
import { type Context, unlessLocalFailure } from '../../context/context.ts'
import { groupBy } from '../../group-by.ts'
import { strayEntry } from '../../home/sessions.ts'
import { SCHEDULE_STORE } from '../../home/stores.ts'
import { findEveryLog } from '../../inventory/every-log.ts'
import { type Unseen, unseenPhrase } from '../../inventory/unseen.ts'
import { dict, valueAt } from '../../json.ts'
import { type Phrase, phrase, wordingOf } from '../../text/phrase.ts'
import { grouped, plural } from '../../text/words.ts'
import { readCopy, relationOf } from './copy.ts'
import { isHome } from './holdings.ts'
import { type Arrival, destinationOf, type Importing } from './session.ts'
import type { Source } from './source.ts'

export interface Skip {
  path: string
  reason: Unseen['reason'] | 'other-copy' | 'scheduled-tasks'
  words: Phrase
}

const notRead = phrase<Unseen>('import/not-read', (unseen) => {
  const { en, zh } = wordingOf(unseenPhrase(unseen))
  return { en: `Not imported: ${en}`, zh: `未导入：${zh}` }
})

const otherCopy = phrase<{ file: string }>('import/other-copy', ({ file }) => ({
  en: `Not imported: ${file} is a log that the host does not read, and it may hold turns that the others lack. To bring it, import that file by itself.`,
  zh: `未导入：${file} 是宿主不会读取的日志，其中可能有其他日志所没有的轮次。如需导入，请单独导入该文件。`,
}))

const tasksStay = phrase<{ count: number }>('import/tasks-stay', ({ count }) => ({
  en: `Not imported: ${plural(count, 'scheduled task')}, which would otherwise run on both machines. Set up again here those that you want.`,
  zh: `未导入：${grouped(count)} 个定时任务，否则它们会在两台机器上同时运行。需要的任务请在本机重新设置。`,
}))

/** Whether all that is said in `file` is in a log that arrives, or that is here already. */
async function isCovered({ context }: Importing, file: string, arrivals: readonly Arrival[]): Promise<boolean> {
  const entry = strayEntry(file, [])
  try {
    const copy = await context.read(entry, (log) => readCopy(log, context.around(entry)))
    const id = copy.diagnosis.layout.header?.id
    if (id === undefined) return false
    const arriving = arrivals.find(({ imported }) => imported.source === id)?.entry
    const theirs = arriving && (await context.read(arriving, (log) => readCopy(log, context.around(arriving))))
    if (theirs && relationOf(copy, theirs) === 'contained') return true
    return (await destinationOf(context, id, copy)).result === 'already-here'
  } catch (error) {
    return unlessLocalFailure(error) ?? false
  }
}

/** The source's active tasks that belong to the arriving sessions, and that this home does not have. */
function scheduledTasks({ context, source }: Importing, arrivals: readonly Arrival[]): Skip[] {
  const [ours, theirs] = [context, source.context].map(({ home }) =>
    dict(valueAt(home.stores.read(SCHEDULE_STORE), ['tables', 'tasks'])),
  )
  const ids = new Set<unknown>(arrivals.map(({ imported }) => imported.source))
  const count = Object.entries(theirs ?? {}).filter(
    ([id, task]) => ids.has(dict(task).sessionId) && dict(task).status !== 'inactive' && !ours?.[id],
  ).length
  const file = path.join(source.context.home.base, SCHEDULE_STORE)
  return count > 0 ? [{ path: file, reason: 'scheduled-tasks', words: tasksStay({ count }) }] : []
}

function isIn(file: string, folder: string): boolean {
  return file === folder || file.startsWith(folder + path.sep)
}

async function everyLogOf({ roots, entries, context }: Source): Promise<{ logs: string[]; unseen: Unseen[] }> {
  const logs = entries.flatMap(({ copies }) => copies).filter((file) => !/[\\/]\._[^\\/]*$|\.icloud$/.test(file))
  const unseen: Unseen[] = []
  for (const [first] of groupBy(roots.length > 0 ? roots : [context], ({ home }) => home.base).values()) {
    const { home } = first as Context
    const found = await findEveryLog(
      roots.length > 0 ? (first as Context) : context.lookingAt({ ...home, dir: undefined }),
    )
    // The folder above a root is searched as its home, and may be any folder of the user's.
    const isOfSource = (file: string): boolean =>
      !path.basename(file).startsWith('._') && (roots.length === 0 || isHome(home.base) || isIn(file, home.root))
    logs.push(...found.logs.filter(isOfSource))
    unseen.push(...found.unseen.filter((place) => isOfSource(place.path)))
  }
  return { logs: [...new Set(logs)], unseen }
}

/** A root that lay inside the home on its old machine has come along with the copy, and was read there. */
function hasComeAlong({ path: root, reason }: Unseen, { roots }: Source): boolean {
  const [homeName, rootName = ''] = root.split(/[\\/]/).filter(Boolean).slice(-2)
  const wasRead = ({ home }: Context): boolean =>
    ['.dsh', path.basename(home.base)].includes(homeName as string) && home.root === path.join(home.base, rootName)
  return reason === 'absent-root' && roots.some(wasRead)
}

export async function findSkipped(importing: Importing, arrivals: readonly Arrival[]): Promise<Skip[]> {
  const { context, source } = importing
  const { logs, unseen } = await everyLogOf(source)
  // The source may lie around this home, as when a whole disk is named.
  const isMeant = (file: string): boolean =>
    !isIn(file, context.home.root) && (source.folders?.some((folder) => isIn(file, folder)) ?? true)
  const read = new Set(source.entries.flatMap(({ log, others }) => [log, ...others].map((file) => file.path)))
  const skips = [
    ...source.unread,
    ...unseen.filter((place) => isMeant(place.path) && !hasComeAlong(place, source)),
  ].map((place): Skip => ({ ...place, words: notRead(place) }))
  for (const file of logs.filter((one) => isMeant(one) && !read.has(one) && !skips.some((skip) => skip.path === one))) {
    if (!(await isCovered(importing, file, arrivals)))
      skips.push({ path: file, reason: 'other-copy', words: otherCopy({ file }) })
  }
  return [...skips, ...scheduledTasks(importing, arrivals)]
}
