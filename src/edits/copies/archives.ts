// A session that was split is compared by its whole conversation, with the turns that its archives hold.

import { type Context, unlessLocalFailure } from '../../context/context.ts'
import { type Archive, turnOffset } from '../../log/archives.ts'
import { replayLog } from '../../log/replay/index.ts'
import type { Vault } from '../../write/vault.ts'
import { Workbench } from '../../write/workbench.ts'
import { Carried } from '../compact/carried.ts'
import { Remainder } from '../compact/remainder.ts'
import { survey } from '../compact/survey.ts'
import { readVersion, type Version } from './mend.ts'
import { compareTrails } from './trail.ts'

export function archiveBeforeOf({ copy }: Version): Archive | undefined {
  return copy.diagnosis.replay.facts.archiveBefore
}

/** The archives of one home, or of a source. Each is read once. */
export class Archives {
  private readonly read = new Map<string, Version | undefined>()

  constructor(
    private readonly reader: Context,
    private readonly holder: Context,
  ) {}

  /** The archive `latest` and those before it, as far back as they are there. The oldest comes first. */
  async chain(latest: Archive | undefined): Promise<{ archive: Archive; version: Version }[]> {
    const chain: { archive: Archive; version: Version }[] = []
    // Each archive must hold earlier turns than the one that names it. That also ends the loop if two logs name each
    // other.
    for (let archive = latest; archive && archive.last < (chain[0]?.archive.last ?? Number.POSITIVE_INFINITY); ) {
      const version = await this.version(archive.id)
      if (!version) break
      chain.unshift({ archive, version })
      archive = archiveBeforeOf(version)
    }
    return chain
  }

  /** The version with its archives, and with their steps in `trail.whole`. */
  async withArchives(version: Version): Promise<Version> {
    const latest = archiveBeforeOf(version)
    if (!latest) return version
    const chain = await this.chain(latest)
    const missing = archiveBeforeOf(chain[0]?.version ?? version)
    version.trail.follow(
      chain.map(({ archive, version: { trail } }) => ({ trail, lastTurn: archive.last })),
      missing?.last ?? 0,
    )
    return { ...version, archives: chain.map((link) => link.version), missingArchive: missing }
  }

  private async version(id: string): Promise<Version | undefined> {
    const entry = this.holder.session(id)
    if (entry && !this.read.has(id)) {
      const version = await readVersion(this.reader, entry, id).catch(unlessLocalFailure)
      this.read.set(id, version?.copy.isEmpty ? undefined : version)
    }
    return this.read.get(id)
  }
}

/**
 * The branch in this home that was split at turns which the source's copy also has. There is none if the copy brings
 * nothing new.
 */
function modelFor(theirs: Version, here: readonly Version[]): Version | undefined {
  if (!here.some(archiveBeforeOf)) return undefined
  const compared = here.map((ours) => ({ ours, ...compareTrails(theirs.trail, ours.trail) }))
  if (compared.some(({ standing }) => standing === 'contained')) return undefined
  const own = archiveBeforeOf(theirs)
  const lastMoved = ({ ours }: { ours: Version }): number => archiveBeforeOf(ours)?.last ?? 0
  const [best] = compared
    .filter((one) => lastMoved(one) >= (own?.last ?? 1))
    .filter((one) => (theirs.trail.whole.steps[one.common]?.turn ?? Number.POSITIVE_INFINITY) > lastMoved(one))
    .sort((a, b) => lastMoved(b) - lastMoved(a))
  return best && archiveBeforeOf(best.ours)?.id !== own?.id ? best.ours : undefined
}

/**
 * The source's log, split where ours is, so that it brings its new turns and not the moved ones. `undefined` if that
 * does not apply. The source stays as it is.
 */
export async function splitLikeOurs(
  context: Context,
  vault: Vault,
  theirs: Version,
  here: readonly Version[],
): Promise<Version | undefined> {
  const model = modelFor(theirs, here)
  const archive = model && archiveBeforeOf(model)
  if (!archive) return undefined
  // A log with no folder has no lock, so the source's is not even probed.
  const entry = { ...theirs.entry, log: theirs.log, kind: 'flat' as const }
  return Workbench.use({ context, vault, entry }, async (bench) => {
    const turn = archive.last - turnOffset(archiveBeforeOf(theirs))
    const { before, cuts, digest } = await survey(
      bench,
      Math.max(0, theirs.copy.diagnosis.replay.turns.turn.label - turn),
    )
    const cut = cuts.atOrBefore(turn)
    if (cut?.turn !== turn) return undefined
    const carried = new Carried()
    const remainder = new Remainder(cut, archive, carried, digest)
    await replayLog(bench.original.file, (row, replay) => {
      carried.visit(row, replay)
      remainder.visit(row, replay)
    })
    const { log } = await remainder.stage(bench.original, before)
    // This refuses a log whose events must not be renumbered.
    bench.replacement(log)
    const split = await readVersion(context, theirs.entry, theirs.id, { ...theirs.log, path: log.file.path })
    return { ...split, ...(theirs.salvage && { salvage: theirs.salvage }) }
  })
}
