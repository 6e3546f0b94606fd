import { emptySystemHead, OUR_NAME } from '../../log/drafts.ts'
import { isSurfaceType } from '../../log/events.ts'
import { placeOf } from '../../log/rows.ts'
import { type Edit, insert } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { StepFirst } from '../support/step-first.ts'

export const systemHead = problem({
  code: 'system-head',
  title: 'The conversation does not begin with a system message',
  cause: 'An imported log got its first system message in a later turn, or has none.',
  cost: 'A v4 host refuses the session, now or after its next prompt.',
  remedy: '`repair` puts an empty system message first, as migration does. Compaction spans stay valid.',
  hostErrors: [/requires a protected first surface head/],
  phase: 'order',
  watch(check, report) {
    const { replay, format, strict } = check
    if (format < 3) return undefined
    const hostError = 'system/message requires a protected first surface head'
    const stepFirst = new StepFirst(check)
    /** What gives the log a head, once its first surface event has turned out not to be one. */
    let edits: Edit[] | undefined
    let fault: Omit<Fault, 'rule'> | undefined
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
          if (replay.lastBreak)
            fault = { message: 'The first system message was lost', hostError, echo: true, quiet: true }
        }
        if (event.type === 'system/message')
          fault ??= { message: 'This system message is not the first message', hostError, place: placeOf(row) }
      },
      on: stepFirst.on,
      end() {
        stepFirst.end()
        const mend = (): Edit[] => edits ?? []
        if (fault) report({ rule: 'late', ...fault, since: strict, mend })
        else if (edits) {
          const message =
            'The log has messages and no system message. The next prompt would add one, and make the log unreadable'
          report({ rule: 'none', effect: 'unusable', message, hostError, since: strict, mend })
        }
      },
    }
  },
})
