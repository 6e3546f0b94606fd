// Plans an import family by family: reads both sides, leaves out what the user removed, mends, matches and stages.

import { type Context, isLocalFailure } from '../../context/context.ts'
import { refuseIfTakenOver } from '../../context/taken-over.ts'
import { asSurgeonError, failure } from '../../errors.ts'
import { groupBy } from '../../group-by.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { parseArchiveId } from '../../log/archives.ts'
import type { Phrase } from '../../text/phrase.ts'
import { type Account, refusedOutcome } from '../../write/outcome.ts'
import type { Part } from '../../write/write.ts'
import { Archives, splitLikeOurs } from './archives.ts'
import { familyOf, Kin } from './families.ts'
import { idsFor, LEAD, type Match, matchFamily, standingOf, type Tree } from './match.ts'
import { mendOurs, mendTheirs, readVersion, type Version } from './mend.ts'
import { originalId } from './names.ts'
import { archivedTwice, broughtBack, mendedFromSource, staysHidden, staysRemoved } from './notes.ts'
import { type Removal, readRemovals, wouldReturn } from './removals.ts'
import { type Arrival, type Importing, planArrival, requirePlaceable } from './session.ts'

/** A session of the source that would bring back what the user removed here. */
export interface Withheld {
  path: string
  reason: 'removed-here'
  words: Phrase
}

export interface ImportPlan {
  arrivals: Arrival[]
  /** The logs of this home that the source mends, and does not replace. */
  repairs: Part[]
  refused: Account[]
  withheld: Withheld[]
  notes: Phrase[]
}

const versionsOf = (trees: readonly Tree[], key: string): Version[] =>
  trees.flatMap(({ members }) => members.get(key) ?? [])

/**
 * Whether an import would bring back text that was trimmed or scrubbed here. We cannot mask it again before v2, where a
 * reply is also spread over chunk events, or across formats, since a migration reshapes events.
 */
function cannotStayHidden(theirs: Version, ours: Version): boolean {
  const [their, our] = [theirs, ours].map(({ copy }) => copy.diagnosis.layout.format) as [number, number]
  return (their < 2 || their !== our) && ours.trail.whole.hiddenFrom(theirs.trail.whole).length > 0
}

class Planner {
  readonly plan: ImportPlan = { arrivals: [], repairs: [], refused: [], withheld: [], notes: [] }
  private readonly context: Context
  private readonly here: Kin
  private readonly there: Kin
  private readonly removals: Map<string, Removal[]>
  private readonly claimed = new Set<string>()
  /** The sessions of the source that come back because the user asked for them. */
  private readonly returning = new Set<SessionEntry>()
  private readonly ourArchives: Archives
  private readonly theirArchives: Archives
  /** The source's archives that need not come: this home has their turns elsewhere, or their session is left out. */
  private readonly spare = new Set<string>()
  /**
   * The archives that hold the earlier turns of a log here. With each, the logs here whose trims and scrubs must be
   * applied to it.
   */
  private readonly needed = new Map<string, Version[]>()

  constructor(
    private readonly importing: Importing,
    private readonly bringsBack: boolean,
  ) {
    const { context, source } = importing
    this.context = context
    this.here = new Kin(context, context.home.sessions)
    this.there = new Kin(source.context, source.entries)
    this.removals = readRemovals(context)
    this.ourArchives = new Archives(context, context)
    this.theirArchives = new Archives(context, source.context)
  }

  async run(): Promise<ImportPlan> {
    const homes = [this.here, this.there]
    const ours = groupBy(this.here.entries, ({ id }) => familyOf(id, homes))
    const families = groupBy(this.there.trees(), ([lead]) => familyOf(this.there.idOf(lead as SessionEntry), homes))
    // Archives are planned last, since the plan for a session decides whether its archives come.
    const isArchive = (family: string): number => Number(parseArchiveId(family) !== undefined)
    for (const [family, trees] of [...families].sort(([a], [b]) => isArchive(a) - isArchive(b))) {
      if (this.spare.has(family) && !this.needed.has(family) && !ours.has(family)) continue
      await this.attempt(trees.flat(), () => this.planFamily(family, trees, ours.get(family) ?? []))
    }
    return this.plan
  }

