import { brief } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { rule } from '../rule.ts'

const oldVersion = rule<{ version: string; seq: number }>({
  id: 'old-descriptor/version',
  effect: (_, { format }) => ({ is: format <= 2 ? 'refused' : 'unusable', since: format === 0 ? 2 : 3 }),
  hostError: ({ version, seq }, { format }) =>
    format <= 2
      ? `subagent/descriptor ${seq} uses unsupported descriptor version ${version}`
      : 'subagent descriptor is corrupt',
  message: ({ version }) => ({
    en: `The subagent descriptor has version ${version}`,
    zh: `子智能体描述符的版本是 ${version}`,
  }),
})

export const oldDescriptor = problem({
  code: 'old-descriptor',
  title: { en: 'A subagent descriptor of an old version', zh: '子智能体的描述符版本过旧' },
  cause: {
    en: 'Releases up to 0.1.1 wrote version 2 into every subagent log. Later hosts accept only version 3.',
    zh: '0.1.1 及更早的版本会在每个子智能体日志中写入版本 2，而之后的宿主只接受版本 3。',
  },
  cost: { en: 'After an upgrade the child does not open.', zh: '升级后该子智能体无法打开。' },
  remedy: {
    en: '`repair --host v4` sets version 3. The old host then no longer recognises the child, so do this when you upgrade.',
    zh: '`repair --host v4` 会将其改为版本 3。此后旧版宿主将不再识别该子智能体，所以请在升级时再执行。',
  },
  hostErrors: [/unsupported descriptor version|subagent\/descriptor \d+ version must be one of/],
  stage: 'types',
  shape: {
    claims: (_issue, event) => event.type === 'subagent/descriptor' && dataOf(event).version !== 3 && 'watched',
  },
  watch: ({ format }, report) => ({
    on: {
      'subagent/descriptor'(event, { row, seq }) {
        const { version, mode = 'continuable' } = dataOf(event)
        if (version === 3 || (format === 4 && Number(version) > 3)) return
        report(oldVersion, { version: brief(version), seq }, { mend: () => [patchData(row, { version: 3, mode })] })
      },
    },
  }),
})
