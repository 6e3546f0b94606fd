// Which logs belong together: a lead with all its descendants is a tree, and the branches of one tree are a family.

import type { Context } from '../../context/context.ts'
import { groupBy } from '../../group-by.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import type { Header } from '../../log/header.ts'
import { originalId } from './names.ts'

/** The sessions of one home, or of a source. */
export class Kin {
  private readonly byId: Map<string, SessionEntry>
  private readonly byParent: Map<string | undefined, SessionEntry[]>

  constructor(
    private readonly context: Context,
    readonly entries: readonly SessionEntry[],
  ) {
    this.byId = new Map(entries.map((entry) => [this.idOf(entry), entry]))
    this.byParent = groupBy(entries, (entry) => this.leadOf(entry))
  }

  /** A stray file has its id only in its header. */
  idOf(entry: SessionEntry): string {
    return this.context.headerOf(entry)?.id ?? entry.id
  }

  header(id: string): Header | undefined {
    const entry = this.byId.get(id)
    return entry && this.context.headerOf(entry)
  }

  leadOf(entry: SessionEntry): string | undefined {
    const header = this.context.headerOf(entry)
    return header?.isChild ? header.parentId : undefined
  }

  /** Parents come before their children. The session `id` itself need not be there. */
  descendantsOf(id: string): SessionEntry[] {
    const found = new Set(this.byParent.get(id))
    for (const entry of found) for (const child of this.byParent.get(this.idOf(entry)) ?? []) found.add(child)
    return [...found].filter((entry) => this.idOf(entry) !== id)
  }

  /** Every session is in exactly one tree, even where headers name each other as parents. The lead comes first. */
  trees(): SessionEntry[][] {
    const placed = new Set<SessionEntry>()
    const hasLead = (entry: SessionEntry): number => Number(this.byId.has(this.leadOf(entry) ?? ''))
    return this.entries
      .toSorted((a, b) => hasLead(a) - hasLead(b))
      .flatMap((lead) => {
        if (placed.has(lead)) return []
        const tree = [lead, ...this.descendantsOf(this.idOf(lead))].filter((entry) => !placed.has(entry))
        for (const entry of tree) placed.add(entry)
        return [tree]
      })
  }
}

/**
 * The id that all branches of a session share. A branch that `repair` saved, or that release 0.2.0 imported, is a fork
 * with an id of its own. Unlike a fork that the host makes, it has the very creation time of its parent.
 */
export function familyOf(id: string, homes: readonly Kin[]): string {
  const headerOf = (of: string): Header | undefined => homes.map((kin) => kin.header(of)).find(Boolean)
  const line = new Set([id])
  for (const current of line) {
    const header = headerOf(current)
    const parent = header?.isChild ? undefined : headerOf(header?.parentId ?? '')
    if (parent?.id !== undefined && !parent.isChild && parent.createdAt === header?.createdAt) line.add(parent.id)
    else if (!header?.isSeeded) return originalId(current)
  }
  return originalId(id)
}
