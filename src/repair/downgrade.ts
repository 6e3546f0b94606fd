// After a downgrade: takes every session that a newer host migrated back to a log that this host reads.

import { hitsFrom } from '../check/inspect.ts'
import { type Context, isLocalFailure } from '../context/context.ts'
import { asSurgeonError, failure, isDiskFull } from '../errors.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { generationFor, newerFormat, reportTooNew } from '../rules/problems/newer-format.ts'
import { phrase } from '../text/phrase.ts'
import { type Account, outcomeFor, refusedOutcome } from '../write/outcome.ts'
import type { Vault } from '../write/vault.ts'
import type { Part } from '../write/write.ts'
import { goBack } from './older-generation.ts'

const bornNewer = phrase<{ format: number }>('generation/born-newer', ({ format }) => ({
  en: `It has no log from before v${format}, so it stays as it is until you upgrade again. export still reads it.`,
  zh: `它没有 v${format} 之前的日志，因此保持原样，再次升级后即可使用。export 仍可读取它。`,
}))

function isTooNew({ host }: Context, { log }: SessionEntry): boolean {
  return (log.format ?? 0) > host.format
}

/** Without such sessions, going back in a whole home would only throw work away. */
export function tooNewIn(context: Context): SessionEntry[] {
  const entries = context.home.sessions.filter((entry) => isTooNew(context, entry))
  if (entries.length > 0) return entries
  throw failure('usage', {
    en: `No log is too new for the v${context.host.format} host. Name the sessions to take back, or the older host with --host.`,
    zh: `没有哪个日志对 v${context.host.format} 宿主来说太新。请指定要退回的会话，或用 --host 指定旧版宿主。`,
  })
}

/** A session that cannot go back does not stop the others. */
export async function goBackIfAble(context: Context, vault: Vault, entry: SessionEntry): Promise<Part> {
  const untouched = (outcome: Account): Part => ({ outcome, changes: [], storeEdits: [] })
  const format = entry.log.format ?? 0
  const tooNew = hitsFrom(newerFormat, context.host, (report) =>
    reportTooNew({ ...context.around(entry), format }, report),
  )
  const findings = context.addressed(tooNew, entry)
  if (!generationFor(context.host, entry))
    return untouched(outcomeFor(entry.id, { notes: [bornNewer({ format })], findings }))
  try {
    return { ...(await goBack(context, vault, entry)), unwritten: findings }
  } catch (error) {
    if (!isLocalFailure(error) && !isDiskFull(error)) throw error
    return untouched(refusedOutcome(entry.id, asSurgeonError(error), findings))
  }
}
