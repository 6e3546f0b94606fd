import { isCount } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { markerFormat } from '../../log/references.ts'
import { type Place, placeOf } from '../../log/rows.ts'
import { DELIVERY_MARKER } from '../../log/vocabulary.ts'
import { drop } from '../../plan/edits.ts'
import { COSTS, problem } from '../problem.ts'
import { type Rule, refusedWhenStrict, rule, type Scope } from '../rule.ts'

function markerRule(id: string, hostError: (scope: Scope) => string): Rule {
  return rule({
    id,
    effect: refusedWhenStrict,
    hostError: (_, scope) => hostError(scope),
    message: () => ({ en: 'An upload marker does not describe this log', zh: '有一个上传标记与这份日志不符' }),
  })
}

const nextFormat = markerRule(
  'delivery-marker/format',
  ({ format }) => `format v${format} delivery marker claims target format v${format + 1}`,
)
const notEarlier = markerRule('delivery-marker/through', () => 'delivery throughSeq must precede its marker')
const otherSession = markerRule(
  'delivery-marker/session',
  () => 'current-generation delivery marker names the wrong Session',
)

const noFormat = rule({
  id: 'delivery-marker/no-format',
  effect: refusedWhenStrict,
  hostError: 'delivery sessionFormatVersion must be a non-negative safe integer',
  message: () => ({ en: 'An upload marker names no valid format', zh: '有一个上传标记没有写明有效的格式版本' }),
})

export const deliveryMarker = problem({
  code: 'delivery-marker',
  title: { en: 'An upload marker belongs to another session or format', zh: '日志中的上传标记属于另一个会话或格式' },
  cause: {
    en: "A session's log was copied under a new id, or edited, with its `delivery-accepted` markers left in.",
    zh: '会话日志被复制到新的 ID 下或被编辑过，其中的 `delivery-accepted` 标记却还留着。',
  },
  cost: COSTS.refusedWhenStrict,
  remedy: {
    en: '`repair` drops the marker. Giving it the new id would claim an upload that never happened.',
    zh: '`repair` 会删除该标记。如果给它换上新 ID，就等于声称发生过一次并不存在的上传。',
  },
  hostErrors: [/delivery marker|delivery throughSeq|delivery requires|delivery sessionFormatVersion/],
  stage: 'references',
  watch({ replay: { header, facts }, format }, report) {
    const foreign: Place[] = []
    const raise = (broken: Rule, place: Place): void =>
      report(broken, undefined, { place, mend: () => [drop(place.row)] })
    return {
      on: {
        [DELIVERY_MARKER](event, row) {
          const { sessionId, throughSeq, sessionFormatVersion } = dataOf(event)
          // In older formats the schemas of the migration refuse it.
          if (format >= 3 && sessionFormatVersion !== undefined && !isCount(sessionFormatVersion))
            raise(noFormat, placeOf(row))
          const claimed = markerFormat(event)
          if (claimed === format + 1 && format >= 2) raise(nextFormat, placeOf(row))
          if (claimed !== format) return
          if (!isCount(throughSeq) || throughSeq >= row.seq) raise(notEarlier, placeOf(row))
          else if (sessionId !== header.id) foreign.push(placeOf(row))
        },
      },
      end() {
        for (const place of foreign) {
          if (header.parentId === undefined || place.seq >= facts.cut) raise(otherSession, place)
        }
      },
    }
  },
})
