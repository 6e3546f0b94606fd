import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../../context/context.ts'
import { asSurgeonError } from '../../errors.ts'
import { loadEncoder } from '../../frames/encode.ts'
import { parseHost } from '../../home/host.ts'
import { decodeId, encodeId, logFileName, NO_PROJECT, projectKey } from '../../home/names.ts'
import { offerOf } from '../../home/offer.ts'
import { REDACTED_OFFER } from '../../home/offer-files.ts'
import type { Generation, SessionEntry } from '../../home/sessions.ts'
import { withLog } from '../../log/file.ts'
import { type Phrase, phrase } from '../../text/phrase.ts'
import { redactLog } from './log.ts'
import { redactedOffer } from './offer.ts'
import { redactedStores } from './stores.ts'
import type { Redactor } from './values.ts'

const badBlock = phrase('redact/bad-block', () => ({
  en: 'A copy cannot have a bad block, so there it shows as other damage.',
  zh: '副本中无法重现磁盘坏块，因此它在副本中会表现为其他类型的损坏。',
}))

/** Some findings are about a parent and a child together, or about two folders of one id. */
export function familyOf(context: Context, entry: SessionEntry): SessionEntry[] {
  const header = context.headerOf(entry)
  const ids = [entry.id, header?.id, header?.isChild ? header.parentId : undefined]
  return [
    ...new Set([entry, ...context.home.sessions.filter(({ id }) => ids.includes(id)), ...context.childrenOf(entry.id)]),
  ]
}

/** The same place in the new home, so that a log that was in the wrong folder still is. */
function placeFor(context: Context, entry: SessionEntry, log: Generation, redactor: Redactor): string {
  const header = context.headerOf(entry)
  const own = projectKey(header?.cwd === undefined ? undefined : redactor.folder(header.cwd))
  const id = encodeId(redactor.token(entry.id))
  if (entry.kind === 'stray')
    return path.join(own, id, logFileName(Number(header?.stored.version) || log.format || 0, log.encoding))
  const folder = path.basename(entry.kind === 'flat' ? entry.dir : path.dirname(entry.dir))
  const project =
    header && folder === projectKey(header.cwd)
      ? own
      : folder === NO_PROJECT
        ? folder
        : projectKey(redactor.token(decodeId(folder)))
  return entry.kind === 'flat'
    ? path.join(project, id + logFileName(0, log.encoding).slice('session'.length))
    : path.join(project, id, path.basename(log.path))
}

async function writeFiles(
  context: Context,
  family: readonly SessionEntry[],
  redactor: Redactor,
  out: string,
): Promise<Phrase[]> {
  const encode = await loadEncoder()
  const notes: Phrase[] = []
  const create = (file: string): number => {
    fs.mkdirSync(path.dirname(path.join(out, file)), { recursive: true })
    return fs.openSync(path.join(out, file), 'wx')
  }
  for (const entry of family) {
    context.pace.label = context.say({ en: `Redacting ${entry.id}`, zh: `正在脱敏 ${entry.id}` })
    for (const log of [entry.log, ...entry.others]) {
      await withLog(log, context.pace, async (file) => {
        const fd = create(path.join('sessions', placeFor(context, entry, log, redactor)))
        await redactLog(file, redactor, encode, (bytes) => fs.writeFileSync(fd, bytes)).finally(() => fs.closeSync(fd))
        if (file.source.unreadable.length > 0) notes.push(badBlock())
      })
    }
  }
  const ids = family.map(({ id }) => id)
  const hasOldLogs = family.some(({ log }) => (log.format ?? 0) < 3)
  const offer = redactedOffer(await offerOf(context.home, parseHost('v4')), hasOldLogs, redactor)
  const files = [
    ...redactedStores(context.home, context.detected, ids, redactor),
    [REDACTED_OFFER, JSON.stringify(offer)] as const,
  ]
  for (const [file, content] of files) {
    const fd = create(file)
    fs.writeFileSync(fd, content)
    fs.closeSync(fd)
  }
  return notes
}

/** Fills `out`, which is empty or not there, and leaves it so if it fails. Returns notes for the user. */
export async function writeRedactedHome(
  context: Context,
  family: readonly SessionEntry[],
  redactor: Redactor,
  out: string,
): Promise<Phrase[]> {
  const existed = fs.existsSync(out)
  try {
    return await writeFiles(context, family, redactor, out)
  } catch (error) {
    if (existed) for (const name of fs.readdirSync(out)) fs.rmSync(path.join(out, name), { recursive: true })
    else fs.rmSync(out, { recursive: true, force: true })
    throw asSurgeonError(error)
  }
}
