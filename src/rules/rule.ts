import type { Host } from '../home/host.ts'
import type { StoreEdit } from '../home/store-edits.ts'
import type { Break } from '../log/replay/index.ts'
import type { Place } from '../log/rows.ts'
import type { Edit } from '../plan/edits.ts'
import { type Phrase, phrase } from '../text/phrase.ts'
import type { Text, Wording } from '../text/text.ts'

/** A repair first reassembles the log. Then it makes the mends of one stage a round, so that each sees a log that is sound below it. */
export const STAGES = [
  'reassembly',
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
export type Stage = (typeof STAGES)[number]

/** What breaking a rule does to a session, on each host. */
export interface Effect {
  /** `refused`: the log does not open. `unusable`: it opens, but cannot go on, or loses events. */
  is: 'refused' | 'unusable' | 'warning'
  /** The host formats that it has that effect on. Default: all. Before `since` it shows only after an upgrade. */
  since?: number | undefined
  until?: number | undefined
  /** Its effect on hosts before `since`, if it has one. */
  earlier?: 'unusable' | undefined
  /**
   * How the host's reader meets it. After a `bad-row` it drops the rest unless a turn ends later; after a `torn`
   * frame it always does. A `hard` fault refuses the log even among dropped rows.
   */
  reader?: 'bad-row' | 'torn' | 'hard' | undefined
  /** It fails the host's whole session list, or with `root` every session. */
  takesDown?: 'list' | 'root' | undefined
}

/** The log and the host that a rule is applied to. For a rule about the home, `format` is the host's. */
export interface Scope {
  host: Host
  format: number
  /** The oldest host that checks this log's relationships and payloads. */
  strict: number
}

type Varying<Value, Args> = Value | ((args: Args, scope: Scope) => Value)

/** What a mend gives up although no event is lost: some of the conversation, or what a newer host may have written. */
export type Forfeit = 'content' | 'newer-host'

/** One thing that the host demands. `Args` are what its words need, as JSON of a bounded size. */
export interface RuleDefinition<Args> {
  /** `<code>/<name>`, or `<topic>/<name>` for a rule that problems share. JSON shows the name. */
  id: string
  /** Splits a general rule into kinds that are counted and mended apart. JSON shows this in place of the name. */
  variant?(args: Args): string
  /** Hits of this rule are counted with those of another, since they have one cause. */
  countsWith?: AnyRule
  effect: Varying<Effect, Args>
  /** When its mend is made. Default: the stage of the problem. At `reassembly` the repair needs no mend from it. */
  stage?: Varying<Stage, Args>
  /** A repair that takes the end off a log may bring this about, and then has to mend it for every host. */
  followsCut?: true
  /** A mend that gives something up is never made unasked. */
  forfeits?(args: Args): Forfeit | undefined
  /** The host's own words. */
  hostError?: Varying<string | undefined, Args>
  /** Without `plain`, a person is shown the title of the problem, and these words are for `--verbose` and JSON. */
  message(args: Args): Wording
}

export interface Rule<Args = void> extends RuleDefinition<Args> {
  /** Its message, as data. */
  words(args: Args): Phrase
}

/** A rule whose arguments are not known. Only the arguments that came with it may be passed back. */
export type AnyRule = Rule<never>

export function rule<Args = void>(definition: RuleDefinition<Args>): Rule<Args> {
  return { ...definition, words: phrase(definition.id, definition.message) }
}

/** For a message that needs no seq, frame or jargon, and tells a person more than the title of its problem. */
export function plainly(text: Text): Wording {
  return { ...text, plain: text }
}

export const REFUSED: Effect = { is: 'refused' }
export const UNUSABLE: Effect = { is: 'unusable' }
export const WARNING: Effect = { is: 'warning' }

/** Older hosts do not check it. One that migrates the log refuses it, and so does every v4 host. */
export function refusedWhenStrict(_args: unknown, { strict }: Scope): Effect {
  return { is: 'refused', since: strict }
}

/** Where and why a rule is broken, and what to do about it. */
export interface Circumstances {
  /** Default: the current row, and the current turn. */
  place?: Partial<Place> | undefined
  turn?: number | undefined
  plugin?: string | undefined
  /** The lost or repeated rows that it may follow from. Those are then the finding, and this is mended with them. */
  follows?: Break | undefined
  /** The rule of an earlier hit that this one is the rest of. It is mended, and not counted again. */
  partOf?: AnyRule | undefined
  /** The member or value that is at fault only for being unknown. A host newer than our table may know it. */
  unknown?: string | undefined
  mend?: (() => Edit[]) | undefined
  /** What the user should know about the mend. */
  note?: Phrase | undefined
  /** The mend, where it is one of files or stores and not of rows. */
  settle?: ((settlement: Settlement) => void) | undefined
  /** The words of the command that fixes it, where that is not `repair`. */
  fix?: string[] | undefined
}

export type Report = <Args>(rule: Rule<Args>, args: NoInfer<Args>, circumstances?: Circumstances) => void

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
  notes: Phrase[]
}
