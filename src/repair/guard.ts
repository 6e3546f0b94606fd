import { type Catalog, FULL_ACCESS } from '../home/config.ts'
import { cancelInbox, type Draft } from '../log/drafts.ts'
import type { SeqRange } from '../log/events.ts'
import type { Access } from '../log/replay/facts.ts'
import type { Replay } from '../log/replay/index.ts'
import type { Ledger } from '../plan/ledger.ts'
import { accessEvents, accessFor, safeAccess, width } from '../plan/permissions.ts'
import { plural } from '../text/words.ts'

/** What a cut or a hole must not change about the way the session resumes. */
export interface Bounds {
  /** The permissions that the last readable rows showed, dropped ones included. */
  ceiling: Access | undefined
  /** Rows were taken off the end. */
  wasCut: boolean
  /** Some of what was taken off could not be read. */
  cutUnreadable: boolean
  /** The seqs that were lost between rows that stay. */
  holes: readonly SeqRange[]
  /** Inbox lists in which something waited when a hole began. */
  waitingAtHole: ReadonlySet<unknown>
}

function narrowing(
  { facts, header }: Replay,
  ledger: Ledger,
  bounds: Bounds,
  catalog: Catalog,
): { access: Access; why: string } | undefined {
  const { access, sandboxAt } = facts
  const { ceiling } = bounds
  const options: { access: Access; why: string }[] = []
  if (ceiling) {
    const dangles = ceiling.preset === 'auto' && !catalog.has('auto')
    options.push({ access: ceiling, why: 'as the dropped events had set it' })
    if (dangles && width(ceiling) < width(access))
      options.push({
        access: safeAccess(catalog, header.isChild),
        why: 'since the dropped events chose auto, whose plugin is off',
      })
  }
  // An event of our own has no origin, and comes after all that was lost.
  const setAt = sandboxAt ? (ledger.storiesOf(sandboxAt.seq, 1)[0]?.origin ?? Number.POSITIVE_INFINITY) : -1
  const blind =
    setAt < Number.POSITIVE_INFINITY && (bounds.cutUnreadable || bounds.holes.some(([, last]) => last > setAt))
  const meaning = blind && access.preset ? catalog.get(access.preset) : undefined
  if (meaning)
    options.push({
      access: accessFor(access.preset as string, meaning, header.isChild),
      why: 'as its last readable preset says',
    })
  if (blind && access.sandbox === FULL_ACCESS) {
    options.push({
      access: safeAccess(catalog, header.isChild),
      why: 'because an unreadable event may have ended full access',
    })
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
): { drafts: Draft[]; notes: string[] } {
  const drafts: Draft[] = []
  const notes: string[] = []
  const narrowed = narrowing(replay, ledger, bounds, catalog)
  if (narrowed) {
    const { preset, sandbox = 'workspace-write', approval = 'ask' } = narrowed.access
    drafts.push(...accessEvents({ preset, sandbox, approval }))
    notes.push(`Access was narrowed to ${sandbox}, ${narrowed.why}. \`set-preset\` changes it.`)
  }
  if (!narrowed && !replay.facts.access.sandbox && (bounds.cutUnreadable || bounds.holes.length > 0)) {
    notes.push("No readable event sets the sandbox mode, so the host's default applies. `set-preset` chooses one.")
  }
  for (const [target, waiting] of replay.inbox.lists) {
    if (waiting.length === 0 || !(bounds.wasCut || bounds.waitingAtHole.has(target))) continue
    drafts.push(cancelInbox(String(target), 0, waiting.length))
    notes.push(`${plural(waiting.length, 'queued message')} (seq ${waiting[0]?.seq}) will not be sent again on resume.`)
  }
  return { drafts, notes }
}
