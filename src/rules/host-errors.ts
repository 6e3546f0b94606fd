import type { Text } from '../text/text.ts'
import { CATALOGUE, type ProblemCode, problemFor } from './catalogue.ts'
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
    pattern:
      /already owned by an active write handle|session\/writer-held|当前会话已被占用|This session is already in use/,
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
    name: 'parent-offline',
    pattern:
      /subagent\/parent-unavailable|parent session "[^"]*" is not live|[Pp]arent session (is )?offline|父会话(已离线|当前不在线)|此子智能体暂时只读/,
    title: { en: "The child's parent is not running", zh: '子智能体的父会话没有在运行' },
    cause: {
      en: 'A child takes prompts only while the host has its parent open.',
      zh: '只有宿主打开着父会话时，子智能体才能接收提问。',
    },
    remedy: {
      en: 'Open the parent, and the child from there. If the parent does not open, `doctor` says why.',
      zh: '先打开父会话，再从那里打开子智能体。如果父会话打不开，`doctor` 会说明原因。',
    },
    mayHideDamage: true,
  },
  {
    name: 'not-resumable',
    pattern:
      /subagent\/(not-resumable|not-found|unauthorized)|subagent (".*" )?(is unavailable|cannot be resumed|belongs to another parent)|无法加载子智能体|Unable to load subagents/,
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
    pattern: /session "[^"]*" not found|session\/not-found/,
    title: { en: 'The host does not see the session', zh: '宿主找不到该会话' },
    cause: {
      en: 'It is in another home, or its header is unreadable or names no project folder.',
      zh: '它在另一个主目录中，或者它的文件头无法读取、没有指明项目文件夹。',
    },
    remedy: { en: '`doctor` tells these apart.', zh: '`doctor` 能区分这几种情况。' },
    mayHideDamage: true,
  },
  {
    name: 'image-not-shown',
    pattern: /图片加载失败|Image failed to load|Unable to read image attachment|ATTACHMENT_READ_FAILED/,
    title: { en: 'An image does not load, and the host does not say why', zh: '图片加载不出来，宿主没有说明原因' },
    cause: {
      en: 'The connection to the host broke, or the stored image is missing or damaged.',
      zh: '与宿主的连接中断了，或者保存的图片已丢失或损坏。',
    },
    remedy: {
      en: 'Try again. If it still fails, `doctor` checks the stored images.',
      zh: '请重试。如果仍然失败，可以用 `doctor` 检查保存的图片。',
    },
    mayHideDamage: true,
  },
  {
    name: 'attachment-refused',
    pattern:
      /(session|subagent)\/attachment-invalid|图片发送失败|Sending images failed|(单张图片|图片宽高)不能超过|图片总大小超过|图片分辨率过大/,
    title: { en: 'The host did not accept an attachment', zh: '宿主没有接受附件' },
    cause: {
      en: 'It is too large, of a kind that the host or the model does not take, or was not uploaded. The prompt was not sent.',
      zh: '附件过大、类型不受宿主或模型支持，或者没有上传成功。这次提问没有发出。',
    },
    remedy: { en: 'Attach it again, or a smaller one.', zh: '请重新添加附件，或换一个小一些的。' },
  },
  {
    name: 'stream-failed',
    pattern: /DeepSeek API stream (from \S+ )?failed/,
    title: {
      en: 'A request to the model failed, and the host does not say why',
      zh: '对模型的请求失败了，宿主没有说明原因',
    },
    cause: {
      en: 'Hosts before 0.2 say this of any unexpected error in a request. Either the connection broke during the reply, or the host could not build the request from a malformed message or a damaged image.',
      zh: '0.2 之前的宿主会把请求中的任何意外错误都报成这句话。可能是回复途中连接中断，也可能是某条消息格式有误或图片损坏，导致宿主无法构造请求。',
    },
    remedy: {
      en: 'Try a new session. If that fails too, check the network and any proxy. If only this session fails, `doctor` looks for the message.',
      zh: '请新建一个会话试试。如果同样失败，请检查网络和代理。如果只有这个会话失败，可以用 `doctor` 查找有问题的消息。',
    },
    mayHideDamage: true,
  },
  {
    name: 'workspaces-unavailable',
    pattern: /(workspace|session)Controller"? is unavailable/,
    title: { en: "The host's service for workspaces did not start", zh: '宿主的工作区服务没有启动' },
    cause: {
      en: 'It waits for the registry of workspaces. That does not start if `storages/workspace.json` is damaged or inconsistent, or if one bad log or folder fails the list of sessions.',
      zh: '该服务依赖工作区注册表。如果 `storages/workspace.json` 损坏或自相矛盾，或者某份日志、某个文件夹导致会话列表加载失败，注册表就无法启动。',
    },
    remedy: {
      en: '`doctor` names the file. Stop the host, run the command that it gives, and start the host again. If it finds nothing, the first error that the host prints at its start has the cause.',
      zh: '`doctor` 会指出是哪个文件。请先停止宿主，运行它给出的命令，再重新启动宿主。如果它没有发现问题，原因就在宿主启动时输出的第一条报错中。',
    },
    mayHideDamage: true,
  },
  {
    name: 'plugin-not-in-profile',
    pattern: /cannot resolve package "[^"]*" from the Desktop installation or active Profile/,
    title: { en: 'The desktop app does not find a plugin', zh: '桌面端找不到某个插件' },
    cause: {
      en: "anywhere-labs' app takes a plugin only from the profile's own `node_modules`, and not from the folder that profiles share.",
      zh: 'anywhere-labs 的桌面端只从 profile 自己的 `node_modules` 加载插件，不使用各 profile 共用的文件夹。',
    },
    remedy: {
      en: "For dsh-surgeon, run `install` again. Add any other plugin again with the host's `dsh plugin`, or take it out of `dsh.profile.bundles` in the profile's `package.json`.",
      zh: '如果是 dsh-surgeon，请重新运行 `install`。其他插件请用宿主的 `dsh plugin` 重新添加，或把它从 profile 的 `package.json` 的 `dsh.profile.bundles` 中删去。',
    },
  },
  {
    name: 'service-missing',
    pattern:
      /waiting for services?: [\w, ]{0,200}\b(sessionPersistence|sessionQuery|workspaceRegistry|storageDomain|uiWorkspace)\b|startup failed: \d+ required plugins? did not activate|plugin tree failed to load/,
    title: { en: 'A part of the host did not start', zh: '宿主的某个部分没有启动' },
    cause: {
      en: 'A plugin failed or was turned off, and others wait for it. The host then stops, or shows no sessions. Often a bundle that was made for an earlier release is the cause, or else a damaged store or log.',
      zh: '某个插件出错或被关闭，其他插件在等待它。宿主因此停止，或不显示任何会话。常见原因是为旧版本制作的 bundle，也可能是存储或日志损坏。',
    },
    remedy: {
      en: "`doctor` names the bundle or the file where the files show it. If it finds nothing, take the bundles that you added out of `dsh.profile.bundles` in the profile's `package.json`, one at a time.",
      zh: '如果能从文件看出原因，`doctor` 会指出是哪个 bundle 或文件。如果它没有发现问题，请把自己添加的 bundle 逐个从 profile 的 `package.json` 的 `dsh.profile.bundles` 中删去再试。',
    },
    mayHideDamage: true,
  },
  {
    name: 'bundle-skipped',
    pattern: /skipping profile bundle|is incompatible with dsh \d/,
    title: { en: 'The host left a plugin out', zh: '宿主跳过了某个插件' },
    cause: {
      en: 'The plugin is missing, cannot be read, or asks for another release of the host. The host goes on without it.',
      zh: '该插件缺失、无法读取，或要求其他版本的宿主。宿主会在没有它的情况下继续运行。',
    },
    remedy: {
      en: "Update or remove it with the host's `dsh plugin`.",
      zh: '请用宿主的 `dsh plugin` 更新或删除它。',
    },
  },
  {
    name: 'refused',
    pattern:
      /artifact remains unchanged|failed validation|stored log is corrupt|history (is )?unavailable|failed to project session|Failed to load history|历史加载失败|无法读取会话历史/,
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
      en: '`trim <session> --turn <n>` takes out what it rejects and keeps the later turns. Where the cause is size, see `context-overflow`.',
      zh: '`trim <session> --turn <n>` 可以去掉被拒绝的内容，并保留之后的各轮。如果原因是内容过长，请参见 `context-overflow`。',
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

/** What the apps put around an error, or in its place. It names a problem only if the error itself names none. */
const APP_WORDINGS: [RegExp, ProblemCode][] = [
  [/团队持久记录无效|Invalid persisted Team record/, 'frozen-team'],
  [/session\/(model|provider-models)-unavailable|Select an available model before sending/, 'missing-provider'],
  [/subagent\/catalog-diagnostic/, 'bad-descriptor'],
  [/INVALID_ATTACHMENT_REF/, 'broken-attachment'],
]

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
    /artifact remains unchanged|refuses this format|SessionFormat\w*Error|released (v\d|Session)|unsupported descriptor version|token meter: /,
    'v4',
  ],
]

