import type { Context } from '../context/context.ts'
import { groupBy } from '../group-by.ts'
import type { Header } from '../log/header.ts'

/** The ids of these sessions, and of all that descend from them through a header that `counts`. */
export function withDescendants(
  contexts: readonly Context[],
  named: readonly { id: string }[],
  counts: (header: Header) => boolean = () => true,
): Set<string> {
  const all = contexts.flatMap((context) =>
    context.home.sessions.flatMap((entry) => {
      const header = context.headerOf(entry)
      return header && counts(header) ? { id: entry.id, parent: header.parentId } : []
    }),
  )
  const byParent = groupBy(all, ({ parent }) => parent)
  const ids = new Set(named.map(({ id }) => id))
  for (const id of ids) for (const child of byParent.get(id) ?? []) ids.add(child.id)
  return ids
}
