import { type Scope, STAGES } from '../rules/rule.ts'
import type { Hit, Verdict } from './hit.ts'
import { HostReader } from './host-reader.ts'
import { KindMap } from './kinds.ts'
import { isConsequence, type LiveHit, valueFor } from './live-hit.ts'

/** Kinds of hit beyond this many are counted with the last of their code, so that junk cannot fill memory. */
const MAX_HITS = 200
const MAX_TURNS = 20

function hitOf(liveHit: LiveHit, scope: Scope): Hit {
  const { code, rule, variant, args, stage, standing, effect, during, plugin, fix, mend, settle } = liveHit
  const place = liveHit.place ?? during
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
    turn: turnOf(liveHit),
    plugin,
    hostError: valueFor(liveHit.definition.hostError, args, scope),
    upgrade: standing ? undefined : true,
    takesDown: isHarmful ? effect.takesDown : undefined,
    remedy: fix ?? (mend || settle || stage === 'reassembly' ? 'repair' : undefined),
  } satisfies { [Key in keyof Hit]: Hit[Key] | undefined }
  return Object.fromEntries(Object.entries(members).filter(([, value]) => value !== undefined)) as unknown as Hit
}

function turnOf({ turn, place, during }: LiveHit): number | undefined {
  return turn ?? ((place ?? during)?.seq === undefined ? undefined : during?.turn)
}

function countAgain(hit: Hit, liveHit: LiveHit): void {
  hit.count++
  const turn = turnOf(liveHit)
  const turns = hit.turns ?? (hit.turn === undefined ? [] : [hit.turn])
  if (turn !== undefined && turns.length > 0 && turns.length < MAX_TURNS && !turns.includes(turn))
    hit.turns = [...turns, turn]
}

/** Counts live hits into one hit for each kind, effect and plugin. Mere consequences of another fault are left out. */
export class Tally {
  private readonly hits: Hit[] = []
  private readonly byKind = new KindMap<{ standing: LiveHit['standing']; plugin: string | undefined; hit: Hit }[]>()
  /** The earliest stage at which the current row is refused. */
  private rowFault: { row: number; stage: number; since: number; code: string } | undefined

  constructor(
    private readonly scope: Scope,
    private readonly reader = new HostReader(false),
  ) {}

  get verdict(): Verdict {
    return { hits: this.hits, opens: !this.hits.some(({ blocks }) => blocks) }
  }

  add(liveHit: LiveHit): void {
    const { standing, effect, partOf } = liveHit
    // What would be no more than a warning after an upgrade is not worth one before it.
    const isHarmless = standing === undefined && effect.is === 'warning'
    if (isConsequence(liveHit) || isHarmless || partOf || this.followsFromRow(liveHit)) return
    const hit = this.fold(liveHit)
    if (standing === 'refused') this.reader.meet(hit, liveHit)
  }

  /** A malformed row also breaks the relationships that read it. Only the first of those faults is reported. */
  private followsFromRow({ code, place, during, effect, standing, stage: name }: LiveHit): boolean {
    const row = place ? undefined : during?.row
    if (row === undefined || effect.reader) return false
    const stage = STAGES.indexOf(name)
    const { since = 0, earlier } = effect
    const first = this.rowFault?.row === row ? this.rowFault : undefined
    const isOnSameHosts = first !== undefined && first.since <= (earlier ? 0 : since)
    if (isOnSameHosts && first.stage < stage && first.code !== code) return true
    if (standing !== 'warning' && standing !== 'unusable' && (!first || stage < first.stage))
      this.rowFault = { row, stage, since, code }
    return false
  }

  private fold(liveHit: LiveHit): Hit {
    const { code, standing, definition } = liveHit
    const isFull = this.hits.length >= MAX_HITS
    const sharedRule = isFull ? '' : definition.countsWith?.id
    const kind = sharedRule === undefined ? liveHit : { code, rule: sharedRule }
    const plugin = isFull ? undefined : liveHit.plugin
    const known = this.byKind.get(kind) ?? []
    const same = known.find((other) => other.standing === standing && other.plugin === plugin)
    if (same) {
      countAgain(same.hit, liveHit)
      return same.hit
    }
    const hit = hitOf(liveHit, this.scope)
    this.hits.push(hit)
    this.byKind.set(kind, [...known, { standing, plugin, hit }])
    return hit
  }
}
