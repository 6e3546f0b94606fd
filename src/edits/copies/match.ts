// Finds the place in this home for each branch of a family. A lead and its descendants are matched as one, since the
// host lets a child answer only to the parent that its header names.

import type { Version } from './mend.ts'
import { originalId, taggedId } from './names.ts'
import { compareTrails, type Standing } from './trail.ts'

/** The key of a tree's lead. Its descendants go by their original ids. */
export const LEAD = ''

/** One branch: a lead and its descendants, with parents before their children. */
export interface Tree {
  id: string
  members: Map<string, Version>
}

export interface Match {
  theirs: Tree
  /** Where it goes. A tree that is new here has no lead, but may have children that outlived theirs. */
  ours: Tree
  /** Another branch of the same source brings all that it says. */
  isCovered?: true
}

export interface Matching {
  family: string
  /** The branches that this home has. */
  here: readonly Tree[]
  isTaken(id: string): boolean
  /** The descendants that this home has of a lead that it lacks. */
  orphansOf(id: string): Promise<Tree>
  bringsBack: boolean
}

export function standingOf(theirs: Version, ours: Version | undefined, bringsBack: boolean): Standing {
  if (!ours) return 'longer'
  const [their, our] = [theirs, ours].map(({ copy }) => copy.diagnosis.layout.format) as [number, number]
  if (ours.copy.isEmpty) return ours.entry.others.every(({ format = 0 }) => format < their) ? 'longer' : 'diverged'
  if (bringsBack && ours.trail.hiddenFrom(theirs.trail).length > 0) return 'diverged'
  const { standing } = compareTrails(theirs.trail, ours.trail)
  if (standing !== 'longer' || their === our) return standing
  // A migration changes events, and not what was said. The host would not read an older format beside a newer one.
  if (theirs.trail.whole.steps.length === ours.trail.whole.steps.length) return 'contained'
  return their > our ? 'longer' : 'diverged'
}

function treeStanding(theirs: Tree, ours: Tree, bringsBack: boolean): Standing {
  const all = Array.from(theirs.members, ([key, version]) => standingOf(version, ours.members.get(key), bringsBack))
  return all.includes('diverged') ? 'diverged' : all.includes('longer') ? 'longer' : 'contained'
}

const sizeOf = ({ members }: Tree): number =>
  [...members.values()].reduce((sum, { trail }) => sum + trail.whole.steps.length, 0)

/**
 * Finds the place for a branch that is new here. It keeps its id if that is free. Otherwise the id is derived from the
 * first step in which it differs from the branches here.
 */
async function newPlace(theirs: Tree, matching: Matching, used: ReadonlySet<string>): Promise<Tree> {
  const { trail } = theirs.members.get(LEAD) as Version
  const leads = matching.here.flatMap(({ members }) => members.get(LEAD) ?? [])
  const firstOwnMark =
    trail.whole.steps[Math.max(0, ...leads.map((lead) => compareTrails(trail, lead.trail).common))]?.mark
  for (let attempt = 0; ; attempt++) {
    const id = attempt === 0 ? theirs.id : taggedId(matching.family, matching.family, firstOwnMark, attempt)
    if (matching.isTaken(id) || used.has(id)) continue
    const place = await matching.orphansOf(id)
    if (treeStanding(theirs, place, false) !== 'diverged') return place
  }
}

export async function matchFamily(arriving: readonly Tree[], matching: Matching): Promise<Match[]> {
  const { here, bringsBack } = matching
  const matches: Match[] = []
  const written: Match[] = []
  // A branch whose id both homes have is matched first, so that it keeps that id.
  const isKnown = ({ id }: Tree): number => Number(here.some((tree) => tree.id === id))
  const isChild = ({ members }: Tree): boolean => members.get(LEAD)?.copy.diagnosis.layout.header?.isChild === true
  for (const theirs of arriving.toSorted((a, b) => isKnown(b) - isKnown(a) || sizeOf(b) - sizeOf(a))) {
    const used = new Set(written.map(({ ours }) => ours.id))
    const candidates = here
      .filter((tree) => isChild(theirs) || !isChild(tree))
      .toSorted((a, b) => Number(b.id === theirs.id) - Number(a.id === theirs.id) || sizeOf(b) - sizeOf(a))
      .map((tree) => ({ tree, standing: treeStanding(theirs, tree, bringsBack) }))
    // An empty log does not show which branch it was, so only its id can match it.
    const isEmptied = ({ members }: Tree): boolean => members.get(LEAD)?.copy.isEmpty === true
    const holder = candidates.find(({ standing }) => standing === 'contained')?.tree
    const start = candidates.find(({ tree, standing }) => standing === 'longer' && !used.has(tree.id))?.tree
    const keepsOwnId = theirs.id === originalId(theirs.id) && !matching.isTaken(theirs.id)
    const refillsEmptyLog = start !== undefined && isEmptied(start)
    const twin = written.find((match) => treeStanding(theirs, match.theirs, bringsBack) === 'contained')
    if (holder) matches.push({ theirs, ours: holder })
    else if (twin && !keepsOwnId && !refillsEmptyLog) matches.push({ theirs, ours: twin.ours, isCovered: true })
    else written.push({ theirs, ours: start ?? (await newPlace(theirs, matching, used)) })
  }
  return [...written, ...matches]
}

/** The id that each member has in this home, by its key. A child that is new keeps its id if its parent does. */
export function idsFor({ theirs, ours }: Match, isTaken: (id: string) => boolean): Map<string, string> {
  const ids = new Map([...ours.members].map(([key, { id }]) => [key, id])).set(LEAD, ours.id)
  for (const [key, { id }] of theirs.members) {
    for (let attempt = ours.id === theirs.id ? 0 : 1; !ids.has(key); attempt++) {
      const wanted = attempt === 0 ? id : taggedId(id, ours.id, attempt)
      if (!isTaken(wanted)) ids.set(key, wanted)
    }
  }
  return ids
}
