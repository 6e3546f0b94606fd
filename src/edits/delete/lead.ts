// Takes deleted children out of the log of a session above them.
// The host has no event for leaving a Team, and never frees a name, so the events that enrolled them are dropped.

import { brief, dict, name } from '../../json.ts'
import { catalogName } from '../../log/child-names.ts'
import { dataOf } from '../../log/events.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Row } from '../../log/rows.ts'
import { drop, type Edit, patchData } from '../../plan/edits.ts'
import type { Phrase } from '../../text/phrase.ts'
import type { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { editLog, requireSound } from '../edit-log.ts'
import * as words from './words.ts'

/** Where a log has its own Team's records. A fork also holds those of its origin, which the host ignores. */
class TeamRows {
  readonly enrolments: { row: number; member: unknown }[] = []
  /** By task id, the row of its latest revision. */
  readonly tasks = new Map<unknown, number>()
  /** By message id, the row that queued it. */
  readonly mail = new Map<unknown, number>()

  constructor(private readonly leadId: string) {}

  readonly visit = ({ row, event }: Row): void => {
    const { teamId, member, task, message } = dataOf(event)
    if (teamId !== this.leadId) return
    if (event.type === 'team/member') this.enrolments.push({ row, member: dict(member).id })
    if (event.type === 'team/task') this.tasks.set(dict(task).id, row)
    if (event.type === 'team/message/queued') this.mail.set(dict(message).id, row)
  }
}

function editsWithoutMembers(
  { team, facts }: Replay,
  rows: TeamRows,
  ids: ReadonlySet<unknown>,
): { edits: Edit[]; notes: Phrase[] } {
  const listed = facts.catalog.filter(({ data }) => ids.has(data.childId))
  const owned = [...team.tasks.values()].filter(({ ownerId }) => ids.has(ownerId))
  const open = owned.filter(({ status }) => status === 'pending' || status === 'in_progress')
  const completed = owned.filter(({ status }) => status === 'completed').length
  const unread = [...team.undelivered.values()].filter(({ targetId }) => ids.has(targetId))
  const edits = [
    ...rows.enrolments.filter(({ member }) => ids.has(member)).map(({ row }) => drop(row)),
    ...listed.map(({ place }) => drop(place.row)),
    ...unread.flatMap(({ id }) => rows.mail.get(id) ?? []).map(drop),
    // An open task gets the state that the host gives one which its owner has released.
    ...owned.map((owners) => {
      const { ownerId: _id, ownerName: _name, ...task } = owners
      const status = open.includes(owners) ? 'pending' : task.status
      return patchData(rows.tasks.get(task.id) as number, { task: { ...task, status } })
    }),
  ]
  const names = [
    ...[...team.members.values()].filter(({ id }) => ids.has(id)).map((member) => member.name),
    ...listed.flatMap(({ data }) => catalogName(data) ?? []),
  ]
  const notes = [
    ...[...new Set(names)].map((freed) => words.nameFreed({ name: brief(freed) })),
    ...(names.length === 0 && listed.length > 0 ? [words.childrenForgotten({ count: listed.length })] : []),
    ...open.map((task) => words.taskReleased({ subject: brief(name(task.subject) ?? task.id) })),
    ...(completed > 0 ? [words.tasksStayDone({ count: completed })] : []),
    ...(unread.length > 0 ? [words.mailDropped({ count: unread.length })] : []),
  ]
  return { edits, notes }
}

/** `undefined` if the log has no record of these sessions. Only a log that has one needs to be sound. */
export async function planMemberRemoval(bench: Workbench, ids: ReadonlySet<string>): Promise<Part | undefined> {
  const rows = new TeamRows(bench.entry.id)
  const diagnosis = await bench.original.diagnose({ visit: rows.visit })
  const { edits, notes } = editsWithoutMembers(diagnosis.replay, rows, ids)
  return edits.length === 0 ? undefined : editLog(bench, requireSound(bench, diagnosis), 'delete', edits, notes)
}
