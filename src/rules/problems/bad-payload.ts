import { showsPage } from '../../home/offer-files.ts'
import { brief, isDict } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { type Place, placeOf } from '../../log/rows.ts'
import { SANDBOX_MODES } from '../../log/vocabulary.ts'
import { drop, patch, patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { isDisposable } from '../support/legalise.ts'
import { PageViews } from '../support/page-views.ts'

/** The types, beside messages, whose data the v4 host takes apart when it checks how events relate. */
const NEEDS_OBJECT =
  /^(turn|step|command|compaction|request)\/|^(assistant\/attempt|tool\/(call|ptc-dispatch)|llm\/retry|session\/(title|end-seed)|session-log-deepseek|subagent\/catalog)/

export const badPayload = problem({
  code: 'bad-payload',
  title: "An event's data has a missing or a wrong value",
  cause: 'A plugin, an importer or a hand edit wrote a value that the host does not accept.',
  cost: 'The host refuses the session, now or at the next upgrade.',
  remedy:
    '`repair` corrects or removes the value. It drops an event that holds no conversation if nothing honest can stand in, ' +
    'and never guesses a permission, a tool filter or a route.',
  hostErrors: [
    /lacks required (member|field)|requires data and header|must be (an object|a JSON object|an array|a string|a non-empty string|a boolean|positive|one of|non-empty|a (non-negative )?safe integer)/,
    /lacks provider\/model|invalid (reasoningEffort|reason|adapterDefaults|startsSeries)|must omit empty|retired header\.system|deferLoading/,
    /Session projection read failed|unreachable sandbox mode|malformed pre-react-loop|reason "fallback"|requires (an object|an array|a nonempty string)|empty optional header fields/,
  ],
  phase: 'shape',
  shape: { claims: () => true },
  watch({ replay, format, strict, home, portable }, report) {
    if (format <= 2) return undefined
    const views = new PageViews()
    let sandbox: { place: Place; mode: unknown } | undefined
    return {
      event({ type, data }, { row }) {
        if (!replay.isKnown || isDict(data) || !NEEDS_OBJECT.test(type)) return
        report({
          rule: 'no-object',
          message: `The data of ${type} is not an object`,
          hostError: `${type} requires an object`,
          since: strict,
          mend: () => [isDisposable(type) ? drop(row) : patch(row, ['data'], {})],
        })
      },
      on: {
        ...views.on,
        'sandbox/mode'(event, row) {
          sandbox = { place: placeOf(row), mode: dataOf(event).mode }
        },
      },
      end() {
        const { bad } = views
        // Other clients go on with such a session, so it is an error only where the app is in use.
        const effect = bad.length > 0 && !portable && showsPage(home.dir) ? 'unusable' : 'warning'
        for (const { place, type, member, edit } of bad) {
          report({
            rule: type === 'model/selection' ? 'selection' : 'page',
            effect,
            since: 4,
            message: `The web and desktop apps cannot show the session, since ${member} of ${type} is not what they expect`,
            ...(member !== 'reasoningEffort' && { hostError: 'Session projection read failed' }),
            place,
            phase: 'streams',
            mend: () => [edit],
          })
        }
        // The host reads only the last, and takes none at all for its default.
        if (sandbox?.mode === undefined || SANDBOX_MODES.includes(sandbox.mode)) return
        const { place, mode } = sandbox
        report({
          rule: 'sandbox',
          // The host takes null for its default, which may be wider than what was meant.
          effect: mode === null ? 'warning' : 'unusable',
          message: `The sandbox mode is ${brief(mode)}, which the host does not have`,
          hostError: `unreachable sandbox mode: ${brief(mode)}`,
          place,
          note: `The sandbox mode goes from ${brief(mode)} to read-only, the narrowest. \`set-preset\` chooses another.`,
          mend: () => [patchData(place.row, { mode: 'read-only' })],
        })
      },
    }
  },
})