/** Punctuated as the English app would, which is what the patterns are written for. */
function inEnglishPunctuation(text: string): string {
  return (
    text
      // The title of a failed turn is an element of its own, and is copied with nothing after it.
      .replace(/(本轮运行失败|This turn failed)[:：]?/g, '$1: ')
      .replaceAll('：', ': ')
      .replaceAll('，', ', ')
      .replaceAll('（', ' (')
      .replaceAll('）', ')')
      .replace(/ +/g, ' ')
  )
}

function meaningOf(text: string): PastedError['meaning'] {
  const atWrite =
    SOURCE_KIND_AT_WRITE.pattern.test(text) &&
    /本轮运行失败|turn failed|run failed|cannot append|append/i.test(text) &&
    !/raw log|stored|history|历史/.test(text)
  if (atWrite) return SOURCE_KIND_AT_WRITE
  const [, wrapped] = APP_WORDINGS.find(([wording]) => wording.test(text)) ?? []
  return (
    CATALOGUE.find(({ hostErrors }) => hostErrors.some((pattern) => pattern.test(text))) ??
    (wrapped && problemFor(wrapped)) ??
    NOT_DAMAGE.find(({ pattern }) => pattern.test(text))
  )
}

export function readPastedError(pasted: string): PastedError {
  // Copied from a JSON response or a wrapped terminal, it has escaped quotes and line breaks.
  const text = pasted.replace(/\\+"/g, '"').replace(/[“”]/g, '"').replace(/\s+/g, ' ')
  const [pattern, host] = WORDINGS.find(([wording]) => wording.test(text)) ?? []
  return {
    // Ids and paths keep their own punctuation.
    meaning: meaningOf(inEnglishPunctuation(text)),
    sessionId:
      /(?:session|subagent|session id) "([^"…]{1,300})"/i.exec(text)?.[1] ??
      /\bsession-[0-9a-f]{8}-[0-9a-f-]{27}/.exec(text)?.[0],
    logPath: /(?:raw log: |session (?:log|artifact) ")(.{1,2000}?\.jsonl(?:\.zstd)?)[)"]/.exec(text)?.[1],
    host: host === '' ? `v${pattern?.exec(text)?.[1]}` : host,
  }
}
