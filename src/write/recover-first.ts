import type { Context } from '../context/context.ts'
import { compare } from '../home/file-state.ts'
import { type Operation, PENDING, readOperations, unfinishedOperations } from '../home/journal.ts'
import { type Phrase, phrase } from '../text/phrase.ts'
import { readReceipt, receiptFile, unreportedIds } from './commit/receipt.ts'
import { needsRecovery, recover } from './commit/recover.ts'
import { hostGuard } from './host-guard.ts'
import { Vault } from './vault.ts'

export interface Recovery {
  notes: Phrase[]
  /** The home is no longer as the context saw it. */
  changed: boolean
  /** Set if the run that was cut short was this very command, whose job is now done. */
  done?: { id: string; report: object } | undefined
}

const wouldFinish = phrase('recovery/would-finish', () => ({
  en: 'A real run would first finish an operation that was cut short.',
  zh: '实际运行时会先完成一个被中断的操作。',
}))

const hadFinished = phrase<{ command: string; id: string }>('recovery/had-finished', ({ command, id }) => ({
  en: `${command} ${id} was cut short, but had made all its changes.`,
  zh: `${command} ${id} 曾被中断，但它的更改已全部完成。`,
}))

/** Whether the operation's changes are still in place. An undo always is, since to repeat it would revert another. */
function isStillInPlace(vault: Vault, { undoes, files }: Operation): boolean {
  // The host rewrites its stores all the time.
  const own = files.filter(({ storeEdits }) => !storeEdits)
  return undoes !== undefined || own.every((file) => compare(vault.absolute(file.path), file.after) === 'same')
}

/** The report of the operation that was asked for with the same command as the one that runs now. */
function answerTo(key: string | undefined, dir: string, operations: readonly Operation[]): Recovery['done'] {
  for (const { id } of operations) {
    const receipt = readReceipt(dir, id)
    if (receipt && receipt.request === key) return { id, report: receipt.report }
  }
  return undefined
}

function readUnreported(dir: string): Operation[] {
  const ids = unreportedIds(dir)
  return ids.length === 0 ? [] : readOperations(dir).filter(({ id }) => ids.includes(id))
}

function previewRecovery(vault: Vault, key: string | undefined): Recovery {
  const dir = vault.home.vault
  const standing = readUnreported(dir).filter((operation) => isStillInPlace(vault, operation))
  const done = answerTo(key, dir, [...readOperations(dir, PENDING), ...standing])
  const isLeft = done || unfinishedOperations(dir).length > 0
  return { notes: isLeft ? [wouldFinish()] : [], changed: false, done }
}

/**
 * Settles all that an earlier run left, before anything is resolved or planned: even the removal of a spare link
 * changes a log's revision. `key` names the command that runs now. A dry run only says what would happen.
 */
export async function recoverFirst(
  context: Context,
  key: string | undefined,
  { dryRun = false, hostStopped }: { dryRun?: boolean | undefined; hostStopped?: boolean | undefined },
): Promise<Recovery> {
  const dir = context.home.vault
  if (!needsRecovery(dir)) return { notes: [], changed: false }
  const vault = new Vault(context.home, dryRun)
  if (dryRun) return previewRecovery(vault, key)
  try {
    await vault.open()
    const left = unfinishedOperations(dir).flatMap(({ files }) => files)
    if (left.length > 0) hostGuard(context, hostStopped)(left.some((file) => file.path.startsWith('storages/')))
    const notes = readUnreported(dir).map(({ command, id }) => hadFinished({ command, id }))
    notes.push(...(await recover(vault)))
    const standing = readUnreported(dir).filter((operation) => isStillInPlace(vault, operation))
    for (const id of unreportedIds(dir)) vault.removeOnClose(receiptFile(dir, id))
    return { notes, changed: true, done: answerTo(key, dir, standing) }
  } finally {
    vault.close()
  }
}
