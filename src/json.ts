/** Helpers for JSON that nobody has validated: none of them throws on a wrong shape. */

export type Dict = Record<string, unknown>
export type Path = readonly (string | number)[]

/** Sets the value at `path`; `undefined` removes it. */
export interface Patch {
  path: Path
  value: unknown
}

const NO_MEMBERS: Readonly<Dict> = Object.freeze({})
const NO_ITEMS: readonly unknown[] = Object.freeze([])

export function isDict(value: unknown): value is Dict {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function dict(value: unknown): Readonly<Dict> {
  return isDict(value) ? value : NO_MEMBERS
}

export function list(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : NO_ITEMS
}

/** The value if it is a non-empty string. */
export function name(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined
}

/** The non-empty strings in a list. */
export function names(value: unknown): string[] {
  return list(value).flatMap((item) => name(item) ?? [])
}

/** The host's "count": a non-negative safe integer other than -0. */
export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0 && !Object.is(value, -0)
}

/** A short form of any value, for a message. */
export function brief(value: unknown): string {
  const text = typeof value === 'string' ? value : String(JSON.stringify(value))
  return text.length > 120 ? `${text.slice(0, 120).toWellFormed()}…` : text
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root
  for (const key of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined
    value = (value as Dict)[key]
  }
  return value
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((key, depth) => path[depth] === key)
}

/** A copy of `root` with the patches applied; untouched parts are shared. */
export function patched<T>(root: T, patches: readonly Patch[]): T {
  return patches.reduce<unknown>((value, patch) => withValue(value, patch.path, patch.value), root) as T
}

function withValue(parent: unknown, path: Path, value: unknown): unknown {
  const [key, ...rest] = path
  if (key === undefined) return value
  const old = valueAt(parent, [key])
  if (old === undefined && value === undefined) return parent
  const child = withValue(old, rest, value)
  if (typeof key === 'number') return list(parent).toSpliced(key, 1, ...(child === undefined ? [] : [child]))
  const copy = { ...dict(parent), [key]: child }
  if (child === undefined) delete copy[key]
  return copy
}

/** Deep equality that ignores key order. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => sameJson(item, b[i]))
  if (!isDict(a) || !isDict(b)) return false
  const keys = Object.keys(a)
  return keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && sameJson(a[key], b[key]))
}
