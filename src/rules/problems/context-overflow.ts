import { brief, dict, isCount } from '../../json.ts'
import { dataOf, isSurfaceType } from '../../log/events.ts'
import { sameRoute } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import { grouped, plural } from '../../text/words.ts'
import { problem } from '../problem.ts'
import { type Failure, failureOf } from '../support/failures.ts'
import { THIS_SESSION, takesPrompts } from '../support/going-on.ts'
import { type TurnStart, Weights } from '../support/weights.ts'

/** The host gives most of these its own code. The rest, and all in older logs, keep the provider's words. */
const TOO_LARGE = [
  /context[ _-](length|window|size)[ _-](limit[ _-])?(exceed|overflow)/i,
  /max(imum)?( \w+)? (context|prompt) (length|window)/i,
  /(prompt|input|request|messages?)( is| are)? too (long|large) for (this |the )?(model|context)|prompt is too long/i,
  /(exceeds?|larger than|longer than) .{0,40}(context (length|window|size|limit)|model(.s)? context|number of tokens allowed)/i,
  /(payload|request entity|request body) too large|request_too_large|request body: length limit exceeded/i,
]
const STATED_LIMIT = /context (?:length|window) (?:is|of) (\d{4,9}) tokens|tokens > (\d{4,9}) maximum/
const USAGE = ['inputTokens', 'cacheReadTokens', 'cacheWriteTokens', 'outputTokens']
/** The host's own estimate. */
const CHARACTERS_PER_TOKEN = 4
/** No tokenizer packs prose this tightly, so a usage figure that implies it did not count the conversation. */
const IMPLAUSIBLE_DENSITY = 32

/** A smaller figure is no model's: `redact` turns every window into 1. */
const MIN_WINDOW = 1024

/** The failures on size since the model last answered. */
interface Refusals {
  count: number
  last: Failure
  /** The first of those turns, and whether it brought a good part of the weight. */
  first: TurnStart | undefined
  firstIsHeavy: boolean
  weight: number
}

function isAboutSize({ code, status, message }: Failure): boolean {
  return code !== 'RATE_LIMIT' && (status === 413 || TOO_LARGE.some((words) => words.test(`${code} ${message}`)))
}

/** Names the heavy message, and the rewind to just before `cut`. */
function advice(lead: string, weights: Weights, cut: TurnStart | undefined, { facts }: Replay): Omit<Fault, 'rule'> {
  const heavy = weights.heaviest(cut?.seq ?? 0) ?? weights.heaviest(0)
  const sentences = [lead]
  if (heavy) {
    const { kind, turn, characters, words } = heavy
    const start = words ? `, starting "${words}"` : ''
    sentences.push(
      `The heavy message is a ${kind}${turn ? ` in turn ${turn}` : ''}: ${plural(characters, 'character')}${start}`,
    )
  }
  // A child cannot be rewound past its own descriptor.
  const possible = cut && cut.seq > (facts.descriptors[0]?.place.seq ?? -1)
  if (possible) sentences.push(`A rewind to turn ${cut.turn - 1} leaves ${plural(cut.before, 'character')}`)
  return {
    message: sentences.join('. '),
    place: heavy ? { seq: heavy.seq } : {},
    ...(heavy?.turn && { turn: heavy.turn }),
    ...(possible && { fix: ['rewind', THIS_SESSION, '--to-turn', String(cut.turn - 1)] }),
  }
}

/** The true limit is unknown, so the cut leaves half at most, and room for the next prompt. */
function cutToFit(
  { starts, total }: Weights,
  tokens: number,
  before = Number.POSITIVE_INFINITY,
): TurnStart | undefined {
  const budget = Math.min(total / 2, tokens * (CHARACTERS_PER_TOKEN - 1))
  return starts.findLast((start) => start.seq <= before && start.before <= budget)
}

