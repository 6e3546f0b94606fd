import { showsPage } from '../../home/offer-files.ts'
import { brief, isDict } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { type Place, placeOf } from '../../log/rows.ts'
import { SANDBOX_MODES } from '../../log/vocabulary.ts'
import { drop, patch, patchData } from '../../plan/edits.ts'
import { phrase } from '../../text/phrase.ts'
import { COSTS, problem } from '../problem.ts'
import { plainly, refusedWhenStrict, rule, UNUSABLE, WARNING } from '../rule.ts'
import { isDisposable } from '../support/legalise.ts'
import { PageViews } from '../support/page-views.ts'
import { watchSystemSections } from '../support/system-sections.ts'
import { watchTurnEndings } from '../support/turn-endings.ts'

/** The types, beside messages, whose data the v4 host takes apart when it checks how events relate. */
const NEEDS_OBJECT =
  /^(turn|step|command|compaction|request)\/|^(assistant\/attempt|tool\/(call|ptc-dispatch)|llm\/retry|session\/(title|end-seed)|session-log-deepseek|subagent\/catalog)/

const noObject = rule<{ type: string }>({
  id: 'bad-payload/no-object',
  effect: refusedWhenStrict,
  hostError: ({ type }) => `${type} requires an object`,
  message: ({ type }) => ({ en: `The data of ${type} is not an object`, zh: `${type} 的数据不是对象` }),
})

const badPage = rule<{ type: string; member: string; appInUse: boolean }>({
  id: 'bad-payload/page',
  variant: ({ type }) => (type === 'model/selection' ? 'selection' : 'page'),
  // Other clients go on with such a session, so it is an error only where the app is in use.
  effect: ({ appInUse }) => ({ is: appInUse ? 'unusable' : 'warning', since: 4 }),
  stage: 'streams',
  hostError: ({ member }) => (member === 'reasoningEffort' ? undefined : 'Session projection read failed'),
  message: ({ type, member }) => ({
    en: `The web and desktop apps cannot show the session, since ${member} of ${type} is not what they expect`,
    zh: `${type} 的 ${member} 不符合要求，网页版和桌面版无法显示该会话`,
    plain: {
      en: 'The web and desktop apps cannot show the session, since it holds a value that they do not expect',
      zh: '会话中有一个值不符合要求，网页版和桌面版无法显示该会话',
    },
  }),
})

const unknownSandbox = rule<{ mode: string; isNull: boolean }>({
  id: 'bad-payload/sandbox',
  // The host takes null for its default, which may be wider than what was meant.
  effect: ({ isNull }) => (isNull ? WARNING : UNUSABLE),
  hostError: ({ mode }) => `unreachable sandbox mode: ${mode}`,
  message: ({ mode }) =>
    plainly({
      en: `The sandbox mode is ${mode}, which the host does not have`,
      zh: `沙箱模式为 ${mode}，宿主没有这种模式`,
    }),
})

const sandboxNarrowed = phrase<{ mode: string }>('bad-payload/sandbox-narrowed', ({ mode }) => ({
  en: `The sandbox mode goes from ${mode} to read-only, the narrowest. \`set-preset\` chooses another.`,
  zh: `沙箱模式从 ${mode} 改为权限最小的 read-only。可用 \`set-preset\` 另选。`,
}))

export const badPayload = problem({
  code: 'bad-payload',
  title: { en: "An event's data has a missing or a wrong value", zh: '某条记录的数据缺失或有误' },
  cause: {
    en: 'A plugin, an importer or a hand edit wrote a value that the host does not accept.',
    zh: '插件、导入工具或手动编辑写入了宿主不接受的值。',
  },
  cost: COSTS.refusedNowOrLater,
  remedy: {
    en:
      '`repair` corrects or removes the value. It drops an event that holds no conversation if nothing honest can stand in, ' +
      'and never guesses a permission, a tool filter or a route.',
    zh: '`repair` 会更正或删除该值。如果找不到如实的替代值，且该事件不含对话内容，就删除该事件；权限、工具过滤规则和模型路由绝不靠猜测填写。',
  },
  hostErrors: [
    /lacks required (member|field)|requires data and header|must be (an object|a JSON object|an array|a string|a non-empty string|a boolean|positive|one of|non-empty|a (non-negative )?safe integer)/,
    /lacks provider\/model|invalid (reasoningEffort|reason|adapterDefaults|startsSeries)|must omit empty|retired header\.system|deferLoading/,
    /Session projection read failed|unreachable sandbox mode|malformed pre-react-loop|reason "fallback"|requires (an object|an array|a nonempty string)|empty optional header fields/,
  ],
  stage: 'shape',
  shape: { claims: () => true },
  watch(check, report) {
    const { replay, format, home, portable } = check
    if (format <= 2) return undefined
    const views = new PageViews()
    let sandbox: { place: Place; mode: unknown } | undefined
    return {
      event({ type, data }, { row }) {
        if (!replay.isKnown || isDict(data) || !NEEDS_OBJECT.test(type)) return
        report(noObject, { type }, { mend: () => [isDisposable(type) ? drop(row) : patch(row, ['data'], {})] })
      },
      on: {
        ...views.on,
        'turn/end': watchTurnEndings(check, report),
        'system/message': watchSystemSections(check, report),
        'sandbox/mode'(event, row) {
          sandbox = { place: placeOf(row), mode: dataOf(event).mode }
        },
      },
      end() {
        const { bad } = views
        const appInUse = bad.length > 0 && !portable && showsPage(home.dir)
        for (const { place, type, member, edit } of bad)
          report(badPage, { type, member, appInUse }, { place, mend: () => [edit] })
        // The host reads only the last, and takes none at all for its default.
        if (sandbox?.mode === undefined || SANDBOX_MODES.includes(sandbox.mode)) return
        const { place } = sandbox
        const mode = brief(sandbox.mode)
        report(
          unknownSandbox,
          { mode, isNull: sandbox.mode === null },
          {
            place,
            unknown: typeof sandbox.mode === 'string' ? `sandbox/mode: ${mode}` : undefined,
            note: sandboxNarrowed({ mode }),
            mend: () => [patchData(place.row, { mode: 'read-only' })],
          },
        )
      },
    }
  },
})
