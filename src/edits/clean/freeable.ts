import path from 'node:path'
import { diagnoseLog } from '../../check/diagnose.ts'
import { isError } from '../../check/hit.ts'
import { inspectSession } from '../../check/inspect.ts'
import type { Context } from '../../context/context.ts'
import { unlessLocalFailure } from '../../context/context.ts'
import { groupBy } from '../../group-by.ts'
import { takeoverOfLog } from '../../home/database.ts'
import { encodingByName, parseLogName } from '../../home/names.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { digestOf } from '../../inventory/attached.ts'
import { attachmentUse } from '../../inventory/attachment-use.ts'
import { findEveryLog } from '../../inventory/every-log.ts'
import { type HomeFile, type Inventory, NAMING_KINDS } from '../../inventory/inventory.ts'
import { isStartOf, Speech } from '../../inventory/speech.ts'
import { hidesSessions, type Unseen, withUnlistable } from '../../inventory/unseen.ts'
import { withLog } from '../../log/file.ts'
import { replayLog } from '../../log/replay/index.ts'
import type { Text } from '../../text/text.ts'

/** The host may still be writing a younger file, or a person may be about to send it. */
const SETTLED_MS = 24 * 3600 * 1000

export const KEPT_REASONS = {
  'not-read': { en: 'this host does not read the newer log', zh: '当前宿主不读取较新的日志' },
  unhealthy: {
    en: 'the newer log has errors, and a repair may need this one',
    zh: '较新的日志有错误，修复时可能需要这一份',
  },
  'has-more': { en: 'it holds turns that the newer log does not', zh: '其中有较新的日志所没有的轮次' },
  unreadable: { en: 'it cannot be read in full, so it cannot be compared', zh: '无法完整读取，因此无法比较' },
  'stale-log': {
    en: "the host's SQLite database has taken the session over",
    zh: '宿主的 SQLite 数据库已接管该会话',
  },
} satisfies Record<string, Text>

export type KeptReason = keyof typeof KEPT_REASONS

export interface Freeable {
  free: HomeFile[]
  /** Older generations that stay. */
  kept: { file: HomeFile; reason: KeptReason }[]
  /** What could not be looked at. With any, no attachment is free. */
  unseen: Unseen[]
}

/** Reads what was said in the session's log. If that log is not healthy, returns the reason to keep the older ones. */
async function readIfHealthy(
  context: Context,
  entry: SessionEntry,
): Promise<{ speech: Speech; turns: number } | KeptReason> {
  if (takeoverOfLog(entry)) return 'stale-log'
  if (Number(entry.log.format) > context.host.format) return 'not-read'
  const speech = new Speech()
  const around = context.around(entry)
  const diagnosis = await context
    .read(entry, (file) => diagnoseLog(file, around, { visit: speech.visit }))
    .catch(unlessLocalFailure)
  const isHealthy =
    diagnosis?.layout.damage.length === 0 &&
    ![...diagnosis.verdict.hits, ...inspectSession(around, diagnosis.summary).hits].some(isError)
  return isHealthy ? { speech, turns: diagnosis.summary.turns } : 'unhealthy'
}

async function reasonToKeep(
  context: Context,
  file: string,
  newer: { speech: Speech; turns: number },
): Promise<KeptReason | undefined> {
  const speech = new Speech()
  const log = { path: file, encoding: encodingByName(file), format: parseLogName(path.basename(file))?.format }
  const older = await withLog(log, context.pace, (opened) => replayLog(opened, speech.visit)).catch(unlessLocalFailure)
  if (!older || older.layout.damage.length > 0) return 'unreadable'
  return older.replay.turnsSeen <= newer.turns && isStartOf(speech.prints, newer.speech.prints) ? undefined : 'has-more'
}

/** Nothing is unused unless every file that could name it has been read whole. */
async function unusedAttachments(
  context: Context,
  { files, unlistable }: Inventory,
  free: readonly HomeFile[],
): Promise<{ unused: HomeFile[]; unseen: Unseen[] }> {
  const candidates = files.filter((file) => file.kind === 'attachments' && digestOf(file.path) && isSettled(file))
  const freed = new Set(free.map((file) => file.path))
  const extra = files.filter((file) => NAMING_KINDS.has(file.kind) && !freed.has(file.path)).map((file) => file.path)
  // With no attachment to decide on, no log has to be read.
  const use =
    candidates.length > 0
      ? await attachmentUse(context, { without: freed, extra })
      : { namedBy: new Map<string, string[]>(), unseen: (await findEveryLog(context)).unseen.filter(hidesSessions) }
  const unseen = withUnlistable(use.unseen, unlistable)
  if (unseen.length > 0) return { unseen, unused: [] }
  return { unseen, unused: candidates.filter((file) => !use.namedBy.has(digestOf(file.path) as string)) }
}

function isSettled({ modified }: HomeFile): boolean {
  return modified < Date.now() - SETTLED_MS
}

/** The files that nothing reads. `contexts` is one home, once for each of its roots. */
export async function findFreeable(contexts: readonly Context[], inventory: Inventory): Promise<Freeable> {
  const { files } = inventory
  const found: Omit<Freeable, 'unseen'> = { free: [], kept: [] }
  const spare = files.filter(
    (file) => file.kind === 'older-generations' || (file.kind === 'leftovers' && isSettled(file)),
  )
  const byEntry = groupBy(spare, ({ entry }) => entry)
  found.free.push(...(byEntry.get(undefined) ?? []))
  for (const context of contexts) {
    for (const entry of context.home.sessions.filter((one) => byEntry.has(one))) {
      const newer = await readIfHealthy(context, entry)
      for (const file of byEntry.get(entry) ?? []) {
        const isOlder = file.kind === 'older-generations'
        let reason = typeof newer === 'string' ? newer : undefined
        if (isOlder && typeof newer !== 'string') reason = await reasonToKeep(context, file.path, newer)
        if (!reason) found.free.push(file)
        else if (isOlder) found.kept.push({ file, reason })
      }
    }
  }
  const [first] = contexts as [Context]
  const { unused, unseen } = await unusedAttachments(first, inventory, found.free)
  return { ...found, free: [...found.free, ...unused], unseen }
}
