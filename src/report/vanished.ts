import type { Hit } from '../check/hit.ts'
import { hitsFrom } from '../check/inspect.ts'
import type { Context } from '../context/context.ts'
import { encodeId } from '../home/names.ts'
import { findVanished, type Vanished } from '../inventory/vanished.ts'
import { brief } from '../json.ts'
import { noLog, vanishedSession } from '../rules/problems/vanished-session.ts'
import { clipped } from '../text/words.ts'

const MOST_NAMED = 3
/** With more sessions than this, the command names none and imports the whole backup. Sessions that are here stay as they are. */
const MOST_IN_COMMAND = 8

/** The backup comes first, since an operation kept the log as it was before a change that the user wanted. */
function restoring(inBackup: readonly Vanished[], [undone]: readonly Vanished[]): string[] | undefined {
  const backup = inBackup[0]?.backup
  if (backup === undefined)
    return undone?.operation ? ['undo', undone.operation, '--session', undone.id, '--force'] : undefined
  const ids = inBackup.length > MOST_IN_COMMAND ? [] : inBackup.map(({ id }) => encodeId(id))
  return ['import', ...(ids.some((id) => id.startsWith('-')) ? ['--'] : []), backup, ...ids]
}

/** One finding for all the sessions that have vanished from a home. */
export async function vanishedIn(context: Context): Promise<Hit[]> {
  const all = await findVanished(context)
  if (all.length === 0) return []
  const inBackup = all.filter(({ backup }) => backup)
  const inJournal = all.filter(({ backup, operation }) => !backup && operation)
  // A title may be another project's.
  const showsTitles = !context.options.within
  const names = all
    .slice(0, MOST_NAMED)
    .map(({ id, title }) => brief(id) + (title && showsTitles ? ` (${clipped(title, 40)})` : ''))
  const counts = { count: all.length, names, inBackup: inBackup.length, inJournal: inJournal.length }
  const words = restoring(inBackup, inJournal)
  const hits = hitsFrom(vanishedSession, context.host, (report) => report(noLog, counts))
  return hits.map((hit) => ({ ...hit, ...(words && { remedy: words, fix: context.command(words) }) }))
}
