import type { Text } from '../text/text.ts'
import { CATALOGUE, type ProblemCode } from './catalogue.ts'
import type { Problem } from './problem.ts'

/** A host error that does not mean that a log is damaged. */
export interface NotDamage {
  name: string
  pattern: RegExp
  title: Text
  cause: Text
  remedy: Text
  /** It can also hide real damage, which `doctor` would find. */
  mayHideDamage?: true
}

const NOT_DAMAGE: readonly NotDamage[] = [
  {
    name: 'session-locked',
    pattern: /already owned by an active write handle|session\/writer-held/,
    title: { en: 'Another process has the session open', zh: '会话正被另一个进程占用' },
    cause: {
      en: 'A second host, such as the desktop app beside `dsh web`, holds its lock. The lock ends with that process.',
      zh: '另一个宿主（例如与 `dsh web` 同时运行的桌面端）持有它的锁。该进程结束后，锁会随之释放。',
    },
    remedy: {
      en: 'Close the session in the other host, or stop that host. Never delete `session.lock`.',
      zh: '在另一个宿主中关闭该会话，或退出那个宿主。切勿删除 `session.lock`。',
    },
  },
  {
    name: 'torn-tail-healed',
    pattern: /recovered from a torn tail/,
    title: { en: 'The host cut off a half-written last frame', zh: '宿主截掉了日志末尾只写了一半的内容' },
    cause: {
      en: 'It was stopped in the middle of a write, and has put that right by itself.',
      zh: '宿主在写入途中被终止，现已自行修正。',
    },
    remedy: { en: 'Nothing.', zh: '无需处理。' },
  },
  {
    name: 'migration-race',
    pattern: /during migration: "|current session generation already exists/,
    title: { en: 'The log changed while the host migrated it', zh: '宿主迁移日志时，日志发生了变化' },
    cause: {
      en: 'Another host wrote to the session, or to one of its children, at the same time.',
      zh: '另一个宿主同时写入了该会话或它的某个子智能体。',
    },
    remedy: { en: 'Stop the other host and open the session again.', zh: '退出另一个宿主，然后重新打开会话。' },
  },
  {
    name: 'agent-preset-missing',
    pattern: /Unknown agent preset/,
    title: { en: "The session's agent preset is not installed", zh: '会话使用的 Agent 预设未安装' },
    cause: { en: 'The plugin or profile that defined it has been removed.', zh: '定义它的插件或 profile 已被移除。' },
    remedy: {
      en: 'Install that preset again, or choose another with `repair --agent-preset <name>`. `doctor` reports this as `missing-agent-preset`.',
      zh: '重新安装该预设，或用 `repair --agent-preset <name>` 另选一个。`doctor` 会把它报告为 `missing-agent-preset`。',
    },
  },
  {
    name: 'child-opened-alone',
    pattern: /require their durable parent address|is owned by subagent routing/,
    title: { en: 'A child was opened as if it were a top-level session', zh: '子智能体被当作顶层会话打开' },
    cause: { en: 'The host reaches a child only through its parent.', zh: '宿主只能通过父会话访问子智能体。' },
    remedy: { en: 'Open the parent, and the child from there.', zh: '先打开父会话，再从那里打开子智能体。' },
  },
  {
    name: 'not-resumable',
    pattern: /subagent\/not-resumable|subagent ".*" (is unavailable|belongs to another parent)/,
    title: { en: 'A child cannot be resumed, and the host does not say why', zh: '子智能体无法恢复，宿主没有说明原因' },
    cause: {
      en: 'Most often its last preset is `auto` with the plugin off, its descriptor is old, or its log is damaged.',
      zh: '最常见的原因是：它最后的权限预设是 `auto` 而对应插件已关闭、描述符过旧，或日志已损坏。',
    },
    remedy: {
      en: '`members <lead>` gives the real cause for each child.',
      zh: '`members <lead>` 会给出每个子智能体的真正原因。',
    },
    mayHideDamage: true,
  },
  {
    name: 'not-found',
    pattern: /session "[^"]*" not found/,
    title: { en: 'The host does not see the session', zh: '宿主找不到该会话' },
    cause: {
      en: 'It is in another home, or its header is unreadable or names no project folder.',
      zh: '它在另一个主目录中，或者它的文件头无法读取、没有指明项目文件夹。',
    },
    remedy: { en: '`doctor` tells these apart.', zh: '`doctor` 能区分这几种情况。' },
    mayHideDamage: true,
  },
  {
    name: 'refused',
    pattern: /artifact remains unchanged|failed validation|stored log is corrupt|history unavailable|历史加载失败/,
    title: {
      en: 'The host refused a log, and this text does not say why',
      zh: '宿主拒绝了一份日志，但这段文字没有说明原因',
    },
    cause: {
      en: 'These words wrap the real cause, which is cut off here or new to us.',
      zh: '这些文字只是外层提示，真正的原因被截掉了，或者是我们还不认识的。',
    },
    remedy: { en: '`doctor` reads the log itself.', zh: '`doctor` 会直接读取日志。' },
    mayHideDamage: true,
  },
  {
    name: 'provider-rejects',
    pattern: /Content Exists Risk|maximum context length|context_length_exceeded/i,
    title: { en: 'The provider rejects what is in the conversation', zh: '模型提供方拒绝了对话中的内容' },
    cause: {
      en: 'The log is sound, but every request sends the same history again.',
      zh: '日志本身完好，但每次请求都会再次发送同样的历史。',
    },
    remedy: {
      en: '`rewind <session> --to-turn <n>` drops the turn that it rejects. Where the cause is size, see `context-overflow`.',
      zh: '`rewind <session> --to-turn <n>` 可以去掉被拒绝的那一轮。如果原因是内容过长，请参见 `context-overflow`。',
    },
  },
]

const SOURCE_KIND_AT_WRITE: NotDamage = {
  name: 'outdated-plugin',
  pattern: /requires a producer-owned source kind/,
  title: { en: 'An outdated plugin tried to write a message', zh: '过时的插件试图写入消息' },
  cause: {
    en: 'Raised while a turn runs, and with no log named, this error means that the host refused the write. Nothing was stored.',
    zh: '如果这个错误出现在一轮运行期间，且没有提到日志，说明宿主拒绝了这次写入，没有保存任何内容。',
  },
  remedy: {
    en: 'Update or disable the plugin. If the error comes when you open the session, it is `retired-source`.',
    zh: '更新或禁用该插件。如果错误是在打开会话时出现的，则属于 `retired-source`。',
  },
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
