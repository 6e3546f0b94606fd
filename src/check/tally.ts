import { type Scope, STAGES } from '../rules/rule.ts'
import type { Hit, Verdict } from './hit.ts'
import { HostReader } from './host-reader.ts'
import { KindMap } from './kinds.ts'
import { isConsequence, type Sighting, valueFor } from './sighting.ts'

/** Kinds of hit beyond this many are counted with the last of their code, so that junk cannot fill memory. */
const MAX_HITS = 200
const MAX_TURNS = 20

function hitOf(sighting: Sighting, scope: Scope): Hit {
  const { code, rule, variant, args, stage, standing, effect, during, plugin, fix, mend, settle } = sighting
  const place = sighting.place ?? during
  const isHarmful = standing !== undefined && standing !== 'warning'
  const members = {
    code,
    rule,
    variant,
    args,
    stage,
    severity: isHarmful ? 'error' : 'warning',
    count: 1,
    seq: place?.seq,
    offset: place?.offset,
    frame: place?.frame,
    turn: turnOf(sighting),
    plugin,
    hostError: valueFor(sighting.definition.hostError, args, scope),
    upgrade: standing ? undefined : true,
    takesDown: isHarmful ? effect.takesDown : undefined,
    remedy: fix ?? (mend || settle || stage === 'reassembly' ? 'repair' : undefined),
  } satisfies { [Key in keyof Hit]: Hit[Key] | undefined }
  return Object.fromEntries(Object.entries(members).filter(([, value]) => value !== undefined)) as unknown as Hit
}

function turnOf({ turn, place, during }: Sighting): number | undefined {
  return turn ?? ((place ?? during)?.seq === undefined ? undefined : during?.turn)
}

function countAgain(hit: Hit, sighting: Sighting): void {
  hit.count++
  const turn = turnOf(sighting)
  const turns = hit.turns ?? (hit.turn === undefined ? [] : [hit.turn])
  if (turn !== undefined && turns.length > 0 && turns.length < MAX_TURNS && !turns.includes(turn))
    hit.turns = [...turns, turn]
}

/** Folds the sightings that are news into hits, one for each kind, effect and plugin. */
export class Tally {
  private readonly hits: Hit[] = []
  private readonly byKind = new KindMap<{ standing: Sighting['standing']; plugin: string | undefined; hit: Hit }[]>()
  /** The earliest stage at which the current row is refused. */
  private rowFault: { row: number; stage: number; since: number; code: string } | undefined

  constructor(
    private readonly scope: Scope,
    private readonly reader = new HostReader(false),
  ) {}

  get verdict(): Verdict {
    return { hits: this.hits, opens: !this.hits.some(({ blocks }) => blocks) }
  }

  add(sighting: Sighting): void {
    const { standing, effect, partOf } = sighting
    // What would be no more than a warning after an upgrade is not worth one before it.
    const isHarmless = standing === undefined && effect.is === 'warning'
    if (isConsequence(sighting) || isHarmless || partOf || this.followsFromRow(sighting)) return
    const hit = this.fold(sighting)
    if (standing === 'refused') this.reader.meet(hit, sighting)
  }

  /** A malformed row also breaks the relationships that read it. Only the first of those is news. */
  private followsFromRow({ code, place, during, effect, standing, stage: name }: Sighting): boolean {
    const row = place ? undefined : during?.row
    if (row === undefined || effect.reader) return false
    const stage = STAGES.indexOf(name)
    const { since = 0, earlier } = effect
    const first = this.rowFault?.row === row ? this.rowFault : undefined
    if (first && first.stage < stage && first.code !== code && first.since <= (earlier ? 0 : since)) return true
    if (standing !== 'warning' && standing !== 'unusable' && (!first || stage < first.stage))
      this.rowFault = { row, stage, since, code }
    return false
  }

  private fold(sighting: Sighting): Hit {
    const { code, standing, definition } = sighting
    const isFull = this.hits.length >= MAX_HITS
    const kind = isFull
      ? { code, rule: '' }
      : definition.countsWith
        ? { code, rule: definition.countsWith.id }
        : sighting
    const plugin = isFull ? undefined : sighting.plugin
    const known = this.byKind.get(kind) ?? []
    const same = known.find((other) => other.standing === standing && other.plugin === plugin)
    if (same) {
      countAgain(same.hit, sighting)
      return same.hit
    }
    const hit = hitOf(sighting, this.scope)
    this.hits.push(hit)
    this.byKind.set(kind, [...known, { standing, plugin, hit }])
    return hit
  }
}
