import { isReplacement } from '../../log/events.ts'
import { expand } from '../../log/references.ts'
import { patch } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { demoting } from '../support/replacements.ts'

export const chunkCitation = problem({
  code: 'chunk-citation',
  title: 'A message cites more or fewer chunks than it was built from',
  cause: 'A retry or a plugin left a v0 assistant message citing chunks of another attempt, or none.',
  cost: 'A newer host refuses to migrate the session.',
  remedy:
    '`repair` cites exactly the attempt. If those chunks do not rebuild the message it cites none, and they stay as an attempt of their own.',
  hostErrors: [/complete v1 chunk attempt|not one complete ordered attempt/],
  phase: 'references',
  watch: (check, report) =>
    check.format > 1
      ? undefined
      : {
          on: {
            'assistant/message'(event, place) {
              const { row, seq } = place
              const { replay } = check
              const { citation, offered } = replay.attempts
              if (citation === 'exact' || citation === 'none') return
              report({
                rule: citation,
                message: 'The assistant message does not cite exactly the chunks of its attempt',
                hostError: `assistant/message ${seq} ${citation === 'absent' ? 'does not cite its complete v1 chunk attempt' : 'chunk references are not one complete ordered attempt'}`,
                since: 2,
                echo: replay.breakInTurn,
                ...(isReplacement(event) && {
                  note: `The edit at seq ${seq} is now a reply of its own, since newer hosts let no assistant message replace another. What it replaced stays hidden.`,
                }),
                mend: () => [
                  ...(isReplacement(event) ? demoting(place, check) : []),
                  patch(
                    row,
                    ['sourceEventSeqs'],
                    offered && !offered.stream.disagreement(event) ? expand(offered.seqs) : [],
                  ),
                ],
              })
            },
          },
        },
})
