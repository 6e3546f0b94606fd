import { CATALOGUE, type ProblemCode } from './catalogue.ts'
import type { Problem } from './problem.ts'

/** A host error that does not mean that a log is damaged. */
export interface NotDamage {
  name: string
  pattern: RegExp
  title: string
  cause: string
  remedy: string
  /** It can also hide real damage, which `doctor` would find. */
  mayHideDamage?: true
}

const NOT_DAMAGE: readonly NotDamage[] = [
  {
    name: 'session-locked',
    pattern: /already owned by an active write handle|session\/writer-held/,
    title: 'Another process has the session open',
    cause: 'A second host, such as the desktop app beside `dsh web`, holds its lock. The lock ends with that process.',
    remedy: 'Close the session in the other host, or stop that host. Never delete `session.lock`.',
  },
  {
    name: 'torn-tail-healed',
    pattern: /recovered from a torn tail/,
    title: 'The host cut off a half-written last frame',
    cause: 'It was stopped in the middle of a write, and has put that right by itself.',
    remedy: 'Nothing.',
  },
  {
    name: 'migration-race',
    pattern: /during migration: "|current session generation already exists/,
    title: 'The log changed while the host migrated it',
    cause: 'Another host wrote to the session, or to one of its children, at the same time.',
    remedy: 'Stop the other host and open the session again.',
  },
  {
    name: 'agent-preset-missing',
    pattern: /Unknown agent preset/,
    title: "The session's agent preset is not installed",
    cause: 'The plugin or profile that defined it has been removed.',
    remedy:
      'Install that preset again, or choose another with `repair --agent-preset <name>`. `doctor` reports this as `missing-agent-preset`.',
  },
  {
    name: 'child-opened-alone',
    pattern: /require their durable parent address|is owned by subagent routing/,
    title: 'A child was opened as if it were a top-level session',
    cause: 'The host reaches a child only through its parent.',
    remedy: 'Open the parent, and the child from there.',
  },
  {
    name: 'not-resumable',
    pattern: /subagent\/not-resumable|subagent ".*" (is unavailable|belongs to another parent)/,
    title: 'A child cannot be resumed, and the host does not say why',
    cause: 'Most often its last preset is `auto` with the plugin off, its descriptor is old, or its log is damaged.',
    remedy: '`members <lead>` gives the real cause for each child.',
    mayHideDamage: true,
  },
  {
    name: 'not-found',
    pattern: /session "[^"]*" not found/,
    title: 'The host does not see the session',
    cause: 'It is in another home, or its header is unreadable or names no project folder.',
    remedy: '`doctor` tells these apart.',
    mayHideDamage: true,
  },
  {
    name: 'refused',
    pattern: /artifact remains unchanged|failed validation|stored log is corrupt|history unavailable|历史加载失败/,
    title: 'The host refused a log, and this text does not say why',
    cause: 'These words wrap the real cause, which is cut off here or new to us.',
    remedy: '`doctor` reads the log itself.',
    mayHideDamage: true,
  },
  {
    name: 'provider-rejects',
    pattern: /Content Exists Risk|maximum context length|context_length_exceeded/i,
    title: 'The provider rejects what is in the conversation',
    cause: 'The log is sound, but every request sends the same history again.',
    remedy:
      '`rewind <session> --to-turn <n>` drops the turn that it rejects. Where the cause is size, see `context-overflow`.',
  },
]

const SOURCE_KIND_AT_WRITE: NotDamage = {
  name: 'outdated-plugin',
  pattern: /requires a producer-owned source kind/,
  title: 'An outdated plugin tried to write a message',
  cause:
    'Raised while a turn runs, and with no log named, this error means that the host refused the write. Nothing was stored.',
  remedy: 'Update or disable the plugin. If the error comes when you open the session, it is `retired-source`.',
  mayHideDamage: true,
}

export const ALL_NOT_DAMAGE: readonly NotDamage[] = [...NOT_DAMAGE, SOURCE_KIND_AT_WRITE]

/** What a pasted error says, apart from its wrappers. */
export interface PastedError {
  meaning: Problem<ProblemCode> | NotDamage | undefined
  sessionId: string | undefined
  logPath: string | undefined
  /** The host that words it this way, as `--host` takes it. */
  host: string | undefined
}

const WORDINGS: [RegExp, string][] = [
  [/this harness reads only v([0234])/, ''],
  [/format v4|to v4 refuses|v3-to-v4|does not open the expected turn|session\.v4\./, 'v4'],
  [/seq gap in committed region/, 'v0'],
  [/does not open expected turn|has no matching open turn|crosses an open step|to v3 refuses|session\.v3\./, 'v3'],
  [/chunk provenance is not|to v2 refuses/, 'v2'],
  // Every host that migrates words these alike. A repair for the newest satisfies them all.
  [
    /artifact remains unchanged|refuses this format|SessionFormat\w*Error|released (v\d|Session)|unsupported descriptor version/,
    'v4',
  ],
]

export function readPastedError(pasted: string): PastedError {
  // Copied from a JSON response or a wrapped terminal, it has escaped quotes and line breaks.
  const text = pasted.replace(/\\+"/g, '"').replace(/[“”]/g, '"').replace(/\s+/g, ' ')
  const atWrite =
    SOURCE_KIND_AT_WRITE.pattern.test(text) &&
    /本轮运行失败|turn failed|run failed|cannot append|append/i.test(text) &&
    !/raw log|stored|history|历史/.test(text)
  const problem = CATALOGUE.find(({ hostErrors }) => hostErrors.some((pattern) => pattern.test(text)))
  const [pattern, host] = WORDINGS.find(([wording]) => wording.test(text)) ?? []
  return {
    meaning: atWrite ? SOURCE_KIND_AT_WRITE : (problem ?? NOT_DAMAGE.find((entry) => entry.pattern.test(text))),
    sessionId:
      /(?:session|subagent|session id) "([^"…]{1,300})"/i.exec(text)?.[1] ??
      /\bsession-[0-9a-f]{8}-[0-9a-f-]{27}/.exec(text)?.[0],
    logPath: /(?:raw log: |session (?:log|artifact) ")(.{1,2000}?\.jsonl(?:\.zstd)?)[)"]/.exec(text)?.[1],
    host: host === '' ? `v${pattern?.exec(text)?.[1]}` : host,
  }
}
