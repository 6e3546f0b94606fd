import type { Home } from '../home/home.ts'
import type { Host } from '../home/host.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { Patch } from '../json.ts'
import type { LogEvent, SeqRange } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import type { Header } from '../log/header.ts'
import type { Layout } from '../log/layout.ts'
import type { Facts, Route } from '../log/replay/facts.ts'
import type { Children, Replay } from '../log/replay/index.ts'
import type { Damage, Flaw, Place, Row } from '../log/rows.ts'
import type { ShapeIssue } from '../log/shape/index.ts'
import type { Edit } from '../plan/edits.ts'
import type { Phrase } from '../text/phrase.ts'
import type { Text } from '../text/text.ts'
import type { Effect, Report, Rule, Stage } from './rule.ts'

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
  /** Every event that the model can be sent. */
  surface?: Handler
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
  lastPromptAt?: number | undefined
  route: { provider: string; model: string } | undefined
  children: Children
}

/** A payload fault that a problem takes over. */
export interface ShapeClaim {
  /** `watched` says that the problem's own watcher reports it. */
  claims(issue: ShapeIssue, event: LogEvent): boolean | 'watched'
  /** Default: a rule that names the member. `shapeRule` makes one with other words. */
  rule?: Rule<BadMember>
  /** Default: the smallest change that makes the member legal. */
  mend?(issue: ShapeIssue, event: LogEvent, check: Check): Patch[] | undefined
  note?(issue: ShapeIssue, event: LogEvent, check: Check): Phrase | undefined
  /** Default: the plugin that the message's source names. */
  plugin?(issue: ShapeIssue, event: LogEvent): string
}

/** A member of a payload that a schema of the host refuses. */
export interface BadMember extends Pick<ShapeIssue, 'kind' | 'since' | 'atResume'> {
  /** The layer of the host that checks it. */
  contract: string
  type: string
  /** Its path as a person reads it, the last step of that, and its last key that is no index. */
  member: string
  step: string
  key: string | undefined
  /** Its value, if it is a `kind`. */
  value: string
  reader: Effect['reader']
  hostError: string
}

/** What the rest of the program may ask about a problem, so that it need not know the problem's code. */
export interface Traits {
  /** Only the user can choose its remedy, and another edit may uncover it without being to blame. */
  needsChoice?: true
  /** It can go away while the log stays as it is, so no cache may hold it. */
  passes?: true
  /** Its fix needs arguments that only a diagnosis knows, or there is none, so `explain` suggests `doctor`. */
  needsDiagnosis?: true
  /** The host's error often names an innocent session, so `explain` suggests a command for the whole home. */
  blamesBystanders?: true
  /** The fault is in a preset or model that the session uses, and not in its conversation. */
  isAboutSettings?: true
  /** For a problem that plugins cause: what the author of the plugin has to change. */
  forAuthor?: Text | undefined
  /** The member of a message's source whose value is searched for in the code of plugins. */
  sourceClue?: 'kind' | 'plugin'
  /** It is a warning, since only the provider or the user can tell whether it stops the session. It usually does. */
  usuallyStops?: true
  /** Where it is only a warning, a running host can confirm it by trying to resume the session. */
  hostCanConfirm?: true
  /** Nothing is wrong with the session for a newer host, so the page does not offer to set it aside. */
  isSoundForNewerHost?: true
  /** What the user may choose to mend it. The page offers that beside the suggested command. */
  helpfulChoice?: 'preset' | 'folder' | 'model'
  /** What the plugin's page advises when it has no button to offer. */
  pageAdvice?: Text
  /** The cause may lie outside the log, so the page shows its advice beside the buttons too. */
  causeMayBeElsewhere?: true
}

/** One entry of the catalogue: how a problem is seen, what it means, how it is mended. */
export interface Problem<Code extends string = string> extends Traits {
  code: Code
  title: Text
  cause: Text
  cost: Text
  remedy: Text
  /** Host errors that mean this problem. The first problem in the catalogue that matches wins. */
  hostErrors: RegExp[]
  /** The stage of its rules, unless they name their own. Default: `references`. */
  stage?: Stage
  /** Returns the checks that are shown the rows of one log. */
  watch?(check: Check, report: Report): Watcher | undefined
  shape?: ShapeClaim
  /** Compares the finished replay with other sessions. */
  relate?(check: Check, report: Report): Promise<void>
  /** Looks at the session's files and store entries. */
  inspect?(session: Surroundings & Summary, report: Report): void
  /** Looks at what belongs to the home and to no session. */
  inspectHome?(home: Home, host: Host, report: Report): void | Promise<void>
}

/** The costs that several problems have in common. */
export const COSTS = {
  refusedWhenStrict: {
    en: 'A host that migrates the log, and every v4 host, refuses it.',
    zh: '需要迁移该日志的宿主以及所有 v4 宿主都会拒绝打开它。',
  },
  refused: { en: 'The host refuses the session.', zh: '宿主拒绝打开该会话。' },
  refusedNowOrLater: {
    en: 'The host refuses the session, now or at the next upgrade.',
    zh: '宿主现在或下次升级后会拒绝打开该会话。',
  },
  notMigrated: { en: 'A newer host refuses to migrate the session.', zh: '新版宿主拒绝迁移该会话。' },
  promptsFail: { en: 'The session opens, and every prompt fails.', zh: '会话能打开，但每次提问都会失败。' },
} satisfies Record<string, Text>

export function problem<const Code extends string>(definition: Problem<Code>): Problem<Code> {
  return definition
}

/** The same handler for several types. */
export function onEach(types: readonly string[], handler: Handler): Record<string, Handler> {
  return Object.fromEntries(types.map((type) => [type, handler]))
}
