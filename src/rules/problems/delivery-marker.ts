import { isCount } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { markerFormat } from '../../log/references.ts'
import { type Place, placeOf } from '../../log/rows.ts'
import { DELIVERY_MARKER } from '../../log/vocabulary.ts'
import { drop } from '../../plan/edits.ts'
import { problem } from '../problem.ts'

export const deliveryMarker = problem({
  code: 'delivery-marker',
  title: 'An upload marker belongs to another session or format',
  cause: "A session's log was copied under a new id, or edited, with its `delivery-accepted` markers left in.",
  cost: 'A host that migrates the log, and every v4 host, refuses it.',
  remedy: '`repair` drops the marker. Giving it the new id would claim an upload that never happened.',
  hostErrors: [/delivery marker|delivery throughSeq|delivery requires/],
  phase: 'references',
  watch({ replay: { header, facts }, format, strict }, report) {
    const foreign: Place[] = []
    const raise = (rule: string, hostError: string, place: Place): void =>
      report({
        rule,
        message: 'An upload marker does not describe this log',
        hostError,
        since: strict,
        place,
        mend: () => [drop(place.row)],
      })
    return {
      on: {
        [DELIVERY_MARKER](event, row) {
          const { sessionId, throughSeq } = dataOf(event)
          const claimed = markerFormat(event)
          if (claimed === format + 1 && format >= 2)
            raise('format', `format v${format} delivery marker claims target format v${claimed}`, placeOf(row))
          if (claimed !== format) return
          if (!isCount(throughSeq) || throughSeq >= row.seq)
            raise('through', 'delivery throughSeq must precede its marker', placeOf(row))
          else if (sessionId !== header.id) foreign.push(placeOf(row))
        },
      },
      end() {
        for (const place of foreign) {
          if (header.parentId === undefined || place.seq >= facts.cut)
            raise('session', 'current-generation delivery marker names the wrong Session', place)
        }
      },
    }
  },
})
