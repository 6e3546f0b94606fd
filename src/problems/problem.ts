import type { Home } from '../home/home.ts'
import type { Host } from '../home/host.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { StoreEdit } from '../home/store-edits.ts'
import type { Patch } from '../json.ts'
import type { LogEvent, SeqRange } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import type { Header } from '../log/header.ts'
import type { Layout } from '../log/layout.ts'
import type { Facts, Route } from '../log/replay/facts.ts'
import type { Replay } from '../log/replay/index.ts'
import type { Damage, Flaw, Place, Row } from '../log/rows.ts'
import type { ShapeIssue } from '../log/shape/index.ts'
import type { Edit } from '../plan/edits.ts'

/** A repair makes the mends of one phase per round, in this order, so that each sees a log that is sound below it. */
export const PHASES = [
  'header',
  'types',
  'shape',
  'turns',
  'calls',
  'order',
  'notes',
  'compactions',
  'references',
  'streams',
  'tail',
] as const
export type Phase = (typeof PHASES)[number]

/** One broken rule at one place. */
export interface Fault {
  /** Names the rule within its code. Faults of one rule become one finding with a count. */
  rule: string
  /** Faults of several rules that have one cause share a finding under this name. */
  group?: string | undefined
  message: string
  hostError?: string | undefined
  /** `refused`: the log does not open. `unusable`: it opens, but cannot resume or loses events. Default: refused. */
  effect?: 'refused' | 'unusable' | 'warning'
  /** The host formats that it has that effect on. Default: all. */
  since?: number
  until?: number
  /** Its effect on hosts before `since`. Default: none until they are upgraded. */
  earlier?: 'unusable'
  /**
   * How the host's reader meets it. After a `bad-row` it drops the rest unless a turn ends later; after a `torn`
   * frame it always does. A `hard` fault refuses the log even among dropped rows.
   */
  reader?: 'bad-row' | 'torn' | 'hard' | undefined
  /** It may be no more than a consequence of lost or repeated rows. */
  echo?: boolean
  /** Part of a fault that was reported already: mended, but not counted. */
  quiet?: boolean
  /** It fails the host's whole session list, or with `root` every session. */
  takesDown?: 'list' | 'root' | undefined
  /** Default: the current row. */
  place?: Partial<Place> | undefined
  /** Default: the current turn. */
  turn?: number
  plugin?: string | undefined
  /** Default: the problem's own. */
  phase?: Phase
  mend?: (() => Edit[]) | undefined
  /** What the user should know about the mend. */
  note?: string | undefined
  /** The mend, where it is one of files or stores and not of rows. */
  settle?: (settlement: Settlement) => void
  /** `repair` mends it while reassembling the log. */
  reassembled?: boolean
  /** The words of the command that fixes it, where that is not `repair`. */
  fix?: string[]
}

export type Report = (fault: Fault) => void

/** What a repair does about a session besides editing its rows. */
export interface Settlement {
  /** The session's folder, or its log, belongs at this log path. */
  moveTo?: string
  /** Take the whole session out of the root. */
  setAside?: boolean
  /** Files that go to the backup. */
  remove: string[]
  storeEdits: StoreEdit[]
  retireCache?: boolean
  notes: string[]
}

/** What the user chose for a repair. Without a choice, nothing is granted. */
export interface Choices {
  preset?: string | undefined
  agentPreset?: string | undefined
  /** The edits that take a session from its route to the chosen one, if it may have that. */
  reroute?: (replay: Replay, current: Route) => Promise<{ route: Route; edits: Edit[] } | undefined>
}

/** What a diagnosis is measured against. */
export interface Surroundings extends Choices {
  home: Home
  host: Host
  entry: SessionEntry
  /** Leave out what depends on this machine or on the home's other files. */
  portable?: boolean
  /** Another session of this home, if it is there and can be read. */
  relative(id: string): Promise<{ header: Header; facts: Facts; format: number } | undefined>
  /** Whether a session's folder is the one that its header names. */
  isInPlace(entry: SessionEntry): boolean
}

export interface Bridge {
  at: SeqRange
  lost: SeqRange
}

/** The pass over one log, as problems see it. */
export interface Check extends Surroundings {
  file: LogFile
  layout: Layout
  replay: Replay
  format: number
  /** The oldest host that checks this log's relationships and payloads. */
  strict: number
  /** The holes that this repair has filled so far. */
  bridges: readonly Bridge[]
  /** The row from which the host drops the rest, once there is one. */
  dropsFrom: Place | undefined
}

/** Called after the replay has taken the row in. */
export type Handler = (event: LogEvent, row: Row) => void

export interface Watcher {
  /** It checks what the host's reader checks, so it runs before the payloads are looked at. */
  reads?: boolean
  /** Handlers by event type, for types that the log's format knows. */
  on?: Record<string, Handler>
  /** Every row. Keep it cheap. */
  row?: Handler
  /** Every row but chunks. */
  event?: Handler
  damage?(damage: Damage): void
  flaw?(flaw: Flaw): void
  end?(): void
}

/** A session as the checks on files and stores see it. Plain data, so that `list` can cache it. */
export interface Summary {
  header: Header | undefined
  format: number
  events: number
  nextSeq: number
  turns: number
  endsInTurn: boolean
  title: string | undefined
  lastTime: number | undefined
  route: { provider: string; model: string } | undefined
}

/** One entry of the catalogue: how a problem is seen, what it means, how it is mended. */
export interface Problem<Code extends string = string> {
  code: Code
  title: string
  cause: string
  cost: string
  remedy: string
  /** Host errors that mean this problem. The first problem in the catalogue that matches wins. */
  hostErrors: RegExp[]
  phase?: Phase
  watch?(check: Check, report: Report): Watcher | undefined
  /** Takes over the payload faults that it claims. */
  shape?: {
    claims(issue: ShapeIssue, event: LogEvent): boolean | 'watched'
    /** Default: the smallest change that makes the member legal. */
    mend?(issue: ShapeIssue, event: LogEvent, check: Check): Patch[] | undefined
    group?: string
    note?(issue: ShapeIssue, event: LogEvent, check: Check): string | undefined
    describe?(issue: ShapeIssue, event: LogEvent): string
    /** Default: the plugin that the message's source names. */
    plugin?(issue: ShapeIssue, event: LogEvent): string
  }
  /** Compares the finished replay with other sessions. */
  relate?(check: Check, report: Report): Promise<void>
  /** Looks at the session's files and store entries. */
  inspect?(session: Surroundings & Summary, report: Report): void
  /** Looks at what belongs to the home and to no session. */
  inspectHome?(home: Home, host: Host, report: Report): void | Promise<void>
}

export function problem<const Code extends string>(definition: Problem<Code>): Problem<Code> {
  return definition
}

/** The same handler for several types. */
export function onEach(types: readonly string[], handler: Handler): Record<string, Handler> {
  return Object.fromEntries(types.map((type) => [type, handler]))
}
