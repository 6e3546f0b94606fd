// Reads a log for comparison, and mends it from the other side's copies where it has holes.

import { errorsOf } from '../../check/hit.ts'
import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import type { Generation, SessionEntry } from '../../home/sessions.ts'
import type { Archive } from '../../log/archives.ts'
import { withLog } from '../../log/file.ts'
import { mendLog } from '../../repair/mend-log.ts'
import { wantedBy } from '../../repair/mends.ts'
import { diagnoseRound } from '../../repair/rounds.ts'
import { planSession } from '../../repair/session.ts'
import { startingFrom } from '../../repair/state.ts'
import { frameDamage } from '../../rules/problems/frame-damage.ts'
import { frameLayout } from '../../rules/problems/frame-layout.ts'
import { seqGap } from '../../rules/problems/seq-gap.ts'
import { addedErrors } from '../../write/gate/harm.ts'
import type { Account } from '../../write/outcome.ts'
import type { Vault } from '../../write/vault.ts'
import { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { type Copy, readCopy } from './copy.ts'
import { compareTrails, Trail } from './trail.ts'

/** One log of a session, here or in the source. */
export interface Version {
  id: string
  entry: SessionEntry
  /** The file that `copy` and `trail` describe. For a log that was mended, it is a staged one. */
  log: Generation
  /** That of the session's own log, when it was first read. */
  revision: string
  copy: Copy
  trail: Trail
  /** For a log that was split: its archives, oldest first, and the latest of those that are not there. */
  archives?: Version[]
  missingArchive?: Archive | undefined
  /** For a log of this home: the repair that makes it so. */
  repair?: Part
  /** That repair brings back something that the source has. One that does not is left to `repair`. */
  gains?: boolean
  /** For a log of the source: what mending it lost and invented. */
  salvage?: Partial<Account>
}

export function readVersion(context: Context, entry: SessionEntry, id: string, log = entry.log): Promise<Version> {
  context.pace.label = context.say({ en: `Reading ${entry.id}`, zh: `正在读取 ${entry.id}` })
  return withLog(log, context.pace, async (file) => {
    const trail = new Trail()
    const copy = await readCopy(file, context.around(entry), trail.visit)
    return { id, entry, log, revision: file.source.revision, copy, trail }
  })
}

const hasHoles = ({ copy, trail }: Version): boolean => !copy.isEmpty && (!copy.isSound || trail.hasHoles)

/** Our log as a repair would leave it, if it is damaged or holds fillers, and the source has events that it lacks. */
export async function mendOurs(context: Context, vault: Vault, ours: Version, copies: Version[]): Promise<Version> {
  const lacking = ({ trail }: Version): number => copies.reduce((sum, copy) => sum + trail.lacks(copy.trail), 0)
  if (copies.length === 0 || !hasHoles(ours) || (lacking(ours) === 0 && ours.copy.diagnosis.layout.header)) return ours
  const { entry, revision } = ours
  const repair = await planSession({
    context,
    vault,
    entry,
    copies: copies.map(({ log }) => log),
    options: {},
    choices: {},
    claimed: new Set<string>(),
    isAlone: false,
    notesOn: async () => [],
  })
  const staged = repair.changes.find((change) => change.path === entry.log.path)?.staged
  if (staged === undefined) return ours
  const mended = { ...(await readVersion(context, entry, ours.id, { ...entry.log, path: staged })), revision, repair }
  const gains = lacking(mended) < lacking(ours) || !ours.copy.diagnosis.layout.header
  // Even without a gain, a damaged log is compared by all that can be salvaged of it.
  return gains || !ours.copy.isSound ? { ...mended, gains } : ours
}

const isCovered = (theirs: Trail, ours: Trail): boolean =>
  ours.lacks(theirs) === 0 && compareTrails(theirs, ours).standing === 'contained'

/** The source's log without the holes that ours can fill, and without the errors that ours lacks. The source stays as it is. */
export async function mendTheirs(context: Context, vault: Vault, theirs: Version, copies: Version[]): Promise<Version> {
  const before = theirs.copy.diagnosis
  const ours = copies.filter(({ copy }) => !copy.isEmpty)
  if (ours.length === 0 || ours.some(({ trail }) => isCovered(theirs.trail, trail))) return theirs
  const faults = theirs.copy.isSound
    ? ours.flatMap(({ copy }) => addedErrors(copy.diagnosis, before))
    : errorsOf(before)
  if (!hasHoles(theirs) && faults.length === 0) return theirs
  const only = [frameDamage, frameLayout, seqGap, ...faults].map(({ code }) => code)
  // A log with no folder has no lock, so the source's is not even probed.
  const entry = { ...theirs.entry, kind: 'flat' as const }
  return Workbench.use({ context, vault, entry, copies: ours.map(({ log }) => log) }, async (bench) => {
    const first = await diagnoseRound(bench.original, wantedBy(only))
    const { round, forks, notes, applied } = await mendLog(startingFrom(bench, first, only), { only })
    if (forks.length > 0) {
      throw failure('damaged', {
        en: 'Its log holds two conversations. Run `repair` on a copy of the source, and import that.',
        zh: '它的日志中含有两段对话。请先对来源的副本运行 `repair`，再导入该副本。',
      })
    }
    if (round.log.isOriginal) return theirs
    const { path, encoding } = round.log.file
    const mended = await readVersion(context, theirs.entry, theirs.id, { ...theirs.log, path, encoding })
    return { ...mended, salvage: { ...round.log.account(), notes: [...notes], applied: ['import', ...applied] } }
  })
}
