import fs from 'node:fs'
import path from 'node:path'
import { type Context, commandLine, type Options } from '../context/context.ts'
import { findOne } from '../context/targets.ts'
import { SurgeonError } from '../errors.ts'
import { loadEncoder } from '../frames/encode.ts'
import { parseHost } from '../home/host.ts'
import { decodeId, encodeId, logFileName, NO_PROJECT, projectKey } from '../home/names.ts'
import { offerOf } from '../home/offer.ts'
import { REDACTED_OFFER } from '../home/offer-files.ts'
import { refuseInsideRoot } from '../home/outside.ts'
import type { Generation, SessionEntry } from '../home/sessions.ts'
import { withLog } from '../log/file.ts'
import { redactLog } from '../transcript/redact/log.ts'
import { redactedOffer } from '../transcript/redact/offer.ts'
import { redactedStores } from '../transcript/redact/stores.ts'
import { Redactor } from '../transcript/redact/values.ts'
import { asSurgeonError } from '../write/write.ts'

export interface RedactOptions extends Options {
  dryRun?: boolean | undefined
}

export interface RedactReport {
  schemaVersion: 1
  out: string
  /** Each session of the family, with the id that it has in the copy. */
  sessions: { id: string; redactedId: string }[]
  notes: string[]
  /** The command that shows the findings of the copy. */
  doctor: string
}

/** Some findings are about a parent and a child together, or about two folders of one id. */
function familyOf(context: Context, entry: SessionEntry): SessionEntry[] {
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

async function writeHome(
  context: Context,
  family: readonly SessionEntry[],
  redactor: Redactor,
  out: string,
): Promise<string[]> {
  const encode = await loadEncoder()
  const notes: string[] = []
  const create = (file: string): number => {
    fs.mkdirSync(path.dirname(path.join(out, file)), { recursive: true })
    return fs.openSync(path.join(out, file), 'wx')
  }
  for (const entry of family) {
    context.pace.label = `Redacting ${entry.id}`
    for (const log of [entry.log, ...entry.others]) {
      await withLog(log, context.pace, async (file) => {
        const fd = create(path.join('sessions', placeFor(context, entry, log, redactor)))
        await redactLog(file, redactor, encode, (bytes) => fs.writeFileSync(fd, bytes)).finally(() => fs.closeSync(fd))
        if (file.source.unreadable.length > 0)
          notes.push('A copy cannot have a bad block, so there it shows as other damage.')
      })
    }
  }
  const ids = family.map(({ id }) => id)
  const hasOldLogs = family.some(({ log }) => (log.format ?? 0) < 3)
  const offer = redactedOffer(await offerOf(context.home, parseHost('v4')), hasOldLogs, redactor)
  const files = [...redactedStores(context.home, ids, redactor), [REDACTED_OFFER, JSON.stringify(offer)] as const]
  for (const [file, content] of files) {
    const fd = create(file)
    fs.writeFileSync(fd, content)
    fs.closeSync(fd)
  }
  return notes
}

/** Makes a home that has the faults of a session and of its family, and none of their content. */
export async function redact(session: string, out: string, options: RedactOptions = {}): Promise<RedactReport> {
  const { context, entry } = await findOne(session, options)
  refuseInsideRoot(context.home, out)
  const existed = fs.existsSync(out)
  if (existed && fs.readdirSync(out).length > 0)
    throw new SurgeonError('not-allowed', `${out} is not empty. Name a new folder.`)
  const family = familyOf(context, entry)
  const redactor = new Redactor()
  let notes: string[] = []
  try {
    if (!options.dryRun) notes = await writeHome(context, family, redactor, out)
  } catch (error) {
    if (existed) for (const name of fs.readdirSync(out)) fs.rmSync(path.join(out, name), { recursive: true })
    else fs.rmSync(out, { recursive: true, force: true })
    throw asSurgeonError(error)
  }
  const { format, release } = context.host
  const doctor = commandLine(['doctor'], { ...options, home: out, host: release ?? `v${format}` })
  return {
    schemaVersion: 1,
    out,
    sessions: family.map(({ id }) => ({ id, redactedId: redactor.token(id) })),
    notes,
    doctor,
  }
}
