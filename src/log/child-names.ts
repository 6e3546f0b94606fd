import { type Dict, name } from '../json.ts'

/** The version of `subagent/catalog` whose entries have a name. */
export const NAMED_CATALOG = 3
export const CHILD_NAME = /^(?!lead$)[a-z][a-z0-9-]{0,31}$/

export function catalogName(entry: Readonly<Dict>): string | undefined {
  return entry.version === NAMED_CATALOG ? name(entry.name) : undefined
}
