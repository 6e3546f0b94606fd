/** Which event types each format knows. */

import { DELIVERY_MARKER, listedIn, RELEASES } from '../releases.ts'

const words = (text: string): string[] => text.trim().split(/\s+/)

const EVERY_FORMAT = words(`
  agent-preset/selected agent/inbox/spliced approval/asked approval/decided approval/policy assistant/message
  command/done command/run compaction/end compaction/prune compaction/start compaction/summary feedback/record
  goal/change hook/invoked hook/result llm/retry llm/retry-started permission/preset plan/mode request/context
  request/header sandbox/mode schedule/change session/end-seed session/title session/title-llm-request step/end
  step/start subagent/descriptor team/member team/message/delivered team/message/queued team/task todo/write
  tool-workflow/agent-end tool-workflow/agent-start tool-workflow/run-end tool-workflow/run-start tool/call
  tool/result turn/end turn/start user/message web/deepseek-search-llm-request`)

export { DELIVERY_MARKER }

const addedTo = (format: number): string[] =>
  listedIn(
    'eventTypes',
    RELEASES.filter((release) => release.format === format),
  )

/** Part of v0 and of v4, but unknown to the first releases that wrote them. */
export const LATE_V0_TYPES: readonly string[] = addedTo(0)
export const LATE_V4_TYPES: readonly string[] = addedTo(4)

/** Types whose `cwd` moves the session to another folder. */
export const FOLDER_TYPES: readonly string[] = listedIn('folderTypes')

const FORMATS: [first: number, last: number, types: readonly string[]][] = [
  [0, 4, [...EVERY_FORMAT, ...LATE_V0_TYPES]],
  [0, 1, ['assistant/chunk']],
  [0, 2, words('tool/code-dispatch tool/code-dispatch-start')],
  [2, 4, words('assistant/attempt feedback/message-delete feedback/message-put')],
  [3, 4, words('deliverables/presented image/offload subagent/catalog system/message workspace/changes')],
  [3, 4, words('tool/ptc-dispatch tool/ptc-dispatch-start')],
  [4, 4, ['developer/message']],
]

const KNOWN = [0, 1, 2, 3, 4].map(
  (format) => new Set(FORMATS.flatMap(([first, last, types]) => (first <= format && format <= last ? types : []))),
)

export function knownTypes(format: number): ReadonlySet<string> {
  return KNOWN[format] ?? new Set()
}

/** Types that some build of the host has written, the retired ones included. */
export const HOST_TYPES: ReadonlySet<string> = new Set([
  ...FORMATS.flatMap(([, , types]) => types),
  ...LATE_V4_TYPES,
  ...words('steering/message compact/start compact/summary compact/end compact/prune request/header-delta mode/set'),
])

export function namespaceOf(type: string): string {
  return type.split('/')[0] as string
}

const HOST_NAMESPACES = new Set([...HOST_TYPES, 'subagent-name/bound'].map(namespaceOf))

export function inHostNamespace(type: string): boolean {
  return HOST_NAMESPACES.has(namespaceOf(type))
}

/** The closed list of message source kinds that migration to v3 accepts. */
export const SOURCE_KINDS: readonly string[] = words(`
  user plugin model tool agent-instructions session-reference team-message goal skill-invocation skill-catalog
  coordinator subagent-report subagent-settled webhook agent-message`)

const RENAMED_PLUGINS = new Map([
  ['compact', 'compact-checkpoint'],
  ['tools-code-mode', 'ptc-mode'],
  ['tools-ptc', 'ptc-mode'],
  ['dsh-compaction-basic', 'compact-basic'],
  ['@deepseek-ai/dsh-system-prompt', 'runtime-context'],
])

const SAME_NAME_PLUGINS = words(`
  agent-instructions agent-message coordinator cordis-host-runner dsh-session-title-llm goal hooks-claude-code
  hooks-codex model-selection plan-mode repeat-tool-reminder schedule session-reference skill-catalog
  skill-invocation subagent-report subagent-settled team-message time-context tmux-context tool-cordis tool-goal
  tool-jobs user-approval webhook`)

export const SYSTEM_PROMPT_PLUGIN = '@deepseek-ai/dsh-system-prompt'

/** Source kinds and plugin names that belong to the host. */
export const HOST_SOURCE_NAMES: readonly string[] = [
  ...SOURCE_KINDS,
  ...SAME_NAME_PLUGINS,
  ...[...RENAMED_PLUGINS].flat(),
  'system-prompt',
  ...listedIn('sources'),
]

/** The source kind that the host's own migration to v4 gives a plugin's message. */
export function producerKind(plugin: string, role: unknown): string {
  if (plugin === SYSTEM_PROMPT_PLUGIN && role === 'system') return 'system-prompt'
  return RENAMED_PLUGINS.get(plugin) ?? (SAME_NAME_PLUGINS.includes(plugin) ? plugin : `plugin:${plugin}`)
}

export const SANDBOX_MODES: readonly unknown[] = words('read-only workspace-write danger-full-access')