  /** A failure refuses these sessions, and no others. */
  private async attempt<Result>(entries: SessionEntry[], work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work()
    } catch (error) {
      if (!isLocalFailure(error) || asSurgeonError(error).code === 'locked') throw error
      const refusal = failure('not-allowed', asSurgeonError(error).text)
      const untold = entries.filter(({ id }) => !this.plan.refused.some((outcome) => outcome.id === id))
      this.plan.refused.push(...untold.map(({ id }) => refusedOutcome(id, refusal, [])))
      return undefined
    }
  }

  private readonly isTaken = (id: string): boolean => this.claimed.has(id) || this.context.session(id) !== undefined

  /** A child whose header is gone names no parent, and is known by the id that it has in the source. */
  private async readOurTree(id: string, arriving: readonly Tree[], lead?: SessionEntry): Promise<Tree> {
    const headless = [...(arriving.find((tree) => tree.id === id)?.members.values() ?? [])]
      .flatMap((version) => this.context.session(version.id) ?? [])
      .filter((entry) => !this.context.headerOf(entry))
    const members = new Map<string, Version>()
    for (const entry of new Set([...(lead ? [lead] : []), ...this.here.descendantsOf(id), ...headless])) {
      const version = await readVersion(this.context, entry, entry.id)
      members.set(entry === lead ? LEAD : originalId(entry.id), await this.ourArchives.withArchives(version))
    }
    return { id, members }
  }

  private async readTheirTree(entries: SessionEntry[]): Promise<Tree[]> {
    const { context } = this
    const members = new Map<string, Version>()
    const [lead] = entries as [SessionEntry]
    for (const entry of entries) {
      await this.attempt([entry], async () => {
        const version = await this.theirArchives.withArchives(await readVersion(context, entry, this.there.idOf(entry)))
        for (const { id, trail } of version.archives ?? []) {
          const wentOn = trail.steps.some(({ turn }) => turn > Number(parseArchiveId(id)?.last))
          if (!wentOn) this.spare.add(id)
        }
        requirePlaceable(context, version.copy.diagnosis)
        refuseIfTakenOver(context.home.root, version.id)
        const key = entry === lead ? LEAD : originalId(version.id)
        if (members.has(key))
          throw failure('ambiguous', { en: 'The source has it twice.', zh: '来源中有两份这个会话。' })
        members.set(key, version)
      })
    }
    if (members.has(LEAD)) return [{ id: this.there.idOf(lead), members }]
    const error = { en: `Its lead, ${lead.id}, cannot be imported.`, zh: `它的负责人 ${lead.id} 无法导入。` }
    await this.attempt(entries, () => Promise.reject(failure('not-allowed', error)))
    return []
  }

  /** Takes out of a tree what the user removed here. A lead takes its descendants with it. */
  private withoutRemoved(tree: Tree, family: string, here: readonly Tree[]): Tree[] {
    for (const [key, theirs] of tree.members) {
      const kin = versionsOf(here, key)
      const removals = [...new Set([key || family, originalId(theirs.id)])].flatMap((id) => this.removals.get(id) ?? [])
      const trails = kin.map(({ trail }) => trail.whole)
      const returns = wouldReturn(theirs.trail.whole, removals, trails)
      const isHidden = trails.some((trail) => trail.hiddenFrom(theirs.trail.whole).length > 0)
      if (this.bringsBack) {
        if (returns || isHidden) this.returning.add(theirs.entry)
        continue
      }
      const isNews = kin.every((ours) => standingOf(theirs, ours, false) !== 'contained')
      if (isNews && (returns || kin.some((ours) => cannotStayHidden(theirs, ours)))) {
        const words = staysRemoved({ id: theirs.id })
        this.plan.withheld.push({ path: theirs.entry.log.path, reason: 'removed-here', words })
        if (key === LEAD) return []
        tree.members.delete(key)
      } else if (isHidden) this.plan.notes.push(staysHidden({ id: theirs.id }))
    }
    return [tree]
  }

  private async planFamily(family: string, trees: SessionEntry[][], leads: readonly SessionEntry[]): Promise<void> {
    const { context, vault } = this.importing
    const read: Tree[] = []
    for (const entries of trees) read.push(...(await this.readTheirTree(entries)))
    const here: Tree[] = []
    for (const lead of leads) here.push(await this.readOurTree(lead.id, read, lead))
    const arriving = read.flatMap((tree) => this.withoutRemoved(tree, family, here))
    for (const { members } of here)
      for (const [key, ours] of members)
        members.set(
          key,
          await this.ourArchives.withArchives(await mendOurs(context, vault, ours, versionsOf(arriving, key))),
        )
    for (const { members } of arriving)
      for (const [key, theirs] of members) members.set(key, await this.mendAndSplit(theirs, versionsOf(here, key)))
    const { isTaken, bringsBack } = this
    const orphansOf = (id: string): Promise<Tree> => this.readOurTree(id, [])
    const matches = await matchFamily(arriving, { family, here, isTaken, bringsBack, orphansOf })
    const arrivals: Arrival[] = []
    const idsOfPlaces = new Map<Tree, Map<string, string>>()
    for (const match of matches) {
      const ids = idsOfPlaces.get(match.ours) ?? idsFor(match, isTaken)
      idsOfPlaces.set(match.ours, ids)
      for (const id of ids.values()) this.claimed.add(id)
      arrivals.push(...(await this.planTree(match, ids, family, here)))
    }
    this.plan.arrivals.push(...arrivals)
    for (const { id, repair, gains } of here.flatMap(({ members }) => [...members.values()])) {
      if (!repair || !gains || arrivals.some(({ imported, after }) => after && imported.id === id)) continue
      repair.outcome?.notes.unshift(mendedFromSource())
      this.plan.repairs.push(repair)
      for (const { imported } of arrivals) if (imported.id === id) imported.result = 'mended'
    }
  }

  /** The source's log, mended from the branches that are here, and split where they are. */
  private async mendAndSplit(theirs: Version, here: Version[]): Promise<Version> {
    const { vault, source } = this.importing
    const mended = await this.theirArchives.withArchives(await mendTheirs(source.context, vault, theirs, here))
    const split = await splitLikeOurs(source.context, vault, mended, here)
    return split ? this.ourArchives.withArchives(split) : mended
  }

  /** Notes the archives that the session needs here, once `theirs` has been written or passed over. */
  private async noteArchives(
    theirs: Version,
    ours: Version | undefined,
    kin: Version[],
    isWritten: boolean,
  ): Promise<void> {
    const standing = isWritten ? theirs : ours
    const lost = await this.theirArchives.chain(standing?.missingArchive)
    const ids = [...(standing?.archives ?? []), ...lost.map(({ version }) => version)].map(({ id }) => id)
    for (const id of ids) this.needed.set(id, kin)
    const twice = isWritten ? ours?.archives?.filter(({ id }) => !ids.includes(id)) : undefined
    for (const { id } of twice ?? []) this.plan.notes.push(archivedTwice({ id }))
  }

  private async planTree(match: Match, ids: Map<string, string>, family: string, here: Tree[]): Promise<Arrival[]> {
    const { theirs: tree, ours: place, isCovered } = match
    const isRenamed = [...tree.members].some(([key, { id }]) => ids.get(key) !== id)
    const renames = new Map(isRenamed ? Array.from(ids, ([key, id]) => [key || originalId(tree.id), id]) : [])
    const arrivals: Arrival[] = []
    for (const [key, theirs] of tree.members) {
      const [ours, id] = [place.members.get(key), ids.get(key) as string]
      const isHere = isCovered || standingOf(theirs, ours, false) === 'contained'
      const others = versionsOf(here, key)
      const kin = [...others.flatMap((one) => [one, ...(one.archives ?? [])]), ...(this.needed.get(theirs.id) ?? [])]
      const placing = {
        id,
        theirs,
        ours,
        kin: this.bringsBack ? [] : kin,
        ids: renames,
        leavesFork: key === LEAD && id !== theirs.id && originalId(theirs.id) !== family,
        isLead: key === LEAD,
        family,
        sibling: place.members.get(LEAD) ?? others[0] ?? versionsOf(here, LEAD)[0],
        result: isHere ? 'already-here' : ours ? 'extended' : others.length > 0 ? 'beside' : 'added',
      } as const
      // Children that got new ids would be of no use without their lead.
      const isVital = key === LEAD && isRenamed
      const entries = isVital ? Array.from(tree.members.values(), ({ entry }) => entry) : [theirs.entry]
      const arrival = await this.attempt(entries, () => planArrival(this.importing, placing))
      if (!arrival && isVital) return []
      if (arrival?.after && this.returning.has(theirs.entry)) arrival.part.outcome?.notes.push(broughtBack())
      if (arrival) arrivals.push(arrival)
      if (!parseArchiveId(theirs.id)) await this.noteArchives(theirs, ours, kin, arrival?.after !== undefined)
    }
    // Children come first, so that no lead is ever without its members.
    return arrivals.reverse()
  }
}

/** With `bringsBack`, what the user removed here comes too. */
export function planImport(importing: Importing, bringsBack: boolean): Promise<ImportPlan> {
  return new Planner(importing, bringsBack).run()
}
