import { dataOf } from '../../log/events.ts'
import { descriptorPayload } from '../../log/shape/migration.ts'
import { drop, patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'

export const badDescriptor = problem({
  code: 'bad-descriptor',
  title: 'A child has no usable descriptor',
  cause: 'The `subagent/descriptor` event was lost, edited or written twice.',
  cost: 'The log opens, but the child cannot be resumed and its view may fail.',
  remedy:
    '`repair` removes unknown members and a second descriptor. It does not invent a lost one, since that held the limits on ' +
    "the child's tools and model: `export` the conversation, and start a new member with `add-member`.",
  hostErrors: [
    /subagent descriptor is (corrupt|unavailable)|persisted subagent descriptor|has no supported continuation state/,
  ],
  phase: 'shape',
  watch: ({ replay: { facts, header }, format, layout }, report) => ({
    on: {
      'subagent/descriptor'(event, { row }) {
        if (format <= 2 || dataOf(event).version !== 3) return
        for (const issue of descriptorPayload().safeParse(event.data).error?.issues ?? []) {
          const extra = issue.code === 'unrecognized_keys' && issue.path.length === 0 ? issue.keys : []
          // Builds after 0.2.0 may add a name.
          if (format === 4 && extra.join() === 'name') continue
          report({
            rule: 'payload',
            effect: 'unusable',
            message: `The descriptor is malformed: ${extra.join(', ') || `${issue.path.join('.')} ${issue.message}`}`,
            hostError: extra[0]
              ? `persisted subagent descriptor payload has unknown field "${extra[0]}"`
              : 'subagent descriptor is corrupt',
            mend:
              extra.length > 0
                ? () => [patchData(row, Object.fromEntries(extra.map((key) => [key, undefined])))]
                : undefined,
          })
        }
      },
    },
    end() {
      const [first, ...extra] = facts.descriptors
      if (!header.isChild || layout.events === 0) return
      if (!first) {
        const hostError = `subagent "${header.id}" has no supported continuation state and cannot be resumed; choose a different target`
        report({
          rule: 'missing',
          effect: 'warning',
          message: 'The child has no descriptor of its own, so it cannot be resumed',
          hostError,
        })
      }
      for (const { place } of extra) {
        const message = 'The child has a second descriptor. Resume reads the first, the view the last'
        report({
          rule: 'second',
          effect: 'warning',
          message,
          place,
          phase: 'references',
          mend: () => [drop(place.row)],
        })
      }
    },
  }),
})
