import path from 'node:path'
import type { Home } from '../../home/home.ts'
import { type Host, hostHas } from '../../home/host.ts'
import { isZeroed, KEY_STORE } from '../../home/key-store.ts'
import { editsBetween } from '../../home/store-edits.ts'
import { CACHE_STORE, SCHEDULE_STORE, WORKSPACE_STORE } from '../../home/stores.ts'
import { mendWorkspaces } from '../../home/workspace-mend.ts'
import { type Refusal, WORKSPACE_UNIT } from '../../home/workspace-rules.ts'
import { valueAt } from '../../json.ts'
import { type Phrase, phrase, wordingOf } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'
import { problem } from '../problem.ts'
import { type Effect, plainly, type Report, rule, type Settlement, WARNING } from '../rule.ts'
import { sessionFolders } from '../support/session-folders.ts'

const LOSSES = {
  [WORKSPACE_STORE]: {
    en: 'The host rebuilds its workspaces from the logs. Archive flags, pins and workspace names are lost.',
    zh: '宿主会根据日志重建工作区。归档标记、置顶标记和工作区名称会丢失。',
  },
  [CACHE_STORE]: {
    en: 'The host rebuilds its cache. Titles are missing from the list until each session is opened.',
    zh: '宿主会重建缓存。每个会话要打开一次，列表中才会显示它的标题。',
  },
  [SCHEDULE_STORE]: {
    en: 'The host starts with no scheduled tasks. Set them up again.',
    zh: '宿主启动后将没有任何定时任务，请重新设置。',
  },
  [KEY_STORE]: {
    en: 'It holds only zeros, so sign in or enter your API keys again.',
    zh: '它的内容全为零，请重新登录或重新输入 API 密钥。',
  },
} satisfies Record<string, Text>
/** From this format on, the host is known to keep a file for each session, and to pass over a shared one that it cannot read. */
const CACHE_PER_SESSION_SINCE = 3

type RefusedStore = Pick<Refusal, 'cause' | 'hostError'> & { file: string }

const STOPS_HOST: Effect = { is: 'refused', takesDown: 'list' }

const brokenWorkspaces = rule<RefusedStore>({
  id: 'broken-store/workspace.json',
  effect: STOPS_HOST,
  hostError: ({ hostError }) => hostError,
  message: ({ file, cause }) =>
    plainly({
      en: `${file} ${wordingOf(cause).en}, so the app cannot list or go on with any session`,
      zh: `${file} ${wordingOf(cause).zh}，因此应用无法列出或继续任何会话`,
    }),
})

const brokenCache = rule<RefusedStore & { stopsHost: boolean }>({
  id: 'broken-store/session_projcache.json',
  effect: ({ stopsHost }) => (stopsHost ? STOPS_HOST : WARNING),
  hostError: ({ stopsHost, hostError }) => (stopsHost ? hostError : undefined),
  message({ file, cause, stopsHost }) {
    const { en, zh } = wordingOf(cause)
    return plainly(
      stopsHost
        ? { en: `${file} ${en}, so the host will not start`, zh: `${file} ${zh}，因此宿主无法启动` }
        : { en: `${file} ${en}. This host goes on without it`, zh: `${file} ${zh}。当前宿主没有它也能运行` },
    )
  },
})

const zeroedKeys = rule<{ file: string }>({
  id: 'broken-store/.credentials.yaml',
  effect: STOPS_HOST,
  hostError: ({ file }) => `credentials-local: ${file} must be a mapping`,
  message: ({ file }) =>
    plainly({
      en: `${file} holds only zeros, so the host will not start`,
      zh: `${file} 的内容全为零，因此宿主无法启动`,
    }),
})

const brokenSchedule = rule<RefusedStore>({
  id: 'broken-store/schedule.json',
  effect: WARNING,
  hostError: ({ hostError }) => hostError,
  message: ({ file, cause }) =>
    plainly({
      en: `${file} ${wordingOf(cause).en}, so no scheduled task runs`,
      zh: `${file} ${wordingOf(cause).zh}，因此定时任务都不会运行`,
    }),
})

