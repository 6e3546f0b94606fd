import { hostHas } from '../../home/host.ts'
import { type Dict, dict, isCount, list } from '../../json.ts'
import { type LogEvent, messageOf, sourceOf } from '../../log/events.ts'
import { patch } from '../../plan/edits.ts'
import { phrase } from '../../text/phrase.ts'
import type { Check, Handler } from '../problem.ts'
import { plainly, REFUSED, type Report, rule } from '../rule.ts'

const SECTION_MEMBERS = ['sections', 'reset', 'complete']

const badIndex = rule({
  id: 'bad-payload/system-section',
  effect: REFUSED,
  stage: 'references',
  message: () =>
    plainly({
      en: 'A section of the system prompt points at text that is not there',
      zh: '系统提示词中有一个分节指向了不存在的文字',
    }),
})

const rebuilt = phrase('bad-payload/system-sections-rebuilt', () => ({
  en: 'A system message keeps its text and loses its list of sections. The host builds that again at the next prompt.',
  zh: '一条系统消息保留了文字，但去掉了分节列表。宿主会在下一次提问时重新生成。',
}))

/** The sections that a system message lists, if it lists any. */
export function sectionsOf(event: LogEvent): Readonly<Dict>[] | undefined {
  const { sections } = sourceOf(event)
  return event.type === 'system/message' && Array.isArray(sections) ? sections.map(dict) : undefined
}

export function watchSystemSections({ host }: Check, report: Report): Handler {
  return (event, { row }) => {
    const sections = sectionsOf(event)
    if (!sections || !hostHas(host, 'reads-system-sections')) return
    const blocks = list(messageOf(event).content)
    const indexes = sections.flatMap(({ state, contentIndex, noticeIndex }) => [
      ...(state === 'active' ? [contentIndex] : []),
      ...list(noticeIndex),
    ])
    if (indexes.every((index) => isCount(index) && dict(blocks[index]).type === 'text')) return
    report(badIndex, undefined, {
      note: rebuilt(),
      mend: () => SECTION_MEMBERS.map((member) => patch(row, ['data', 'message', 'source', member], undefined)),
    })
  }
}
