import fs from 'node:fs'
import path from 'node:path'
import type { Options } from '../context/context.ts'
import { openContext } from '../context/targets.ts'
import { asSurgeonError, failure } from '../errors.ts'
import {
  isUndone,
  type Operation,
  operationFolder,
  readOperations,
  unfinishedOperations,
  WORK,
} from '../home/journal.ts'
import { changesOf, type FileChange } from '../report/operation.ts'
import { keepRemovalsKnown } from '../write/dismissals.ts'
import { type Outcome, outcomesOf } from '../write/outcome.ts'
import { operationNamed } from '../write/undo/reversal.ts'
import { Vault } from '../write/vault.ts'

export interface HistoryEntry {
  id: string
  command: string
  time: string
  state: 'done' | 'undone' | 'unfinished'
  /** For an undo: the operation that it reverted. */
  undoes?: string
  sessions: Outcome[]
  /** It kept no backup. */
  irreversible?: true
  backupBytes: number
  /** Where its backups are. */
  folder: string
  /** Only for the operation that was asked about. */
  files?: FileChange[]
}

export interface HistoryReport {
  schemaVersion: 1
  /** Newest first. */
  operations: HistoryEntry[]
  pruned: HistoryEntry[]
  /** Old enough to prune, but each holds the only copy of a quarantined session. */
  spared: string[]
  dryRun: boolean
}

export interface HistoryOptions extends Options {
  /** Report only this operation, with all that it changed. The start or the end of its id will do. */
  operation?: string | undefined
  /** Delete the operations older than this, such as `30d`, `12h` or `2w`, with their backups. */
  prune?: string | undefined
  /** Prune quarantined sessions too. */
  force?: boolean | undefined
  dryRun?: boolean | undefined
  /** Asked once with the plan, before anything is pruned. Without it the pruning goes ahead. */
  confirm?: ((plan: HistoryReport) => Promise<boolean>) | undefined
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 }

function ageInMs(text: string): number {
  const [, count, unit = ''] = /^(\d+)([smhdw])$/.exec(text) ?? []
  if (!count)
    throw failure('usage', {
      en: `"${text}" is not an age. Give one such as 30d, 12h or 2w.`,
      zh: `“${text}”不是有效的时长。请写成 30d、12h 或 2w 这样的形式。`,
    })
  return Number(count) * (UNIT_SECONDS[unit] as number) * 1000
}

/** Lists what this tool has done to a home, and frees old backups if asked. */
export async function history(options: HistoryOptions = {}): Promise<HistoryReport> {
  const before = options.prune === undefined ? Number.NEGATIVE_INFINITY : Date.now() - ageInMs(options.prune)
  const context = await openContext(options)
  const { home } = context
  const finished = readOperations(home.vault)
  const entryOf = (operation: Operation): HistoryEntry => ({
    id: operation.id,
    command: operation.command,
    time: operation.time,
    state: !finished.includes(operation) ? 'unfinished' : isUndone(operation, finished) ? 'undone' : 'done',
    ...(operation.undoes && { undoes: operation.undoes.id }),
    sessions: outcomesOf(operation, context),
    ...(operation.irreversible && { irreversible: true }),
    backupBytes: operation.irreversible ? 0 : operation.files.reduce((sum, file) => sum + (file.before?.size ?? 0), 0),
    folder: operationFolder(home.vault, operation.id),
  })
  const dryRun = options.dryRun ?? false
  if (options.operation !== undefined) {
    if (options.prune !== undefined)
      throw failure('usage', { en: 'Give an operation or --prune, not both.', zh: '不能同时指定操作和 --prune。' })
    const operation = operationNamed(finished, options.operation)
    const entry = { ...entryOf(operation), files: await changesOf(context, operation, finished) }
    return { schemaVersion: 1, operations: [entry], pruned: [], spared: [], dryRun }
  }
  const all = [...finished, ...unfinishedOperations(home.vault)].map(entryOf)
  const old = all.filter(({ state, time }) => state !== 'unfinished' && Date.parse(time) <= before)
  const spared = options.force ? [] : old.filter(({ command, state }) => command === 'quarantine' && state === 'done')
  const pruned = old.filter((entry) => !spared.includes(entry))
  const hasLeftovers = options.prune !== undefined && fs.existsSync(path.join(home.vault, WORK))
  const report: HistoryReport = {
    schemaVersion: 1,
    operations: all.filter((entry) => !pruned.includes(entry)).reverse(),
    pruned,
    spared: spared.map(({ id }) => id),
    dryRun,
  }
  if (dryRun) return report
  if (pruned.length > 0 && options.confirm && !(await options.confirm({ ...report, dryRun: true }))) {
    throw failure('confirmation-required', {
      en: 'You did not agree, so nothing was changed.',
      zh: '你没有同意，因此未做任何更改。',
    })
  }
  if (pruned.length > 0 || hasLeftovers) await prune(new Vault(home, false), pruned, finished)
  return report
}

/** Oldest first, so that an undo never goes before the operation that it reverted. */
async function prune(vault: Vault, entries: readonly HistoryEntry[], known: readonly Operation[]): Promise<void> {
  try {
    await vault.open()
    // An undo that ran while the question waited can make an old backup the only copy of a session again.
    const idsOf = (operations: readonly Operation[]): string => operations.map(({ id }) => id).join()
    if (idsOf(readOperations(vault.home.vault)) !== idsOf(known)) {
      throw failure('changed', {
        en: 'Another command has written to this home meanwhile, so nothing was deleted. Run this again.',
        zh: '在此期间有另一条命令写入了这个主目录，因此没有删除任何内容。请重新运行。',
      })
    }
    keepRemovalsKnown(vault, known, entries)
    for (const { id } of entries) await vault.dropOperation(id)
  } catch (error) {
    throw asSurgeonError(error)
  } finally {
    vault.close()
  }
}
