import { hostHas } from '../../home/host.ts'
import { dict } from '../../json.ts'
import { dataOf, type LogEvent } from '../../log/events.ts'
import type { TeamFailure } from '../../log/replay/team.ts'
import { drop, type Edit, insert, patch } from '../../plan/edits.ts'
import { onEach, problem } from '../problem.ts'
import { plainly, refusedWhenStrict, rule, WARNING } from '../rule.ts'
import { givesUp } from '../support/way-back.ts'

const TEAM_TYPES = ['team/member', 'team/task', 'team/message/queued', 'team/message/delivered']

const tooNew = rule<{ type: string; seq: number }>({
  id: 'frozen-team/too-new',
  effect: refusedWhenStrict,
  stage: 'shape',
  hostError: ({ type, seq }) => `${type} ${seq} version must be one of 1`,
  message: () => ({ en: 'Migration accepts only Team events of version 1', zh: '迁移只接受版本 1 的团队事件' }),
})

const oldVersion = rule<{ mustMigrate: boolean }>({
  id: 'frozen-team/version',
  effect: WARNING,
  stage: 'shape',
  hostError: 'unsupported Agent Teams event version 1',
  message: ({ mustMigrate }) =>
    plainly({
      en: `Team events of version 1 freeze the Team${mustMigrate ? '. Resume the lead once so that the host migrates it, then repair' : ''}`,
      zh: `版本 1 的团队事件会使团队无法运作${mustMigrate ? '。请先恢复一次负责人会话，让宿主完成迁移，然后再修复' : ''}`,
    }),
})

const freezes = rule<{ hostError: string }>({
  id: 'frozen-team/replay',
  effect: WARNING,
  hostError: ({ hostError }) => hostError,
  message: ({ hostError }) => ({ en: `The Team freezes here: ${hostError}`, zh: `团队从此处起无法运作：${hostError}` }),
})

const namesOwner = rule({
  id: 'frozen-team/owner-name',
  effect: WARNING,
  stage: 'shape',
  hostError: 'persisted Agent Teams team/task payload is invalid',
  message: () =>
    plainly({
      en: 'A task names its owner as only a newer release does, which freezes the Team on this host',
      zh: '有任务以较新版本才有的方式记录了负责成员的名称，这会使团队在当前宿主上无法运作',
    }),
})

function toVersion(version: 1 | 2, { type }: LogEvent, row: number): Edit[] {
  // A quiet message wakes nobody, so it starts no work that the sender did not ask for.
  const delivery =
    type === 'team/message/queued'
      ? [patch(row, ['data', 'message', 'delivery'], version === 1 ? 'quiet' : undefined)]
      : []
  return [patch(row, ['data', 'version'], version), ...delivery]
}

function remedyEdits(remedy: NonNullable<TeamFailure['remedy']>, row: number): Edit[] {
  if (remedy === 'drop') return [drop(row)]
  return ['patches' in remedy ? { kind: 'patch', row, patches: remedy.patches } : insert(row, { event: remedy.before })]
}

export const frozenTeam = problem({
  code: 'frozen-team',
  title: { en: "The lead's Team cannot be replayed", zh: '负责人的团队记录无法还原' },
  cause: {
    en: 'Team events of version 1 were migrated unchanged, or one of them breaks the rules of the roster, the tasks or the mailbox.',
    zh: '版本 1 的团队事件被原样迁移，或其中某个事件违反了成员名单、任务或信箱的规则。',
  },
  cost: {
    en: 'The session opens, but the host ignores all later Team events and every Team operation fails.',
    zh: '会话能打开，但宿主会忽略之后所有的团队事件，所有团队操作都会失败。',
  },
  remedy: {
    en:
      '`repair` rewrites the events. In a log older than v3 the host allows only version 1: resume the lead once on the new ' +
      'host, so that it migrates, and then repair.',
    zh: '`repair` 会改写这些事件。对于早于 v3 的日志，宿主只允许版本 1：请先在新版宿主上恢复一次负责人会话，使其完成迁移，然后再修复。',
  },
  hostErrors: [
    /Agent Teams|teammate (name )?".*" (is reused|must begin|changed|has an invalid)|team (task|message) "|blocker task|task dependency cycle|team\/\S+ \d+ version/,
  ],
  stage: 'references',
  shape: { claims: (_issue, event) => event.type.startsWith('team/') && dataOf(event).version === 2 && 'watched' },
  watch: ({ replay, format, host }, report) => ({
    on: onEach(TEAM_TYPES, (event, { row, seq }) => {
      const { version, teamId } = dataOf(event)
      const { failure } = replay.team
      if (format <= 2 && version === 2) {
        report(tooNew, { type: event.type, seq }, { mend: () => toVersion(1, event, row) })
      } else if (version === 1 && teamId === replay.header.id && host.format >= 3) {
        const mend = format >= 3 ? () => toVersion(2, event, row) : undefined
        report(oldVersion, { mustMigrate: format <= 2 }, { mend })
      }
      const isOwn = teamId === replay.header.id
      if (isOwn && dict(dataOf(event).task).ownerName !== undefined && !hostHas(host, 'named-children')) {
        const mend = (): Edit[] => [patch(row, ['data', 'task', 'ownerName'], undefined)]
        report(namesOwner, undefined, { mend, note: givesUp({ what: 'owner-names' }) })
      }
      if (!failure) return
      const { text, remedy } = failure
      report(
        freezes,
        { hostError: text },
        { follows: replay.lastBreak, mend: remedy && (() => remedyEdits(remedy, row)) },
      )
    }),
  }),
})
