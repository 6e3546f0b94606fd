import type { HistoryEntry, HistoryReport } from '../../operations/history.ts'
import { plural } from '../../text/words.ts'
import { command, show } from '../command.ts'
import { byteSize } from '../render/findings.ts'
import { table } from '../render/table.ts'
import type { Terminal } from '../terminal.ts'

function row({ id, command: name, undoes, sessions, state, backupBytes }: HistoryEntry): string[] {
  const which = sessions.length === 1 ? (sessions[0]?.id as string) : plural(sessions.length, 'session')
  return [id, undoes ? `${name} ${undoes}` : name, which, state, byteSize(backupBytes)]
}

async function lines({ operations, pruned, spared, dryRun }: HistoryReport, terminal: Terminal): Promise<string[]> {
  const freed = byteSize(pruned.reduce((sum, { backupBytes }) => sum + backupBytes, 0))
  const listed = (entries: HistoryEntry[]): Promise<string[]> =>
    table(['OPERATION (UTC)', 'COMMAND', 'SESSIONS', 'STATE', 'BACKUP'], entries.map(row), terminal)
  return [
    ...(pruned.length > 0
      ? [
          `${dryRun ? 'Would delete' : 'Deleted'} ${plural(pruned.length, 'operation')} with ${freed} of backups:`,
          ...(await listed(pruned)),
          '',
          'Left:',
        ]
      : []),
    ...(operations.length > 0 ? await listed(operations) : ['No operations.']),
    ...spared.map((id) => `${id} holds the only copy of a quarantined session, so it stays. --force deletes it too.`),
  ]
}

export const history = command<{ prune?: string }>({
  usage: 'history',
  summary: 'List what this tool has done to the home, and free old backups',
  examples: ['history', 'history --prune 30d'],
  writes: true,
  flags: (parsed) =>
    parsed
      .option('--prune <age>', 'delete operations older than this (30d, 12h, 2w), which can then not be undone')
      .option('--force', 'with --prune: delete quarantined sessions too'),
  async run(call) {
    const operations = await import('../../index.ts')
    await show(call, await operations.history(call.options), lines)
    return 0
  },
})
