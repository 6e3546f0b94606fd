import { isLocalFailure, type Options } from '../context/context.ts'
import { sessionsInReach } from '../context/project.ts'
import { findInOneHome } from '../context/targets.ts'
import { Finds, turnsOf } from '../edits/scrub/finds.ts'
import { Secret } from '../edits/scrub/secret.ts'
import { readTexts } from '../edits/scrub/texts.ts'
import { failure, SurgeonError, textOfError } from '../errors.ts'
import { withDescendants } from '../inventory/descendants.ts'
import { findEveryLog } from '../inventory/every-log.ts'
import { allRootsOf } from '../inventory/inventory.ts'
import { hidesSessions, reasonFor } from '../inventory/unseen.ts'
import { withLog } from '../log/file.ts'
import { type OtherHomes, otherHomesFor } from '../report/other-homes.ts'
import { findLikelySecrets, loadDetector } from '../secrets/detect.ts'
import { SECRET_KINDS, type SecretKind } from '../secrets/kinds.ts'
import type { Text } from '../text/text.ts'

export interface FoundSecret {
  kind: SecretKind
  /** The kind in words. */
  description: string
  masked: string
  /** `seq` is that of the first event that has it. A title that has it is masked. */
  sessions: { id: string; title: string | null; turns: number[]; seq: number }[]
  /** The text to give to `scrub`. It is a function so that printing or serialising a report cannot leak it. */
  reveal(): string
}

export interface SecretsReport extends OtherHomes {
  schemaVersion: 1
  finds: FoundSecret[]
  /** There are more than the 1,000 that are listed. */
  hasMore: boolean
  /** How many sessions were looked through. */
  searched: number
  /** What could not be read, and may hold more. */
  unread: { path: string; session?: string; message: string }[]
}

const PARTLY_READ: Text = { en: 'a part of this log cannot be read.', zh: '这份日志有一部分无法读取。' }

/** Someone who mistakes the arguments for the secret must not see it repeated in the error. */
async function withoutSecretArguments(error: unknown, sessions: readonly string[]): Promise<never> {
  if (!(error instanceof SurgeonError) || (await findLikelySecrets(sessions.join('\n'))).length === 0) throw error
  throw failure('usage', {
    en: "The arguments are sessions, and one of them looks like a secret. Leave it out, and clear it from your shell's history.",
    zh: '参数应当是会话，但其中有一个像是密钥。请去掉它，并把它从 shell 的历史记录中清除。',
  })
}

/**
 * Looks for likely secrets in every generation of these sessions, their forks and their children, or else of all
 * sessions. Never writes.
 */
export async function findSecrets(sessions: readonly string[] = [], options: Options = {}): Promise<SecretsReport> {
  const { context, entries } = await findInOneHome(sessions, options).catch((error) =>
    withoutSecretArguments(error, sessions),
  )
  const contexts = await allRootsOf(context)
  const chosen = sessions.length > 0 ? withDescendants(contexts, entries) : undefined
  const searched = contexts.flatMap(sessionsInReach).filter(({ id }) => chosen?.has(id) ?? true)
  const finds = new Finds(await loadDetector())
  const unread: { path: string; session?: string; reason: Text }[] = []
  const titles = new Map<string, string | undefined>()
  for (const { id, log, others } of searched) {
    context.showReading(id)
    for (const generation of [log, ...others]) {
      const reason = await withLog(generation, context.pace, (file) => readTexts(file, (text) => finds.see(id, text)))
        .then(({ isWhole, title }) => {
          titles.set(id, titles.get(id) ?? title)
          return isWhole ? undefined : PARTLY_READ
        })
        .catch((error) => (isLocalFailure(error) ? textOfError(error) : Promise.reject(error)))
      if (reason) unread.push({ path: generation.path, session: id, reason })
    }
  }
  for (const place of (await findEveryLog(context)).unseen) {
    // The forks and children of a named session may be in a database too.
    const counts = place.reason === 'database' || (!chosen && (hidesSessions(place) || place.reason === 'unlistable'))
    if (counts) unread.push({ path: place.path, reason: reasonFor(place) })
  }

  const found = finds.all()
  const all = found.length > 0 ? Secret.from(found.map(({ secret }) => secret.toScrub)) : undefined
  // A short password is masked by `scrub` only in its setting, but a title may have it alone.
  const hidden = (text: string): string =>
    found
      .reduce((rest, { secret }) => rest.replaceAll(secret.value, '****'), all?.masked(text) ?? text)
      .replace(/\*{5,}/g, '****')
  // Past the limit, a title could show a secret that we have not kept.
  for (const [id, title] of titles) titles.set(id, title && !finds.isCutShort ? hidden(title) : undefined)
  return {
    schemaVersion: 1,
    finds: found.map(({ secret, sessions: places }) => ({
      kind: secret.kind,
      description: context.say(SECRET_KINDS[secret.kind]),
      masked: secret.masked(),
      sessions: Array.from(places, ([id, occurrences]) => ({
        id,
        title: titles.get(id) ?? null,
        turns: turnsOf(occurrences),
        seq: occurrences.firstSeq,
      })),
      reveal: () => secret.toScrub,
    })),
    hasMore: finds.isCutShort,
    searched: searched.length,
    unread: unread.map(({ path, reason, ...whose }) => ({
      path: all?.masked(path) ?? path,
      ...whose,
      message: context.say(reason),
    })),
    ...otherHomesFor(context, 'scrub', '--find'),
  }
}
