import type { EventChange, FileChange, HistoryEntry, HistoryReport } from '../../index.ts'
import type { Text } from '../../text/text.ts'
import { clipped, grouped, plural, printable, seqRange } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'
import { byteSize, counted, idInTable, inTurns } from './findings.ts'
import { outcomeLines } from './outcomes.ts'
import { type Column, table } from './table.ts'
import { padEnd } from './width.ts'

const COLUMNS: readonly Column[] = [
  { en: 'OPERATION (UTC)', zh: '操作（UTC）' },
  { en: 'COMMAND', zh: '命令' },
  { en: 'SESSIONS', zh: '会话', dropOrder: 2 },
  { en: 'STATE', zh: '状态' },
  { en: 'BACKUP', zh: '备份', dropOrder: 1 },
]
const STATES: Record<HistoryEntry['state'], Text> = {
  done: { en: 'done', zh: '已完成' },
  undone: { en: 'undone', zh: '已撤销' },
  unfinished: { en: 'unfinished', zh: '未完成' },
}
const CHANGES: Record<EventChange['change'] | FileChange['change'], Text> = {
  added: { en: 'added', zh: '新增' },
  removed: { en: 'removed', zh: '移除' },
  edited: { en: 'edited', zh: '修改' },
  moved: { en: 'moved', zh: '移动' },
  created: { en: 'created', zh: '新建' },
  appended: { en: 'appended to', zh: '追加' },
  rewritten: { en: 'rewritten', zh: '重写' },
}

function operationTable(entries: readonly HistoryEntry[], terminal: Terminal): string[] {
  const { say } = terminal
  const row = ({ id, command, undoes, sessions, state, backupBytes }: HistoryEntry): string[] => {
    const which =
      sessions.length === 1 ? idInTable(sessions[0]?.id as string, terminal) : say(counted(sessions.length, 'session'))
    return [id, undoes ? `${command} ${undoes}` : command, which, say(STATES[state]), byteSize(backupBytes)]
  }
  return table(COLUMNS, entries.map(row), terminal)
}

function prunedLines({ pruned, dryRun }: HistoryReport, terminal: Terminal): string[] {
  const freed = byteSize(pruned.reduce((sum, { backupBytes }) => sum + backupBytes, 0))
  const deleted = {
    en: `${dryRun ? 'Would delete' : 'Deleted'} ${plural(pruned.length, 'operation')} with ${freed} of backups:`,
    zh: `${dryRun ? '将删除' : '已删除'} ${grouped(pruned.length)} 个操作及其 ${freed} 备份：`,
  }
  return [terminal.say(deleted), ...operationTable(pruned, terminal)]
}

/** All that a pruning would delete, for the question before it. */
export function pruneWarningLines(plan: HistoryReport, terminal: Terminal): string[] {
  const { say } = terminal
  const quarantined = plan.pruned
    .filter(
      ({ command, state, irreversible }) =>
        ['quarantine', 'delete'].includes(command) && state === 'done' && !irreversible,
    )
    // Deleting a member also edits its lead. An edited session is still in the home, so it is not lost.
    .flatMap(({ sessions }) => sessions.filter(({ dropped, changed }) => dropped.length + changed.length === 0))
  const onlyCopies = {
    en: 'They hold the only copy of these quarantined or deleted sessions, which would be lost:',
    zh: '其中保存着以下被隔离或删除的会话的唯一副本，这些会话将会丢失：',
  }
  return [
    ...prunedLines({ ...plan, dryRun: true }, terminal),
    say({ en: 'None of them can be undone afterwards.', zh: '此后这些操作都无法再撤销。' }),
    ...(quarantined.length > 0 ? [say(onlyCopies)] : []),
    ...quarantined.map(({ id, title }) => printable(`  ${id}  ${clipped(title ?? '', 60)}`.trimEnd())),
  ]
}

export function historyLines(report: HistoryReport, terminal: Terminal): string[] {
  const { operations, pruned, spared } = report
  const { say } = terminal
  return [
    ...(pruned.length > 0 ? [...prunedLines(report, terminal), '', say({ en: 'Kept:', zh: '保留：' })] : []),
    ...(operations.length > 0
      ? operationTable(operations, terminal)
      : [say({ en: 'No operations.', zh: '没有任何操作。' })]),
    ...spared.map((id) =>
      say({
        en: `${id} holds the only copy of a quarantined session, so it stays. --force deletes it too.`,
        zh: `${id} 保存着某个被隔离会话的唯一副本，因此予以保留。加上 --force 可一并删除。`,
      }),
    ),
  ]
}

function editLine({ member, before, after }: NonNullable<EventChange['edits']>[number], { say }: Terminal): string {
  const absent = say({ en: '(absent)', zh: '（无）' })
  return printable(`${member}: ${before ?? absent} -> ${after ?? absent}`)
}

function eventLines(
  { change, seq, count, turn, type, gist, isPlaceholder, edits = [] }: EventChange,
  verbose: boolean,
  terminal: Terminal,
): string[] {
  const { colour, say } = terminal
  const places = [
    ...(turn === null ? [] : [say(inTurns([turn]))]),
    ...(verbose ? [say({ en: 'seq ', zh: '序号 ' }) + seqRange([seq, seq + count - 1])] : []),
  ]
  const filler = {
    en: `${plural(count, 'placeholder')}, so that later events keep their numbers`,
    zh: `${grouped(count)} 个占位事件，使后面的事件保持原有编号`,
  }
  const what = isPlaceholder ? say(filler) : type
  const mark = { added: colour.green, removed: colour.red, edited: colour.yellow, moved: colour.yellow }[change]
  return [
    `    ${mark(padEnd(say(CHANGES[change]), 8))}${places.map((place) => `${place}  `).join('')}${colour.bold(printable(clipped(what, 60)))} ${printable(clipped(gist, 80))}`.trimEnd(),
    ...edits.map((edit) => `              ${editLine(edit, terminal)}`),
  ]
}

function fileLines(
  { path, change, events = [], moreEvents, entries = [] }: FileChange,
  verbose: boolean,
  terminal: Terminal,
): string[] {
  const { say } = terminal
  return [
    `  ${say(CHANGES[change])}${say({ en: ': ', zh: '：' })}${printable(path)}`,
    ...events.flatMap((event) => eventLines(event, verbose, terminal)),
    ...(moreEvents
      ? [say({ en: `    and ${plural(moreEvents, 'more event')}`, zh: `    另有 ${grouped(moreEvents)} 个事件` })]
      : []),
    ...entries.map((entry) => `    ${editLine(entry, terminal)}`),
  ]
}

/** All that one operation changed, session by session. */
export function operationLines(
  { id, command, time, state, sessions, files = [] }: HistoryEntry,
  terminal: Terminal,
  verbose: boolean,
): string[] {
  const { colour, say } = terminal
  const bySession = new Map<string | undefined, FileChange[]>()
  for (const file of files) bySession.set(file.session, [...(bySession.get(file.session) ?? []), file])
  const linesOf = (session: string | undefined): string[] => {
    const own = bySession.get(session) ?? []
    bySession.delete(session)
    return own.flatMap((file) => fileLines(file, verbose, terminal))
  }
  return [
    `${colour.bold(id)}  ${printable(command)}  ${printable(time)}  ${say(STATES[state])}`,
    '',
    ...sessions.flatMap((outcome) => [
      ...outcomeLines({ ...outcome, findings: [] }, { planned: false, verbose }, terminal).slice(0, -1),
      ...linesOf(outcome.id),
      '',
    ]),
    ...[...bySession.keys()].flatMap(linesOf),
  ]
}
