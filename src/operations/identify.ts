import type { Options } from '../context/context.ts'
import { findOne } from '../context/targets.ts'

export interface Identified {
  id: string
  path: string
  isChild: boolean
  cwd?: string
}

/** The one session that a `<session>` argument names. */
export async function identify(session: string, options: Options = {}): Promise<Identified> {
  const { context, entry } = await findOne(session, options)
  const { isChild = false, cwd } = context.headerOf(entry) ?? {}
  return { id: entry.id, path: entry.log.path, isChild, ...(cwd !== undefined && { cwd }) }
}
