import path from 'node:path'
import { planAttachments, planTitle, planWorkspaces } from '../edits/copies/belongings.ts'
import { alreadyHere, attachmentsMissing, notesOn, staysPut } from '../edits/copies/notes.ts'
import { planImport, type Withheld } from '../edits/copies/plan.ts'
import type { Imported } from '../edits/copies/session.ts'
import { findSkipped, type Skip } from '../edits/copies/skipped.ts'
import { folderMap, openSource } from '../edits/copies/source.ts'
import { failure, type SurgeonError } from '../errors.ts'
import { groupBy } from '../group-by.ts'
import { takeoverOfLog } from '../home/database.ts'
import { mayLackTurns } from '../text/database.ts'
import type { Language } from '../text/text.ts'
import { grouped, plural } from '../text/words.ts'
import type { Account, WriteReport } from '../write/outcome.ts'
import type { Part, WriteOptions } from '../write/write.ts'
import { write } from '../write/write.ts'

export interface ImportOptions extends WriteOptions {
  /** Only these sessions of the source, with their children. Each is an id, a start of one, a part of a title or a path. */
  sessions?: readonly string[] | undefined
  /** Each is `<old-dir>=<new-dir>`: where a project of the other machine is on this one. */
  map?: readonly string[] | undefined
  /** Leave out a session that cannot be imported. Without it, one such refuses the whole import. */
  skipRefused?: boolean | undefined
  /** Also bring what was quarantined, rewound, trimmed or scrubbed here. Naming a session does that for it. */
  bringBack?: boolean | undefined
}

export interface ImportReport extends WriteReport {
  imported: Imported[]
  /** What the source holds, or may hold, that was not brought. */
  skipped: { path: string; reason: (Skip | Withheld)['reason']; message: string }[]
}

const MOST_TOLD = 5

function refusal(refused: readonly Account[]): SurgeonError {
  const told = refused.slice(0, MOST_TOLD)
  const each = (language: Language): string =>
    told.map(({ id, error }) => `\n  ${id}: ${error?.text[language]}`).join('')
  return failure('not-allowed', {
    en: `${plural(refused.length, 'session')} cannot be imported, so nothing was. --skip-refused imports the others.${each('en')}`,
    zh: `有 ${grouped(refused.length)} 个会话无法导入，因此未导入任何内容。加上 --skip-refused 可导入其余会话。${each('zh')}`,
  })
}

/** Several copies can lead to one session here. The part that writes it comes first, and the others only repeat its id. */
function onePartEach(parts: readonly Part[]): Part[] {
  return Array.from(groupBy(parts, ({ outcome }) => outcome?.id).values(), ([first]) => first as Part)
}

/** Merges the sessions of another home, or one session with its children, into this home. The source is never written. */
export async function importSessions(from: string, options: ImportOptions = {}): Promise<ImportReport> {
  const report = await write({ command: 'import', args: [path.resolve(from)] }, options, async ({ context }, vault) => {
    if (context.home.dir === undefined)
      throw failure('usage', { en: '--home must be a home.', zh: '--home 必须是一个主目录。' })
    const source = await openSource(from, context, vault, options.sessions)
    const importing = { context, vault, source, map: folderMap(options.map ?? [], source) }
    const plan = await planImport(importing, options.bringBack === true || source.folders !== undefined)
    const { arrivals: all, repairs, refused } = plan
    if (refused.length > 0 && !options.skipRefused) throw refusal(refused)
    for (const arrival of all) {
      const { imported, entry, part } = arrival
      part.outcome?.notes.unshift(...notesOn(imported))
      if (takeoverOfLog(entry)) part.outcome?.notes.push(mayLackTurns({ id: entry.id }))
      await planTitle(importing, arrival)
    }
    const { changes, missing } = await planAttachments(importing, all)
    const present = all.filter(({ imported }) => imported.result === 'already-here').length
    const skips = [...plan.withheld, ...(await findSkipped(importing, all))]
    const notes = [
      ...(present > 0 ? [alreadyHere({ count: present })] : []),
      ...(all.some(({ defiesMap }) => defiesMap) ? [staysPut()] : []),
      ...(missing > 0 ? [attachmentsMissing({ count: missing })] : []),
      ...plan.notes,
      ...skips.map(({ words }) => words),
    ]
    const parts = [
      { changes, storeEdits: planWorkspaces(importing, all), notes },
      ...onePartEach([...repairs, ...all.map(({ part }) => part)]),
      ...refused.map((outcome) => ({ outcome, changes: [], storeEdits: [] })),
    ]
    const skipped = skips.map(({ words, ...place }) => ({ ...place, message: context.tell(words) }))
    const extra = { imported: all.map(({ imported }) => imported), skipped }
    return { parts, skipsHarm: options.skipRefused === true, extra }
  })
  const passed = new Set(report.sessions.filter(({ error }) => !error).map(({ id }) => id))
  // A report that an earlier release stored for a run that was cut short has no `skipped`.
  return { ...report, imported: report.imported.filter(({ id }) => passed.has(id)), skipped: report.skipped ?? [] }
}