export const contextOverflow = problem({
  code: 'context-overflow',
  title: 'The conversation is too large for the model',
  cause:
    'Every request sends the whole visible history. To compact it the host has to send it too, so a very large ' +
    'message, or a model with a smaller window, defeats that as well.',
  cost: 'Every prompt fails. Until a turn has failed this is a warning, since only the provider knows its limit.',
  remedy:
    '`doctor` names the heavy message and the `rewind` that makes the rest fit; `export` the session first to keep ' +
    'the later turns at hand. `set-model` to a model with a larger window loses nothing. `repair` changes nothing.',
  hostErrors: TOO_LARGE,
  watch({ replay, format }, report) {
    const { facts } = replay
    const weights = new Weights(replay)
    let window = Number.POSITIVE_INFINITY
    let reserved = 0
    /** The last reply's usage, and the weight that it stood for. */
    let counted = { usage: undefined as unknown, weight: 0 }
    let addedBeforeTurn = 0
    let refusals: Refusals | undefined

    const refused = ({ count, last, first, firstIsHeavy }: Refusals): Fault => {
      const [, ...stated] = STATED_LIMIT.exec(last.message) ?? []
      const limit = Math.min(window, Number(stated[0] ?? stated[1] ?? window))
      // What came before a heavy turn was answered, so it is known to fit.
      const cut = firstIsHeavy ? first : cutToFit(weights, limit, first?.seq)
      const lead = `The last ${count === 1 ? 'turn' : `${grouped(count)} turns`} failed on size`
      const hostError = brief(last.code ? `${last.code}: ${last.message}` : last.message)
      return { rule: 'refused', effect: 'unusable', hostError, ...advice(lead, weights, cut, replay) }
    }

    const atRisk = (): Fault | undefined => {
      const { total } = weights
      const used = USAGE.map((key) => dict(counted.usage)[key]).reduce<number>(
        (sum, n) => sum + (isCount(n) ? n : 0),
        0,
      )
      const isCounted = used > 0 && used * IMPLAUSIBLE_DENSITY >= counted.weight
      // The host compacts what a provider has taken, so only what came since can be too much for that.
      const grown = total - counted.weight
      const fits = isCounted
        ? grown <= 0 || used + grown / CHARACTERS_PER_TOKEN <= Math.max(window, used * 1.25)
        : // Dense text, such as Chinese or data, can take a token for each character.
          total <= window - (reserved < window / 2 ? reserved : 0)
      if (fits) return undefined
      const lead = `The model is sent ${plural(total, 'character')}, which may not fit its window of ${plural(window, 'token')}`
      return { rule: 'large', effect: 'warning', ...advice(lead, weights, cutToFit(weights, window), replay) }
    }

    return {
      event(event, { seq }) {
        if (!isSurfaceType(event.type, format)) return
        weights.advance(event, seq)
        if (event.type === 'assistant/message' && !replay.surface.replacement) {
          counted = { usage: dataOf(event).usage, weight: weights.total }
          refusals = undefined
        } else if (refusals && weights.total < refusals.weight) refusals = undefined
      },
      on: {
        'turn/start'(event, { seq }) {
          weights.startTurn(event, seq)
          addedBeforeTurn = weights.added
        },
        'request/header'(event) {
          const { maxTokens } = dict(dict(dataOf(event).header).config)
          reserved = isCount(maxTokens) ? maxTokens : 0
        },
        'request/context'(event) {
          const { contextWindow } = dataOf(event)
          window = isCount(contextWindow) && contextWindow >= MIN_WINDOW ? contextWindow : Number.POSITIVE_INFINITY
        },
        'turn/end'(event) {
          const last = failureOf(event, replay)
          if (!last || !isAboutSize(last)) return
          const firstIsHeavy = weights.added - addedBeforeTurn > weights.total / 4
          const start = refusals ?? { count: 0, first: weights.starts.at(-1), firstIsHeavy }
          refusals = { ...start, count: start.count + 1, last, weight: weights.total }
        },
      },
      end() {
        // Another model has another window.
        const route = facts.pendingRoute ?? facts.lastRoute
        if (!takesPrompts(replay) || !sameRoute(route, refusals ? refusals.last.route : facts.lastRoute)) return
        const fault = refusals ? refused(refusals) : atRisk()
        if (fault) report(fault)
      },
    }
  },
})
