import type { Host } from '../home/host.ts'
import { NEWEST_FORMAT } from '../log/events.ts'
import type { Place } from '../log/rows.ts'
import type { Edit } from '../plan/edits.ts'
import type { ProblemCode } from '../rules/catalogue.ts'
import { type Fault, PHASES, type Problem } from '../rules/problem.ts'

export interface Finding {
  code: ProblemCode
  severity: 'error' | 'warning'
  /** Names the rule within the code. */
  rule: string
  message: string
  /** How often it occurs. The place is that of the first. */
  count: number
  seq?: number
  offset?: number
  frame?: number
  turn?: number
  plugin?: string
  hostError?: string
  /** The host refuses the log for it. */
  blocks?: true
  /** The host opens the log, but drops this row and all that follows without a word. */
  dropsRest?: true
  /** It does no harm on this host, but a newer one would refuse or could not resume the session. */
  upgrade?: true
  takesDown?: 'list' | 'root'
  /** The command that fixes it. */
  fix?: string
}

/** A finding before it is addressed to a user: `remedy` holds the words of its command, or `repair`. */
export interface Observation extends Omit<Finding, 'fix'> {
  remedy?: 'repair' | string[]
}

export interface Candidate {
  code: ProblemCode
  /** Code and rule. */
  key: string
  upgrade: boolean
  /** It follows from a hole that this repair has filled. */
  fromBridge: boolean
}

/** Decides which faults a repair mends. */
export type Wanted = (candidate: Candidate) => boolean

export interface Mend extends Candidate {
  edits: Edit[]
  note: string | undefined
}

/** Kinds of fault beyond this many are counted with the last of their code, so that junk cannot fill memory. */
const MAX_FINDINGS = 200

/** Weighs faults for one host, groups them, and gathers the mends of the earliest phase. */
export class Collector {
  readonly observations = new Map<string, Observation>()
  /** The key of every fault, echoes included. */
  readonly keys = new Set<string>()
  /** The same, without the echoes. */
  readonly ownKeys = new Set<string>()
  mends: Mend[] = []
  readonly settlements: (Candidate & { settle: NonNullable<Fault['settle']> })[] = []
  dropsFrom: Place | undefined
  /** Where the replay is. */
  here: Place | undefined
  turn: () => number | undefined = () => undefined
  private phase: number = PHASES.length
  /** The bad row that a later `turn/end` turns into a refusal. */
  private lenient: Observation | undefined
  private torn = false
  private cause: { row: number; phase: number; since: number; code: string } | undefined

  constructor(
    private readonly host: Host,
    private readonly options: { wanted?: Wanted | undefined; bridged?: boolean; dropsBadRows?: () => boolean } = {},
  ) {}

  get opens(): boolean {
    return ![...this.observations.values()].some((observation) => observation.blocks)
  }

  turnEnded(): void {
    if (!this.lenient) return
    this.lenient.blocks = true
    delete this.lenient.dropsRest
  }

  add(problem: Problem<ProblemCode>, fault: Fault): void {
    const { since = 0, until = NEWEST_FORMAT } = fault
    const { format } = this.host
    if (format > until) return
    const effect = format >= since ? (fault.effect ?? 'refused') : fault.earlier
    const upgrade = !effect
    const key = `${problem.code} ${fault.rule}`
    const fromBridge = Boolean(fault.echo && this.options.bridged)
    const phase = PHASES.indexOf(fault.phase ?? problem.phase ?? 'references')
    this.keys.add(key)
    if (!fault.echo) this.ownKeys.add(key)
    else if (!fromBridge) return

    const candidate = { code: problem.code, key, upgrade, fromBridge }
    if (
      this.options.wanted &&
      (fault.settle || (fault.mend && phase <= this.phase)) &&
      this.options.wanted(candidate)
    ) {
      if (fault.settle) this.settlements.push({ ...candidate, settle: fault.settle })
      else this.gather({ ...candidate, edits: fault.mend?.() ?? [], note: fault.note }, phase)
    }
    // What would be no more than a warning after an upgrade is not worth one before it.
    if (upgrade && fault.effect === 'warning') return
    if (fault.quiet || this.followsFromRow(problem.code, fault, phase, effect)) return
    const observation = this.observe(problem.code, key, fault, effect)
    if (effect === 'refused') this.weigh(observation, fault)
  }

  private gather(mend: Mend, phase: number): void {
    // One rewrite serves for any number of blank lines.
    const repeats = this.mends.at(-1)?.key === mend.key && mend.edits.every(({ kind }) => kind === 'rewrite')
    if (mend.edits.length === 0 || repeats) return
    if (phase < this.phase) this.mends = []
    this.phase = phase
    this.mends.push(mend)
  }

  /** A malformed row also breaks the relationships that read it. Only the first of those is news. */
  private followsFromRow(code: string, fault: Fault, phase: number, effect: Fault['effect']): boolean {
    const row = fault.place ? undefined : this.here?.row
    const since = fault.earlier ? 0 : (fault.since ?? 0)
    const { cause } = this
    if (row === undefined || fault.reader) return false
    if (cause?.row === row && cause.phase < phase && cause.code !== code && cause.since <= since) return true
    if (effect !== 'warning' && effect !== 'unusable' && (cause?.row !== row || phase < cause.phase)) {
      this.cause = { row, phase, since: fault.since ?? 0, code }
    }
    return false
  }

  private observe(code: ProblemCode, key: string, fault: Fault, effect: Fault['effect']): Observation {
    const group =
      this.observations.size < MAX_FINDINGS
        ? `${fault.group ? `${code} ${fault.group}` : key} ${effect} ${fault.plugin}`
        : `${code} ${effect}`
    const known = this.observations.get(group)
    if (known) {
      known.count++
      return known
    }
    const place = fault.place ?? this.here
    const remedy = fault.fix ?? (fault.mend || fault.settle || fault.reassembled ? 'repair' : undefined)
    const members = {
      code,
      severity: effect && effect !== 'warning' ? 'error' : 'warning',
      rule: fault.rule,
      message: fault.message,
      count: 1,
      seq: place?.seq,
      offset: place?.offset,
      frame: place?.frame,
      turn: fault.turn ?? (place?.seq !== undefined && this.here ? this.turn() : undefined),
      plugin: fault.plugin,
      hostError: fault.hostError,
      upgrade: effect ? undefined : true,
      takesDown: effect && effect !== 'warning' ? fault.takesDown : undefined,
      remedy,
    }
    const observation = Object.fromEntries(Object.entries(members).filter(([, value]) => value !== undefined))
    this.observations.set(group, observation as unknown as Observation)
    return observation as unknown as Observation
  }

  /** Follows the host's reader, which stops at a bad row and may then drop the rest without a word. */
  private weigh(observation: Observation, fault: Fault): void {
    const place = fault.place ?? this.here
    const dropped = this.dropsFrom !== undefined && (place?.row ?? -1) >= this.dropsFrom.row
    if (fault.reader === 'hard' ? this.torn : dropped) return
    const drops = fault.reader === 'torn' || (fault.reader === 'bad-row' && this.options.dropsBadRows?.())
    if (!drops) {
      observation.blocks = true
      return
    }
    this.dropsFrom = { ...(place as Place) }
    observation.dropsRest = true
    if (fault.reader === 'torn') this.torn = true
    else this.lenient = observation
  }
}
