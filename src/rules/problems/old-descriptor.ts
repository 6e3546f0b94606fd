import { brief } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'

export const oldDescriptor = problem({
  code: 'old-descriptor',
  title: 'A subagent descriptor of an old version',
  cause: 'Releases up to 0.1.1 wrote version 2 into every subagent log. Later hosts accept only version 3.',
  cost: 'After an upgrade the child does not open.',
  remedy:
    '`repair --host v4` sets version 3. The old host then no longer recognises the child, so do this when you upgrade.',
  hostErrors: [/unsupported descriptor version|subagent\/descriptor \d+ version must be one of/],
  phase: 'types',
  shape: {
    claims: (_issue, event) => event.type === 'subagent/descriptor' && dataOf(event).version !== 3 && 'watched',
  },
  watch: ({ format }, report) => ({
    on: {
      'subagent/descriptor'(event, { row, seq }) {
        const { version, mode = 'continuable' } = dataOf(event)
        if (version === 3 || (format === 4 && Number(version) > 3)) return
        report({
          rule: 'version',
          message: `The subagent descriptor has version ${brief(version)}`,
          hostError:
            format <= 2
              ? `subagent/descriptor ${seq} uses unsupported descriptor version ${brief(version)}`
              : 'subagent descriptor is corrupt',
          effect: format <= 2 ? 'refused' : 'unusable',
          since: format === 0 ? 2 : 3,
          mend: () => [patchData(row, { version: 3, mode })],
        })
      },
    },
  }),
})
