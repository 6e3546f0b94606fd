import { isDict } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { routeOf } from '../../log/replay/facts.ts'
import { drop, patch } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { isDisposable } from '../support/legalise.ts'

export const badPayload = problem({
  code: 'bad-payload',
  title: "An event's data has a missing or a wrong value",
  cause: 'A plugin, an importer or a hand edit wrote a value that the host does not accept.',
  cost: 'The host refuses the session, now or at the next upgrade.',
  remedy:
    '`repair` corrects or removes the value. It drops an event that holds no conversation if nothing honest can stand in, ' +
    'and never guesses a permission, a tool filter or a route.',
  hostErrors: [
    /lacks required (member|field)|must be (a JSON object|an array|a string|a non-empty string|a boolean|positive|one of|non-empty|a (non-negative )?safe integer)/,
    /lacks provider\/model|invalid (reasoningEffort|reason|adapterDefaults|startsSeries)|must omit empty|retired header\.system|deferLoading/,
    /malformed pre-react-loop|reason "fallback"|requires (an object|an array|a nonempty string)|empty optional header fields/,
  ],
  phase: 'shape',
  shape: { claims: () => true },
  watch: ({ replay, format, strict }, report) =>
    format <= 2
      ? undefined
      : {
          event({ type, data }, { row }) {
            if (!replay.isKnown || isDict(data)) return
            const mend = () => [isDisposable(type) ? drop(row) : patch(row, ['data'], {})]
            if (!type.endsWith('/message'))
              report({
                rule: 'no-object',
                message: `The data of ${type} is not an object`,
                hostError: `${type} requires an object`,
                since: strict,
                mend,
              })
          },
          on: {
            'model/selection'(event, { row }) {
              if (routeOf(event.data) && dataOf(event).reasoningEffort !== '') return
              report({
                rule: 'selection',
                effect: 'unusable',
                message: 'model/selection names no usable route',
                mend: () => [drop(row)],
              })
            },
          },
        },
})
