import { hostHas } from '../../home/host.ts'
import { dict } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { patchData } from '../../plan/edits.ts'
import type { Check, Handler } from '../problem.ts'
import { plainly, type Report, rule } from '../rule.ts'

const unreadableEnding = rule<{ member: 'kind' | 'code'; found: string; id: string }>({
  id: 'bad-payload/turn-ending',
  effect: (_, { host }) => ({ is: hostHas(host, 'reads-turn-endings') ? 'unusable' : 'warning', since: 4 }),
  stage: 'streams',
  hostError: ({ member, found, id }) =>
    `failed to project session "${id}": Cannot read properties of ${found} (reading '${member}')`,
  message: () =>
    plainly({
      en: 'A turn does not say how it ended. From release 0.2.2 on, the app cannot load such a session',
      zh: '有一轮没有记录它是如何结束的。从 0.2.2 版起，应用无法加载这样的会话',
    }),
})

/** The host itself writes `reason: null` when an approval is cancelled. Every v4 host reads what the mend puts there. */
export function watchTurnEndings({ replay }: Check, report: Report): Handler {
  return (event, { row }) => {
    const { reason } = dataOf(event)
    const isFailure = dict(reason).kind === 'error'
    const read = isFailure ? dict(reason).error : reason
    if (read !== null && read !== undefined) return
    const mended = isFailure
      ? { ...dict(reason), error: { message: 'The log does not say what failed.', code: 'UNKNOWN' } }
      : { kind: 'interrupted' }
    report(
      unreadableEnding,
      { member: isFailure ? 'code' : 'kind', found: String(read), id: String(replay.header.id).slice(0, 200) },
      { mend: () => [patchData(row, { reason: mended })] },
    )
  }
}
