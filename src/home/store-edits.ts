import type { Dict } from '../json.ts'
import { dict, isDict, list, type Path, patched, sameJson, valueAt } from '../json.ts'

/** One change to one entry in a JSON store of the host. `file` is relative to the home. */
export type StoreEdit = { file: string; path: Path; session?: string } & (
  | { kind: 'set'; before?: unknown; after?: unknown }
  | { kind: 'list' | 'unlist'; item: string }
)

/** A store can hold thousands of records and get an edit for each, so it is copied once and then changed in place. */
export function applyStoreEdits(document: unknown, edits: readonly StoreEdit[]): unknown {
  const holder: Dict = { document: structuredClone(document) }
  for (const edit of edits) {
    const at = ['document', ...edit.path]
    const owner = valueAt(holder, at.slice(0, -1))
    const old = valueAt(holder, at)
    // A record that has since been deleted is not brought back for one of its members.
    if (owner === undefined || (edit.kind !== 'set' && !Array.isArray(old))) continue
    if (edit.kind === 'list') {
      if (!list(old).includes(edit.item)) (old as unknown[]).unshift(edit.item)
      continue
    }
    const value = edit.kind === 'set' ? structuredClone(edit.after) : list(old).filter((item) => item !== edit.item)
    const key = at.at(-1) as string
    if (!isDict(owner) || key === '__proto__') Object.assign(holder, patched(holder, [{ path: at, value }]))
    else if (value === undefined) delete owner[key]
    else owner[key] = value
  }
  return holder.document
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
