// The gate's verdict on sessions: each that opened or went on still does, and the host's list is no worse.

import { diagnoseLog } from '../../check/diagnose.ts'
import { describeHit, errorsOf, type Hit } from '../../check/hit.ts'
import { hitsOfFailure, inspectSession } from '../../check/inspect.ts'
import { KindSet } from '../../check/kinds.ts'
import { type Context, isLocalFailure } from '../../context/context.ts'
import { failure, type SurgeonError } from '../../errors.ts'
import { groupBy } from '../../group-by.ts'
import { Attachments } from '../../home/attachments.ts'
import { takeoverOfLog } from '../../home/database.ts'
import { statOf } from '../../home/host-traces.ts'
import { discoverSessions, type SessionEntry } from '../../home/sessions.ts'
import { frameLayout } from '../../rules/problems/frame-layout.ts'
import { misplacedSession } from '../../rules/problems/misplaced-session.ts'
import { unknownEvent } from '../../rules/problems/unknown-event.ts'
import { joined, type Text } from '../../text/text.ts'
import type { Change } from '../commit/commit.ts'
import { addedErrors, type Harm, type Standing } from './harm.ts'
import type { Outlook } from './outlook.ts'
import { placeOf, type Succession, successionsOf } from './successions.ts'
import type { Undoing } from './undoing.ts'

/** What the gate knows of an operation besides its changes. */
export interface Terms {
  command: string
  undoing: Undoing | undefined
  /** Whether the user asked for the removal that this change makes. */
  isRemovalMeant(change: Change): boolean
  /** Verdicts by file and place. The gate is passed before and after the locks are taken, and reuses them. */
  standings: Map<string, Standing>
}

async function examine(context: Context, entry: SessionEntry): Promise<Standing> {
  const around = context.around(entry)
  try {
    const { verdict, hitKinds, summary } = await context.read(entry, (file) => diagnoseLog(file, around))
    const place = inspectSession(around, summary, (liveHit) => hitKinds.add(liveHit))
    return { verdict: { hits: [...verdict.hits, ...place.hits], opens: verdict.opens && place.opens }, hitKinds }
  } catch (error) {
    if (!isLocalFailure(error)) throw error
    const hits = hitsOfFailure(error, context.host)
    return { verdict: { hits, opens: false }, hitKinds: new KindSet(hits) }
  }
}

/** Judges the sessions of one root. */
export class SessionJudge {
  private readonly successions: Succession[]
  /** The home as it would be. Each log that changes is read from its staged file. */
  private readonly future: Context
  private readonly staged = new Map<string, SessionEntry>()

  constructor(
    private readonly present: Context,
    outlook: Outlook,
    changes: readonly Change[],
    private readonly terms: Terms,
  ) {
    const { home } = present
    this.successions = successionsOf(home, outlook, changes)
    for (const entry of this.successions.flatMap(({ after }) => after ?? [])) {
      const log = { ...entry.log, path: outlook.locate(entry.log.path) ?? entry.log.path }
      this.staged.set(placeOf(entry), { ...entry, log })
    }
    const touched = new Set(this.successions.flatMap(({ before }) => (before ? placeOf(before) : [])))
    this.future = present.lookingAt({
      ...home,
      sessions: [...home.sessions.filter((entry) => !touched.has(placeOf(entry))), ...this.staged.values()],
      attachments: new Attachments(home.base, (file) => outlook.locate(file)),
    })
  }

  async harms(): Promise<Harm[]> {
    const harms = this.findDuplicates()
    for (const succession of [...this.successions, ...this.parentsToMigrate()]) {
      const { before, after, change } = succession
      const error = after
        ? await this.findNewError(succession, after)
        : await this.findUnaskedRemoval(before as SessionEntry, change)
      if (error) harms.push({ change, error })
    }
    return harms
  }

  private async diagnoseOnce(context: Context, entry: SessionEntry): Promise<Standing> {
    const key = JSON.stringify([context === this.future, entry.log.path, entry.dir])
    const standing = this.terms.standings.get(key) ?? (await examine(context, entry))
    this.terms.standings.set(key, standing)
    return standing
  }

  /** The host compares a parent with its children when it migrates that parent, so a change to a child can stop it. */
  private parentsToMigrate(): Succession[] {
    const parents = new Map<SessionEntry, Change>()
    for (const { after, change } of this.successions) {
      const header = after && !change.relink ? this.future.headerOf(this.asStaged(after)) : undefined
      const parent = header?.isChild && header.parentId ? this.future.session(header.parentId) : undefined
      if (!parent || takeoverOfLog(parent)) continue
      if (!this.staged.has(placeOf(parent)) && (parent.log.format ?? 0) < this.present.host.format)
        parents.set(parent, change)
    }
    return Array.from(parents, ([parent, change]) => ({ before: parent, after: parent, change }))
  }

  private asStaged(entry: SessionEntry): SessionEntry {
    return this.staged.get(placeOf(entry)) ?? entry
  }

  private async findNewError({ before, change }: Succession, after: SessionEntry): Promise<SurgeonError | undefined> {
    const { undoing } = this.terms
    // A backup with a bad block is the very fault that was mended, and that block should not be read again.
    if (undoing && change.relink) return undefined
    const result = await this.diagnoseOnce(this.future, this.asStaged(after))
    // Most results are sound, and then the old log need not be read at all.
    if (errorsOf(result).length === 0) return undefined
    const added = before
      ? addedErrors(await this.diagnoseOnce(this.present, before), result)
      : await this.errorsOfNewSession(result, change, after)
    const hit = added.find((one) => !this.isBroughtBack(one, after))
    return hit && this.refusal(after, hit)
  }

