import { emptySystemHead, OUR_NAME } from '../../log/drafts.ts'
import { isSurfaceType } from '../../log/events.ts'
import { placeOf } from '../../log/rows.ts'
import { type Edit, insert } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { type Circumstances, plainly, refusedWhenStrict, rule } from '../rule.ts'
import { StepFirst } from '../support/step-first.ts'

const HOST_ERROR = 'system/message requires a protected first surface head'

const late = rule({
  id: 'system-head/late',
  effect: refusedWhenStrict,
  hostError: HOST_ERROR,
  message: () => ({ en: 'This system message is not the first message', zh: '这条系统消息不是第一条消息' }),
})

const none = rule({
  id: 'system-head/none',
  effect: (_, { strict }) => ({ is: 'unusable', since: strict }),
  hostError: HOST_ERROR,
  message: () =>
    plainly({
      en: 'The log has messages and no system message. The next prompt would add one, and make the log unreadable',
      zh: '日志中有消息，却没有系统消息。下一次提问会添加一条，使日志无法读取',
    }),
})

export const systemHead = problem({
  code: 'system-head',
  title: { en: 'The conversation does not begin with a system message', zh: '对话没有以系统消息开头' },
  cause: {
    en: 'An imported log got its first system message in a later turn, or has none.',
    zh: '导入的日志到后面某一轮才有第一条系统消息，或者根本没有。',
  },
  cost: {
    en: 'A v4 host refuses the session, now or after its next prompt.',
    zh: 'v4 宿主会拒绝该会话：或是现在，或是在下一次提问之后。',
  },
  remedy: {
    en: '`repair` puts an empty system message first, as migration does. Compaction spans stay valid.',
    zh: '`repair` 会像迁移时那样，在最前面放一条空的系统消息。上下文压缩的范围仍然有效。',
  },
  hostErrors: [/requires a protected first surface head/],
  stage: 'order',
  watch(check, report) {
    const { replay, format } = check
    if (format < 3) return undefined
    const stepFirst = new StepFirst(check)
    /** What gives the log a head, once its first surface event has turned out not to be one. */
    let edits: Edit[] | undefined
    let lateness: Circumstances | undefined
    /** A head in the first step, for a log whose first message comes when no step is open. */
    let inFirstStep: Edit | undefined
    const head = (row: number): Edit =>
      insert(row, emptySystemHead(format, replay.turns.position, `${OUR_NAME}-system-head`))
    return {
      event(event, row) {
        if (event.type === 'step/start') inFirstStep ??= head(row.row + 1)
        if (replay.surface.head !== undefined || !isSurfaceType(event.type, format)) return
        if (!edits) {
          edits = []
          if (replay.turns.step.open) edits.push(head(row.row))
          else if (inFirstStep) edits.push(inFirstStep)
          else stepFirst.need(row, (needed) => edits?.push(...needed))
          // The host writes a system message when it resumes, so a head that a hole took has to be put back now.
          if (replay.lastBreak) lateness = { follows: replay.lastBreak, partOf: late }
        }
        if (event.type === 'system/message') lateness ??= { place: placeOf(row) }
      },
      on: stepFirst.on,
      end() {
        stepFirst.end()
        const mend = (): Edit[] => edits ?? []
        if (lateness) report(late, undefined, { ...lateness, mend })
        else if (edits) report(none, undefined, { mend })
      },
    }
  },
})
