import { dict, isDict, list, type Path, patched, sameJson, valueAt } from '../json.ts'

/** One change to one entry in a JSON store of the host. `file` is relative to the home. */
export type StoreEdit = { file: string; path: Path; session?: string } & (
  | { kind: 'set'; before?: unknown; after?: unknown }
  | { kind: 'list' | 'unlist'; item: string }
)

export function applyStoreEdit(document: unknown, edit: StoreEdit): unknown {
  // A record that has since been deleted is not brought back for one of its members.
  if (edit.kind === 'set' && valueAt(document, edit.path.slice(0, -1)) === undefined) return document
  if (edit.kind !== 'set' && !Array.isArray(valueAt(document, edit.path))) return document
  const items = list(valueAt(document, edit.path))
  let value = edit.kind === 'set' ? edit.after : items.filter((item) => item !== edit.item)
  if (edit.kind === 'list') value = items.includes(edit.item) ? items : [edit.item, ...items]
  return patched(document, [{ path: edit.path, value }])
}

export function inverseOf(edit: StoreEdit): StoreEdit {
  if (edit.kind === 'set') return { ...edit, before: edit.after, after: edit.before }
  return { ...edit, kind: edit.kind === 'list' ? 'unlist' : 'list' }
}

export function setEntry(file: string, document: unknown, path: Path, after: unknown): StoreEdit[] {
  const before = valueAt(document, path)
  return sameJson(before, after) ? [] : [{ kind: 'set', file, path, before, after }]
}

/** The ids to take out of a list, if that is all that has changed in it. */
function unlistings(file: string, before: unknown, after: unknown, path: Path): StoreEdit[] | undefined {
  if (!Array.isArray(before) || !Array.isArray(after)) return undefined
  const kept = new Set(after)
  const [stay, gone] = [before.filter((item) => kept.has(item)), before.filter((item) => !kept.has(item))]
  if (!sameJson(stay, after) || !gone.every((item) => typeof item === 'string')) return undefined
  return gone.map((item) => ({ kind: 'unlist', file, path, item }))
}

/** The smallest edits for one document to become the other, so that an undo spares what has changed since. */
export function editsBetween(file: string, before: unknown, after: unknown, path: Path = []): StoreEdit[] {
  if (sameJson(before, after)) return []
  if (!isDict(before) || !isDict(after))
    return unlistings(file, before, after, path) ?? [{ kind: 'set', file, path, before, after }]
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) =>
    editsBetween(file, valueAt(before, [key]), valueAt(after, [key]), [...path, key]),
  )
}

export function entriesAt(document: unknown, path: Path): [string, unknown][] {
  return Object.entries(dict(valueAt(document, path)))
}
