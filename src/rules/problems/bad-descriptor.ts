import { brief } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { descriptorPayload } from '../../log/shape/migration.ts'
import { drop, patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { plainly, rule, UNUSABLE, WARNING } from '../rule.ts'

/** `reason` is in the schema library's words. */
const malformed = rule<{ extra: string[]; member: string; reason: string }>({
  id: 'bad-descriptor/payload',
  effect: UNUSABLE,
  hostError: ({ extra: [first] }) =>
    first ? `persisted subagent descriptor payload has unknown field "${first}"` : 'subagent descriptor is corrupt',
  message: ({ extra, member, reason }) => ({
    en: `The descriptor is malformed: ${extra.join(', ') || `${member} ${reason}`}`,
    zh: extra.length > 0 ? `描述符含有未知字段：${extra.join('、')}` : `描述符格式有误：${member} ${reason}`,
  }),
})

const missing = rule<{ id: string | undefined }>({
  id: 'bad-descriptor/missing',
  effect: WARNING,
  hostError: ({ id }) =>
    `subagent "${id}" has no supported continuation state and cannot be resumed; choose a different target`,
  message: () =>
    plainly({
      en: 'The child has no descriptor of its own, so it cannot be resumed',
      zh: '该子智能体没有自己的描述符，因此无法恢复',
    }),
})

const second = rule({
  id: 'bad-descriptor/second',
  effect: WARNING,
  stage: 'references',
  message: () =>
    plainly({
      en: 'The child has a second descriptor. The host resumes it by the first, and shows it by the last',
      zh: '该子智能体有多个描述符。恢复时读取第一个，页面显示的却是最后一个',
    }),
})

export const badDescriptor = problem({
  code: 'bad-descriptor',
  title: { en: 'A child has no usable descriptor', zh: '子智能体缺少可用的配置记录（描述符）' },
  cause: {
    en: 'The `subagent/descriptor` event was lost, edited or written twice.',
    zh: '`subagent/descriptor` 事件丢失、被改动，或被写入了两次。',
  },
  cost: {
    en: 'The log opens, but the child cannot be resumed and its view may fail.',
    zh: '日志能打开，但该子智能体无法恢复，其页面也可能无法显示。',
  },
  remedy: {
    en:
      '`repair` removes unknown members and a second descriptor. It does not invent a lost one, since that held the limits on ' +
      "the child's tools and model: `export` the conversation, and start a new member with `add-member`.",
    zh: '`repair` 会删除未知字段和多余的描述符。丢失的描述符不会凭空补造，因为其中记录着对该子智能体的工具和模型的限制：请用 `export` 导出对话，再用 `add-member` 新建成员。',
  },
  hostErrors: [
    /subagent descriptor is (corrupt|unavailable)|persisted subagent descriptor|has no supported continuation state/,
  ],
  stage: 'shape',
  watch: ({ replay: { facts, header }, format, layout }, report) => ({
    on: {
      'subagent/descriptor'(event, { row }) {
        if (format <= 2 || dataOf(event).version !== 3) return
        for (const issue of descriptorPayload().safeParse(event.data).error?.issues ?? []) {
          const extra = issue.code === 'unrecognized_keys' && issue.path.length === 0 ? issue.keys : []
          // Builds after 0.2.0 may add a name.
          if (format === 4 && extra.join() === 'name') continue
          report(
            malformed,
            { extra, member: issue.path.join('.'), reason: issue.message },
            {
              unknown: extra.length > 0 ? brief(extra[0]) : undefined,
              mend:
                extra.length > 0
                  ? () => [patchData(row, Object.fromEntries(extra.map((key) => [key, undefined])))]
                  : undefined,
            },
          )
        }
      },
    },
    end() {
      const [first, ...extra] = facts.descriptors
      if (!header.isChild || layout.events === 0) return
      if (!first) report(missing, { id: header.id })
      for (const { place } of extra) report(second, undefined, { place, mend: () => [drop(place.row)] })
    },
  }),
})