  /** A new session may have the faults of the log that it is a copy of, but never one that stops other sessions. */
  private async errorsOfNewSession(result: Standing, { copyOf }: Change, entry: SessionEntry): Promise<Hit[]> {
    // A log of this home is judged in its own place, and only once however many sessions are made from it.
    const source = this.present.home.sessions.find(({ log }) => log.path === copyOf?.path)
    const original = source
      ? await this.diagnoseOnce(this.present, source)
      : copyOf && (await this.diagnoseOnce(this.future, { ...entry, log: copyOf }))
    const added = addedErrors(original, result)
    return errorsOf(result).filter((hit) => hit.takesDown || added.includes(hit))
  }

  private isBroughtBack(hit: Hit, entry: SessionEntry): boolean {
    const { undoing } = this.terms
    if (!undoing?.mended(hit, entry.log.path)) return false
    const isWrongEncoding = hit.code === frameLayout.code && hit.takesDown === 'root'
    if (!isWrongEncoding || undoing.saysItMended(hit.code, entry.log.path)) return true
    // The old encoding may come back only if the root's own is as it was then, which a log that has stayed proves.
    const others = this.present.home.sessions.filter((other) => other.dir !== entry.dir)
    return others.length === 0 || others.some((other) => this.hasStayed(other, undoing))
  }

  /** Whether this session was there, with the same log, when the operation that is being undone was made. */
  private hasStayed({ dir, log }: SessionEntry, undoing: Undoing): boolean {
    // Later operations can be pruned, and a folder can be copied by hand, so the journal alone does not tell.
    const isYounger = (statOf(dir)?.birthtimeMs ?? 0) > Date.parse(undoing.operation.time)
    return !isYounger && !undoing.laterOperation((file, { before }) => file === log.path && !before)
  }

  private async findUnaskedRemoval(entry: SessionEntry, change: Change): Promise<SurgeonError | undefined> {
    const { undoing, isRemovalMeant } = this.terms
    if (isRemovalMeant(change) || [entry.log, ...entry.others].some((log) => undoing?.created(log.path)))
      return undefined
    if (this.future.session(entry.id) || !(await this.diagnoseOnce(this.present, entry)).verdict.opens) return undefined
    return failure('not-allowed', {
      en: `This change would take ${entry.id} out of the home, which nobody asked for, so it was not made.`,
      zh: `这次更改会把 ${entry.id} 从主目录中移除，而这并非你的要求，因此没有执行。`,
    })
  }

  /** The root is listed afresh, since a host may have added to it while a question waited. */
  private findDuplicates(): Harm[] {
    const arrivals = this.successions.filter(({ before, after }) => !before && after?.kind === 'folder')
    if (arrivals.length === 0) return []
    const leaving = new Set(this.successions.flatMap(({ before }) => (before ? placeOf(before) : [])))
    const staying = discoverSessions(this.present.home.root).sessions.filter((entry) => !leaving.has(placeOf(entry)))
    const holders = groupBy([...staying, ...this.successions.flatMap(({ after }) => after ?? [])], ({ id }) => id)
    return arrivals.flatMap(({ after, change }) => {
      const entry = after as SessionEntry
      const other = holders.get(entry.id)?.find((one) => one !== entry && !this.wasThereTogether(entry, one))
      if (!other) return []
      const harm = {
        en: `${entry.id} would be in two folders, ${other.dir} and ${entry.dir}. That fails the host's whole session list, so nothing was changed.`,
        zh: `${entry.id} 会同时出现在 ${other.dir} 和 ${entry.dir} 两个文件夹中。这会让宿主的整个会话列表无法加载，因此未做任何更改。`,
      }
      return { change, error: failure('not-allowed', this.withAdvice(harm, entry)) }
    })
  }

  /** Whether the operation that is being undone took `entry` away from beside `other`. */
  private wasThereTogether(entry: SessionEntry, other: SessionEntry): boolean {
    const { undoing } = this.terms
    if (!undoing?.removed(entry.log.path)) return false
    if (undoing.removed(other.log.path) || undoing.saysItMended(misplacedSession.code, entry.log.path)) return true
    return this.hasStayed(other, undoing)
  }

  private refusal(entry: SessionEntry, hit: Hit): SurgeonError {
    const { en, zh } = describeHit(hit)
    if (this.terms.command === 'repair') {
      return failure('damaged', {
        en: `The repair would add a fault (${en}), so it was not made.`,
        zh: `这次修复会引入新的问题（${zh}），因此没有执行。`,
      })
    }
    const harm = {
      en: `The host would not accept ${entry.id} after this change (${en}), so it was not made.`,
      zh: `这样更改之后宿主将无法接受 ${entry.id}（${zh}），因此没有执行。`,
    }
    return failure(hit.code === unknownEvent.code ? 'unsupported' : 'not-allowed', this.withAdvice(harm, entry))
  }

  private withAdvice(harm: Text, { id }: SessionEntry): Text {
    const later = this.terms.undoing?.laterOperation((_file, { session }) => session === id)
    if (!later || later.irreversible) return harm
    const command = `${this.present.command(['undo'])} ${later.id}`
    const advice = {
      en: `A later ${later.command} changed this session. Undo that first: ${command}`,
      zh: `此后的 ${later.command} 更改过这个会话。请先撤销它：${command}`,
    }
    return joined([harm, advice])
  }
}
