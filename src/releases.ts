// The one table of what differs between releases of the host. A new release is a new row: see docs/architecture.md.

import type { Path } from './json.ts'

/** Something that a release, and every later one, does differently from those before it. */
export type Trait =
  /** It knows the events that choose and authorise routes, and descriptors of version 3, which hold an effort. */
  | 'route-events'
  /** Mail that is queued in a lead's log is never delivered. */
  | 'leaves-queued-mail'
  /** Members are children with a name in the catalog. The roster of `team/member` events addresses nobody. */
  | 'named-children'
  /** A child's routes come from the settings of the moment. A policy recorded in a log has no effect. */
  | 'routes-from-settings'
  /** The web and desktop apps cannot load a session with a turn whose ending they cannot read. */
  | 'reads-turn-endings'
  /** A system message lists its sections, each with the index of a text block. An index that leads nowhere is refused. */
  | 'reads-system-sections'
  /** A row loads the package of the bundle that has the row, and not a copy that lies in the profile. */
  | 'loads-own-packages'
  /** It reads `[first, last]` pairs in `sourceEventSeqs`. */
  | 'reads-range-pairs'
  /** Until v4, each start leaves a fallback folder in the profile. */
  | 'leaves-fallback-folder'
  /** We have not seen which version of the workspace store it writes, so a higher one is no fault. */
  | 'unseen-workspace-store'
  /** It can be set to keep sessions in an SQLite database, beside the logs. */
  | 'sqlite'

/** Each field lists only what the release adds. */
export interface Release {
  name: string
  /** The format that it writes. */
  format: number
  /** Event types that it added with no new format number. Older releases of that format refuse them. */
  eventTypes?: readonly string[]
  /** For such a type, the older one that says most of the same. Any other is marked `ignorable` for an older release. */
  olderTypes?: Readonly<Record<string, string>>
  /** Kinds of message source, and those of them that stand for a person. */
  sources?: readonly string[]
  personSources?: readonly string[]
  /** Values of the header's `origin`. */
  origins?: readonly string[]
  /** The version of `subagent/catalog` that it writes. */
  catalogVersion?: number
  /** Members that hold a seq: of an event's data by its type, and of a message source by its kind. */
  seqFields?: Readonly<Record<string, Path>>
  sourceSeqFields?: Readonly<Record<string, string>>
  /** Event types whose `cwd` moves the session to another folder. */
  folderTypes?: readonly string[]
  /** Member names and values of its own, which `redact` keeps. `numberKeys` are members whose numbers are structure. */
  keys?: readonly string[]
  numberKeys?: readonly string[]
  values?: readonly string[]
  traits?: readonly Trait[]
  /** Methods of the host's services that the plugin calls. A refusal names the release that added or dropped one. */
  services?: { adds?: readonly string[]; drops?: readonly string[] }
  /** What shows that it has been at work: rows of a cache record with their lowest version, and text in a log. */
  cacheRows?: Readonly<Record<string, number>>
  logTrace?: RegExp
}

export const DELIVERY_MARKER = 'session-log-deepseek/delivery-accepted'
/** It also moves the boundary of `workspace-write`. */
export const WORKSPACE_ROOT_CHANGE = 'workspace-root/change'

/** Oldest first. Those after 0.2.1 were read in upstream's source and notes, and never run. No release wrote v1. */
export const RELEASES: readonly Release[] = [
  { name: '0.0.0', format: 0 },
  {
    name: '0.1.2',
    format: 0,
    eventTypes: ['model/selection', 'subagent/model-selection-policy', DELIVERY_MARKER],
    traits: ['reads-range-pairs', 'leaves-fallback-folder', 'route-events'],
  },
  { name: '0.1.3', format: 2 },
  { name: '0.1.5', format: 3 },
  { name: '0.1.7', format: 4, catalogVersion: 1 },
  {
    name: '0.2.1',
    format: 4,
    eventTypes: ['working-directory/change', 'job/registered', 'job/settled'],
    folderTypes: ['working-directory/change'],
    catalogVersion: 2,
    traits: ['leaves-queued-mail'],
  },
  {
    name: '0.2.2',
    format: 4,
    eventTypes: ['team/mode'],
    sources: [
      'action-cards',
      'retry',
      'plugin-reference',
      'im',
      'cua-activity',
      'cua-held-inputs',
      'cua-inputs-released',
    ],
    personSources: ['im'],
    catalogVersion: 3,
    sourceSeqFields: { 'action-cards': 'through' },
    keys: ['enabled', 'ownerName', 'principal', 'incomplete', 'packages'],
    numberKeys: ['through'],
    values: ['share-viewer'],
    traits: ['named-children', 'reads-turn-endings', 'unseen-workspace-store'],
    services: {
      adds: ['subagents.rootOf'],
      drops: [
        'agentTeams.tryMembership',
        'agentTeams.listMembers',
        'agentTeams.spawnTeammate',
        'agentTeams.sendMessage',
        'subagents.list',
      ],
    },
    cacheRows: { conversationContinuation: 0, actionCards: 0, agentTeam: 6 },
    logTrace:
      /"type":"team\/mode"|"type":"subagent\/catalog"[^\n]{0,120}?"version":3|"name":"subagent:identity"|"source":\{"kind":"(?:retry|action-cards)"/,
  },
  {
    name: '0.2.3',
    format: 4,
    eventTypes: [WORKSPACE_ROOT_CHANGE, 'action-cards/decision'],
    olderTypes: { [WORKSPACE_ROOT_CHANGE]: 'working-directory/change' },
    sources: ['todo-reminder'],
    origins: ['side'],
    seqFields: { 'plugin:timeline/request': ['contextSeq'], 'plugin:timeline/report': ['report', 'contextSeq'] },
    folderTypes: [WORKSPACE_ROOT_CHANGE],
    keys: ['cardId', 'state', 'reset', 'complete'],
    numberKeys: ['order', 'contentIndex', 'noticeIndex'],
    values: ['retired'],
    traits: ['routes-from-settings', 'reads-system-sections', 'loads-own-packages', 'sqlite'],
    services: { adds: ['subagentModelSelection.allowedRoutes'] },
    cacheRows: { systemSections: 0 },
    logTrace:
      /"type":"(?:workspace-root\/change|action-cards\/decision)"|"kind":"system-prompt"[^\n]{0,40}?"sections":|"origin":"side"/,
  },
]

export const NEWEST_RELEASE = RELEASES.at(-1) as Release

/** The highest version of a cache record that a release in the table writes. */
export const NEWEST_CACHE_RECORD = 7

/** What `v4` stands for in a home that shows no release. It is the newest that verdicts are tested on. */
export const USUAL_RELEASE = '0.2.1'

/** The name of the release that added, or dropped, a method such as `subagents.rootOf`. */
export function releaseThat(change: 'adds' | 'drops', method: string): string | undefined {
  return RELEASES.find(({ services }) => services?.[change]?.includes(method))?.name
}

type Listed = {
  [Key in keyof Release]-?: Release[Key] extends readonly string[] | undefined ? Key : never
}[keyof Release]

/** All that the given releases list in one field. */
export function listedIn(field: Listed, releases: readonly Release[] = RELEASES): string[] {
  return releases.flatMap((release) => release[field] ?? [])
}