const marked = rule<{ file: string; stopsHost: boolean }>({
  id: 'broken-store/byte-order-mark',
  variant: ({ file }) => `byte-order-mark ${path.basename(file)}`,
  effect: ({ stopsHost }) => (stopsHost ? STOPS_HOST : WARNING),
  hostError: ({ file }) => `unit '${path.basename(file, '.json')}': file is not valid JSON`,
  message: ({ file }) =>
    plainly({
      en: `${file} starts with a byte-order mark, so the host cannot read it`,
      zh: `${file} 以字节顺序标记（BOM）开头，因此宿主无法读取它`,
    }),
})

const badlySaved = rule<{ store: string; fault: Phrase; stopsHost: boolean }>({
  id: 'broken-store/saved',
  variant: ({ store }) => `saved ${path.basename(store)}`,
  effect: ({ stopsHost }) => (stopsHost ? STOPS_HOST : WARNING),
  message: ({ fault }) => plainly(wordingOf(fault)),
})

const markDropped = phrase<{ store: string }>('broken-store/mark-dropped', ({ store }) => ({
  en: `${store} loses its byte-order mark, and nothing else.`,
  zh: `${store} 只会去掉字节顺序标记，其余内容不变。`,
}))

const goesToBackup = phrase<{ file: keyof typeof LOSSES }>('broken-store/set-aside', ({ file }) => ({
  en: `${file} goes to the backup. ${LOSSES[file].en}`,
  zh: `${file} 移入备份。${LOSSES[file].zh}`,
}))

const inWorkspaceStore = phrase<{ change: Phrase }>('broken-store/mended', ({ change }) => ({
  en: `${WORKSPACE_STORE}: ${wordingOf(change).en}`,
  zh: `${WORKSPACE_STORE}：${wordingOf(change).zh}`,
}))

function setAside({ base }: Home, file: keyof typeof LOSSES, settlement: Settlement): void {
  settlement.remove.push(path.join(base, file))
  settlement.notes.push(goesToBackup({ file }))
}

/** Reports how an editor saved a store. False if its content cannot be judged until the user has put that right. */
function inspectForm({ base, stores }: Home, store: string, isVital: boolean, report: Report): boolean {
  const { hasMark, saving } = stores.form(store)
  if (saving) report(badlySaved, { store, fault: saving.fault, stopsHost: isVital && saving.stopsHost })
  const unit = valueAt(stores.read(store), ['unit'])
  const settle = ({ storeEdits, notes }: Settlement): void => {
    // Any edit writes the file anew.
    storeEdits.push({ kind: 'set', file: store, path: ['unit'], before: unit, after: unit })
    notes.push(markDropped({ store }))
  }
  if (hasMark && !stores.refusal(store))
    report(marked, { file: path.join(base, store), stopsHost: isVital }, { settle })
  return !saving
}

function inspectSchedule(home: Home, report: Report): void {
  const refusal = inspectForm(home, SCHEDULE_STORE, false, report) && home.stores.refusal(SCHEDULE_STORE)
  if (!refusal) return
  const { cause, hostError } = refusal
  report(
    brokenSchedule,
    { file: path.join(home.base, SCHEDULE_STORE), cause, hostError },
    { settle: (settlement) => setAside(home, SCHEDULE_STORE, settlement) },
  )
}

function mayBeOfNewerHost(stored: unknown, host: Host): boolean {
  const version = valueAt(stored, ['unit', 'version'])
  return hostHas(host, 'unseen-workspace-store') && typeof version === 'number' && version > WORKSPACE_UNIT.version
}

