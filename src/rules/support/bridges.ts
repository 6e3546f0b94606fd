import { draft, isFiller, OUR_NAME, ourMessage } from '../../log/drafts.ts'
import { dataOf } from '../../log/events.ts'
import { END, insert } from '../../plan/edits.ts'
import { plural, seqRange } from '../../text/words.ts'
import type { Bridge, Check, Handler } from '../problem.ts'
import { REFUSED, type Report, rule } from '../rule.ts'

/** This rule exists only so that its mend adds the note. The user is told about the hole itself. */
const unnotedHole = rule({
  id: 'bridges/note',
  effect: REFUSED,
  stage: 'notes',
  message: () => ({ en: 'The conversation does not say that events were lost', zh: '对话中没有说明有事件丢失' }),
})

function noteId({ lost }: Bridge): string {
  return `lost-${lost[0]}-${lost[1]}`
}

function noteText({ lost }: Bridge): string {
  const count = plural(lost[1] - lost[0] + 1, 'event')
  return `[${OUR_NAME}] Part of this session's log was damaged: ${count} (seq ${seqRange(lost)}) could not be read. Messages and tool results may be missing there.`
}

/** Puts one visible note in the conversation for each hole that a repair has filled. */
export function watchBridges({ replay, bridges, format }: Check, report: Report): { row: Handler; end(): void } {
  const noted = new Set<unknown>()
  /** For each hole that has a filler to give way to the note: the first row before which the note can stand. */
  const places = new Map<Bridge, number>()
  let waiting: Bridge[] = []
  let next = 0
  let lastSafe = END
  return {
    row(event, { row, seq }) {
      if (event.type === 'user/message') noted.add(String(dataOf(event).id).startsWith(OUR_NAME) && dataOf(event).id)
      while ((bridges[next]?.at[1] ?? seq) < seq) next++
      const bridge = bridges[next]
      if (bridge && seq >= bridge.at[0] && isFiller(event) && !places.has(bridge) && !waiting.includes(bridge))
        waiting.push(bridge)
      // Not before the system prompt, nor between a call and its result, nor inside a compaction.
      const headed = format <= 2 ? replay.turns.steps > 0 : replay.surface.nodes.length > 0
      if (!headed || replay.calls.pending > 0 || event.type.startsWith('compaction/')) return
      lastSafe = row + 1
      for (const hole of waiting) places.set(hole, lastSafe)
      if (waiting.length > 0) waiting = []
    },
    end() {
      for (const bridge of bridges) {
        const message = ourMessage(format, noteId(bridge), noteText(bridge))
        if (noted.has(message.id)) continue
        noted.add(message.id)
        // With no filler to spare, a note at the hole would renumber all that follows, so it goes at the end.
        const row = places.get(bridge) ?? lastSafe
        const note = insert(row, draft('user/message', message, { surfaceOp: 'append' }))
        report(unnotedHole, undefined, { follows: { row }, partOf: unnotedHole, mend: () => [note] })
      }
    },
  }
}
