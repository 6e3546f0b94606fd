import type { Options } from '../context/context.ts'
import { findOne } from '../context/targets.ts'
import { stalenessOf } from '../report/stale-logs.ts'
import type { Staleness } from '../text/database.ts'
import { type Shown, type StoredFilter, visitStored } from '../transcript/stored.ts'

export interface ShowOptions extends Options, StoredFilter {}

/** Hands over a session's rows or frames as they are stored, with the damage between them. */
export async function show(
  session: string,
  options: ShowOptions,
  visit: (item: Shown) => Promise<void> | undefined,
): Promise<Staleness> {
  const { context, entry } = await findOne(session, options)
  await context.read(entry, (file) => visitStored(file, options, visit))
  return stalenessOf(context, entry)
}