function inspectWorkspaces(home: Home, host: Host, report: Report): void {
  if (!inspectForm(home, WORKSPACE_STORE, true, report)) return
  const stored = home.stores.read(WORKSPACE_STORE)
  const refusal = home.stores.refusal(WORKSPACE_STORE)
  if (!refusal || mayBeOfNewerHost(stored, host)) return
  const { cause, hostError } = refusal
  report(
    brokenWorkspaces,
    { file: path.join(home.base, WORKSPACE_STORE), cause, hostError },
    {
      settle(settlement) {
        const mended = mendWorkspaces(stored, sessionFolders(home))
        if (!mended) return setAside(home, WORKSPACE_STORE, settlement)
        settlement.storeEdits.push(...editsBetween(WORKSPACE_STORE, stored, mended.document))
        settlement.notes.push(...mended.notes.map((change) => inWorkspaceStore({ change })))
      },
    },
  )
}

function inspectCache(home: Home, host: Host, report: Report): void {
  const stopsHost = host.format < CACHE_PER_SESSION_SINCE
  // To a v4 host this file is only a leftover.
  if (host.format >= 4 || !inspectForm(home, CACHE_STORE, stopsHost, report)) return
  const refusal = home.stores.refusal(CACHE_STORE)
  if (!refusal) return
  const { cause, hostError } = refusal
  report(
    brokenCache,
    { file: path.join(home.base, CACHE_STORE), cause, hostError, stopsHost },
    { settle: (settlement) => setAside(home, CACHE_STORE, settlement) },
  )
}

function inspectKeys(home: Home, report: Report): void {
  const file = path.join(home.base, KEY_STORE)
  if (home.dir === undefined || !isZeroed(file)) return
  report(zeroedKeys, { file }, { settle: (settlement) => setAside(home, KEY_STORE, settlement) })
}

export const brokenStore = problem({
  code: 'broken-store',
  title: {
    en: "One of the host's own stores is unreadable or breaks its rules",
    zh: '宿主自己的某个存储文件无法读取或内容有误',
  },
  cause: {
    en:
      'A crash left `workspace.json`, `schedule.json`, `session_projcache.json` or `.credentials.yaml` zeroed or cut short. Or an edit left ' +
      '`workspace.json` with a wrong field, one session in two workspaces, two workspaces for one folder, or an order that ' +
      'disagrees with the records.',
    zh: '崩溃导致 `workspace.json`、`schedule.json`、`session_projcache.json` 或 `.credentials.yaml` 被清零或截断。也可能是 `workspace.json` 被编辑后出现了错误的字段、同一会话属于两个工作区、两个工作区指向同一文件夹，或排序与记录不符。',
  },
  cost: {
    en: 'The host does not start, or the app comes up without its session service, so that no session can go on.',
    zh: '宿主无法启动，或应用启动后没有会话服务，所有会话都无法继续。',
  },
  remedy: {
    en:
      '`repair` mends `workspace.json` and keeps its titles, archive flags and pins. A store with nothing left to mend is set ' +
      'aside so that the host rebuilds it. `.credentials.yaml` is touched only if it is all zeros: correct any other fault in it by hand.',
    zh: '`repair` 会修复 `workspace.json`，并保留其中的名称、归档和置顶标记。已无内容可修的存储文件会被移走，由宿主重建。`.credentials.yaml` 只有在全为零时才会处理，其他错误请手动改正。',
  },
  blamesBystanders: true,
  hostErrors: [
    /unit '\w+': (file is not|missing or foreign|tables is not)|malformed-medium/,
    /unit 'workspace': (stored version|table ')|domain 'workspace': stored|workspace domain is inconsistent/,
    // A log that breaks the list stops the registry too, so the registry's own error decides if it was pasted.
    /^(?!.*dsh-workspace\): ).*waiting for services?: [\w, ]*workspaceRegistry/,
    /credentials-local: .{1,2000} must be a mapping/,
  ],
  inspectHome(home, host, report) {
    inspectWorkspaces(home, host, report)
    inspectCache(home, host, report)
    inspectSchedule(home, report)
    inspectKeys(home, report)
  },
})
