import { brief, isCount } from '../../json.ts'
import { dataOf, isReplacement, type LogEvent } from '../../log/events.ts'
import type { Level, Slip } from '../../log/replay/turns.ts'
import type { Text } from '../../text/text.ts'
import type { Check } from '../problem.ts'
import { rule } from '../rule.ts'

/** What is said of a slip. `type` is that of the event at which it showed. */
export type SlipFacts =
  | { kind: 'missing'; type: string; boundary: string; turn: number | undefined }
  | { kind: 'stray' | 'mislabelled'; type: string }
  | { kind: 'misnumbered'; level: Level; from: number; to: number }
  | { kind: 'early'; type: string; level: Level }

export function factsOf(slip: Slip, { type }: LogEvent): SlipFacts {
  switch (slip.kind) {
    case 'missing':
      return { kind: 'missing', type, boundary: slip.type, turn: slip.position.turn }
    case 'stray':
    case 'mislabelled':
      return { kind: slip.kind, type }
    case 'misnumbered':
      return { kind: 'misnumbered', level: slip.level, from: slip.from, to: slip.to }
    case 'early':
    case 'postponed':
      return { kind: 'early', type, level: slip.closer.event.type === 'turn/end' ? 'turn' : 'step' }
  }
}

function describe(slip: SlipFacts): Text {
  switch (slip.kind) {
    case 'missing':
      return {
        en: `${slip.boundary} of turn ${slip.turn} is missing before ${slip.type}`,
        zh: `${slip.type} 之前缺少第 ${slip.turn} 轮的 ${slip.boundary}`,
      }
    case 'stray':
      return { en: `${slip.type} opens or closes nothing`, zh: `${slip.type} 没有开启或结束任何轮或步骤` }
    case 'mislabelled':
      return {
        en: `${slip.type} does not name the turn and step that it is in`,
        zh: `${slip.type} 没有正确标明它所在的轮和步骤`,
      }
    case 'misnumbered': {
      const { level, from, to } = slip
      return {
        en: `${level} ${from} should be ${level} ${to}`,
        zh: level === 'turn' ? `第 ${from} 轮应为第 ${to} 轮` : `步骤 ${from} 应为步骤 ${to}`,
      }
    }
    case 'early':
      return {
        en: `${slip.type} comes after its ${slip.level} has ended`,
        zh: `${slip.type} 出现在所属的${slip.level === 'turn' ? '轮' : '步骤'}结束之后`,
      }
  }
}

export const slipped = rule<{ slip: SlipFacts; isClosedByHost: boolean; isUnreadableToV0: boolean; hostError: string }>(
  {
    id: 'slips/slip',
    variant: ({ slip }) => slip.kind,
    effect: ({ isClosedByHost, isUnreadableToV0 }, { host, strict }) => ({
      is: isClosedByHost && host.format === 4 ? 'warning' : 'refused',
      since: isUnreadableToV0 ? 0 : strict,
    }),
    stage: 'turns',
    hostError: ({ hostError }) => hostError,
    message: ({ slip }) => describe(slip),
  },
)

export const unnumberedOpenTurn = rule({
  id: 'slips/open-turn',
  effect: { is: 'refused', until: 0 },
  stage: 'turns',
  message: () => ({ en: 'The last turn has no usable number', zh: '最后一轮没有可用的编号' }),
})

export function hostErrorFor(event: LogEvent, { host, replay }: Check): string {
  const { type } = event
  const { turn } = dataOf(event)
  const v4 = host.format === 4
  const uncounted = ['turn', 'step'].find((level) => level in dataOf(event) && !isCount(dataOf(event)[level]))
  if (uncounted && !replay.isChunk)
    return `${type}${replay.format <= 2 ? ` ${replay.nextSeq - 1}` : ''} ${uncounted} must be a non-negative safe integer`
  if (type === 'turn/start')
    return v4
      ? 'turn/start does not open the expected turn'
      : `turn/start ${brief(turn)} does not open expected turn ${replay.turns.turn.number - Number(replay.turns.slips[0]?.kind === 'missing')}`
  if (type === 'turn/end')
    return v4
      ? 'turn/end does not match the open turn with no open step'
      : `turn/end ${brief(turn)} has no matching open turn`
  if (type === 'step/start') return 'step/start does not match the open turn and next step'
  if (type === 'llm/retry') return 'llm/retry does not match the current turn and step'
  if (replay.isChunk) return 'assistant/attempt does not match an open turn and step'
  const inTurnOnly = /^request\/|dispatch/.test(type) || (type === 'tool/result' && isReplacement(event))
  return inTurnOnly ? `${type} is outside an open turn` : `${type} does not match an open turn and step`
}
