import { type Catalog, FULL_ACCESS } from '../home/config.ts'
import { brief } from '../json.ts'
import { cancelInbox, type Draft, draft } from '../log/drafts.ts'
import type { SeqRange } from '../log/events.ts'
import type { Access } from '../log/replay/facts.ts'
import type { Replay } from '../log/replay/index.ts'
import type { Ledger } from '../plan/ledger.ts'
import { accessEvents, accessFor, safeAccess, width } from '../plan/permissions.ts'
import { WORKSPACE_ROOT_CHANGE } from '../releases.ts'
import { type Phrase, phrase } from '../text/phrase.ts'
import type { Text } from '../text/text.ts'
import { plural } from '../text/words.ts'

/** What a cut or a hole must not change about the way the session resumes. */
export interface Bounds {
  /** The permissions that the last readable rows showed, dropped ones included. */
  ceiling: Access | undefined
  /** The folder to which those rows had confined `workspace-write`. */
  workspaceRoot?: string | undefined
  /** Rows were taken off the end. */
  wasCut: boolean
  /** Some of what was taken off could not be read. */
  cutUnreadable: boolean
  /** The seqs that were lost between rows that stay. */
  holes: readonly SeqRange[]
  /** Inbox lists in which something waited when a hole began. */
  waitingAtHole: ReadonlySet<unknown>
}

const WHY_NARROWED = {
  dropped: { en: 'as the dropped events had set it', zh: '与被丢弃的事件所设置的一致' },
  auto: {
    en: 'since the dropped events chose auto, whose plugin is off',
    zh: '因为被丢弃的事件选择了 auto，而它的插件未启用',
  },
  preset: { en: 'as its last readable preset says', zh: '依据最后一个可读的权限预设' },
  unreadable: {
    en: 'because an unreadable event may have ended full access',
    zh: '因为某个无法读取的事件可能已经取消了完全权限',
  },
} satisfies Record<string, Text>

interface Narrowing {
  access: Access
  why: keyof typeof WHY_NARROWED
}

const narrowedTo = phrase<{ sandbox: string; why: Narrowing['why'] }>('guard/narrowed', ({ sandbox, why }) => ({
  en: `Access is narrowed to ${sandbox}, ${WHY_NARROWED[why].en}. \`set-preset\` changes it.`,
  zh: `权限收紧为 ${sandbox}，${WHY_NARROWED[why].zh}。可用 \`set-preset\` 更改。`,
}))

const rootKept = phrase<{ dir: string }>('guard/root-kept', ({ dir }) => ({
  en: `The session stays in ${dir}, as the dropped events had set it, so that it cannot write anywhere new.`,
  zh: `该会话仍位于 ${dir}，与被丢弃的事件所设置的一致，因此它不会获得新的写入范围。`,
}))

const noSandbox = phrase('guard/no-sandbox', () => ({
  en: "No readable event sets the sandbox mode, so the host's default applies. `set-preset` chooses one.",
  zh: '没有可读的事件设置沙箱模式，因此将采用宿主的默认值。可用 `set-preset` 选择。',
}))

const cancelled = phrase<{ count: number; seq: number | undefined }>('guard/cancelled', ({ count, seq }) => ({
  en: `${plural(count, 'queued message')} (seq ${seq}) will not be sent again on resume.`,
  zh: `${count} 条排队中的消息（序号 ${seq}）在恢复会话时不会再次发送。`,
  plain: {
    en: `${plural(count, 'queued message')} will not be sent again on resume.`,
    zh: `${count} 条排队中的消息在恢复会话时不会再次发送。`,
  },
}))

function findNarrowerAccess(
  { facts, header }: Replay,
  ledger: Ledger,
  bounds: Bounds,
  catalog: Catalog,
): Narrowing | undefined {
  const { access, sandboxAt } = facts
  const { ceiling } = bounds
  const safe = safeAccess(catalog, header.isChild)
  const options: Narrowing[] = []
  if (ceiling) {
    const needsMissingPlugin = ceiling.preset === 'auto' && !catalog.has('auto')
    options.push({ access: ceiling, why: 'dropped' })
    if (needsMissingPlugin && width(ceiling) < width(access)) options.push({ access: safe, why: 'auto' })
  }
  // An event of our own has no origin, and comes after all that was lost.
  const story = sandboxAt && ledger.storiesOf(sandboxAt.seq, 1)[0]
  // One from a copy has no origin either, and may come before anything that was lost.
  const setAt = sandboxAt && story?.copy === undefined ? (story?.origin ?? Number.POSITIVE_INFINITY) : -1
  const mayHaveChangedUnseen =
    setAt < Number.POSITIVE_INFINITY && (bounds.cutUnreadable || bounds.holes.some(([, last]) => last > setAt))
  if (mayHaveChangedUnseen) {
    const meaning = access.preset && catalog.get(access.preset)
    if (meaning) options.push({ access: accessFor(access.preset as string, meaning, header.isChild), why: 'preset' })
    if (access.sandbox === FULL_ACCESS) options.push({ access: safe, why: 'unreadable' })
  }
  const [narrowest] = options.sort((a, b) => width(a.access) - width(b.access))
  return narrowest && width(narrowest.access) < width(access) ? narrowest : undefined
}

/** The events to append so that the session resumes with no wider access and sends nothing twice. */
export function safeguards(
  replay: Replay,
  ledger: Ledger,
  bounds: Bounds,
  catalog: Catalog,
): { drafts: Draft[]; notes: Phrase[] } {
  const drafts: Draft[] = []
  const notes: Phrase[] = []
  const narrowed = findNarrowerAccess(replay, ledger, bounds, catalog)
  if (narrowed) {
    const { preset, sandbox = 'workspace-write', approval = 'ask' } = narrowed.access
    drafts.push(...accessEvents({ preset, sandbox, approval }))
    notes.push(narrowedTo({ sandbox, why: narrowed.why }))
  }
  if (!narrowed && !replay.facts.access.sandbox && (bounds.cutUnreadable || bounds.holes.length > 0)) {
    notes.push(noSandbox())
  }
  if (bounds.workspaceRoot !== undefined && bounds.workspaceRoot !== replay.facts.workspaceRoot) {
    drafts.push(draft(WORKSPACE_ROOT_CHANGE, { cwd: bounds.workspaceRoot }))
    notes.push(rootKept({ dir: brief(bounds.workspaceRoot) }))
  }
  for (const [target, waiting] of replay.inbox.lists) {
    if (waiting.length === 0 || !(bounds.wasCut || bounds.waitingAtHole.has(target))) continue
    drafts.push(cancelInbox(String(target), 0, waiting.length))
    notes.push(cancelled({ count: waiting.length, seq: waiting[0]?.seq }))
  }
  return { drafts, notes }
}
