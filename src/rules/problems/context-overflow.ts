import { brief, dict, isCount } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { sameRoute } from '../../log/replay/facts.ts'
import type { Text, Wording } from '../../text/text.ts'
import { grouped, plural } from '../../text/words.ts'
import { problem } from '../problem.ts'
import { type Circumstances, plainly, rule, UNUSABLE, WARNING } from '../rule.ts'
import { type Failure, failureOf, isAboutBytes, isAboutSize, TOO_LARGE } from '../support/failures.ts'
import { THIS_SESSION, takesPrompts } from '../support/going-on.ts'
import { LogUpload, uploadsLog } from '../support/log-upload.ts'
import { type Heavy, KIND_NAMES, SUMMARY_CHARACTERS, type TurnStart, Weights } from '../support/weights.ts'

const STATED_LIMIT = /context (?:length|window) (?:is|of) (\d{4,9}) tokens|tokens > (\d{4,9}) maximum/
const USAGE = ['inputTokens', 'cacheReadTokens', 'cacheWriteTokens', 'outputTokens']
/** The host's own estimate. */
const CHARACTERS_PER_TOKEN = 4
/** No tokenizer packs prose this tightly, so a usage figure that implies it did not count the conversation. */
const IMPLAUSIBLE_DENSITY = 32

/** No real model has a smaller window. `redact` turns every window into 1. */
const MIN_WINDOW = 1024

/** An upload of the log that is no larger than the host's own prompt and tools is not what makes a request too large. */
const SMALL_UPLOAD = 32_000

/** The failures on size since the model last answered. */
interface Refusals {
  count: number
  last: Failure
  /** The first of those turns, and whether it brought a good part of the weight. */
  first: TurnStart | undefined
  firstIsHeavy: boolean
  weight: number
}

/** The heavy message, and what would help. Only findings that older journals stored have a `rewind`. */
interface Advice {
  heavy: Heavy | undefined
  trim?: ReturnType<Weights['trimTo']>
  compact?: ReturnType<Weights['compactionTo']>
  rewind?: { toTurn: number; leaves: number }
}

function withAdvice(lead: Text, { heavy, trim, compact, rewind }: Advice): Wording {
  const sentences = [lead]
  if (heavy) {
    const { kind, turn, characters, words } = heavy
    const { en, zh } = KIND_NAMES[kind]
    sentences.push({
      en: `The largest message is a ${en}${turn ? ` in turn ${turn}` : ''}: ${plural(characters, 'character')}${words ? `, starting "${words}"` : ''}`,
      zh: `占用最多的是${turn ? `第 ${turn} 轮的` : ''}一条${zh}，共 ${grouped(characters)} 个字符${words ? `，开头是“${words}”` : ''}`,
    })
  }
  if (trim) {
    sentences.push({
      en: `\`trim --over ${trim.over}\` shortens ${plural(trim.messages, 'message')} and leaves about ${plural(trim.leaves, 'character')}`,
      zh: `\`trim --over ${trim.over}\` 会缩短 ${grouped(trim.messages)} 条消息，之后约剩 ${grouped(trim.leaves)} 个字符`,
    })
  }
  if (compact) {
    sentences.push({
      en: `\`compact --keep-turns ${compact.keepTurns}\` leaves at most ${plural(compact.leaves, 'character')}`,
      zh: `\`compact --keep-turns ${compact.keepTurns}\` 之后最多剩 ${grouped(compact.leaves)} 个字符`,
    })
  }
  if (rewind) {
    sentences.push({
      en: `A rewind to turn ${rewind.toTurn} leaves ${plural(rewind.leaves, 'character')}`,
      zh: `回退到第 ${rewind.toTurn} 轮后还剩 ${grouped(rewind.leaves)} 个字符`,
    })
  }
  return plainly({ en: sentences.map(({ en }) => en).join('. '), zh: sentences.map(({ zh }) => zh).join('。') })
}

function failedText(turns: number): Text {
  return {
    en: `The last ${turns === 1 ? 'turn' : `${grouped(turns)} turns`} failed because the request was too large`,
    zh: `最近${turns === 1 ? '一' : ` ${grouped(turns)} `}轮因内容过长而失败`,
  }
}

const failedOnSize = rule<Advice & { turns: number; hostError: string }>({
  id: 'context-overflow/refused',
  effect: UNUSABLE,
  hostError: ({ hostError }) => hostError,
  message: ({ turns, ...advice }) => withAdvice(failedText(turns), advice),
})

const SWITCH_UPLOAD_OFF: Text = {
  en: 'Unless it is off already, switch off "Upload Session Log" in the host\'s general settings (`enabled: false` for `session-log-deepseek`), and send a prompt again',
  zh: '如果还没有关闭，请在宿主的通用设置中关闭“上传 Session Log”（即把 `session-log-deepseek` 设为 `enabled: false`），然后重新提问',
}

function uploadText(upload: number): Text {
  return {
    en: `With each request the host also uploads about ${plural(upload, 'character')} of raw log, which \`compact\` does not shorten. ${SWITCH_UPLOAD_OFF.en}`,
    zh: `宿主每次请求还会上传约 ${grouped(upload)} 个字符的原始日志，\`compact\` 无法缩短这部分。${SWITCH_UPLOAD_OFF.zh}`,
  }
}

const failedWithUpload = rule<Advice & { turns: number; hostError: string; upload: number }>({
  id: 'context-overflow/upload',
  // It is the same finding as any other refusal on size, with other advice.
  variant: () => 'refused',
  effect: UNUSABLE,
  hostError: ({ hostError }) => hostError,
  message({ turns, upload, heavy, trim, compact }) {
    const [failed, uploaded] = [failedText(turns), uploadText(upload)]
    const first = withAdvice({ en: `${failed.en} (HTTP 413)`, zh: `${failed.zh}（HTTP 413）` }, { heavy, trim })
    const keep = compact && `\`compact --keep-turns ${compact.keepTurns}\``
    return plainly({
      en: `${first.en}. ${uploaded.en}${keep ? `. If it fails with the upload off, run ${keep}` : ''}`,
      zh: `${first.zh}。${uploaded.zh}${keep ? `。如果关闭上传后仍然失败，再运行 ${keep}` : ''}`,
    })
  },
})

const uploadRemains = rule<{ upload: number }>({
  id: 'context-overflow/upload-remains',
  effect: WARNING,
  message({ upload }) {
    const { en, zh } = uploadText(upload)
    return plainly({
      en: `The conversation is shorter than when its last request was too large (HTTP 413), but the next may fail too. ${en}`,
      zh: `对话已比上次请求过大（HTTP 413）时更短，但下一次请求仍可能失败。${zh}`,
    })
  },
})

const mayNotFit = rule<Advice & { characters: number; window: number }>({
  id: 'context-overflow/large',
  effect: WARNING,
  message: ({ characters, window, ...advice }) =>
    withAdvice(
      {
        en: `The model is sent ${plural(characters, 'character')}, which may not fit its window of ${plural(window, 'token')}`,
        zh: `发送给模型的内容有 ${grouped(characters)} 个字符，可能超出其 ${grouped(window)} 个 token 的上下文窗口`,
      },
      advice,
    ),
})

/** A trim is offered first, since it keeps every turn in the model's sight. */
function adviceFor(weights: Weights, budget: number, fromSeq = 0): [Advice, Circumstances] {
  const heavy = weights.heaviest(fromSeq) ?? weights.heaviest(0)
  const [trim, compact] = [weights.trimTo(budget), weights.compactionTo(budget)]
  const fix = trim
    ? ['trim', THIS_SESSION, '--over', String(trim.over)]
    : compact && ['compact', THIS_SESSION, '--keep-turns', String(compact.keepTurns)]
  return [
    { heavy, trim, compact },
    { place: heavy ? { seq: heavy.seq } : {}, turn: heavy?.turn, fix },
  ]
}

/** The true limit is unknown, so the budget is half at most, and leaves room for the next prompt. */
function budgetFor({ total }: Weights, tokens: number): number {
  return Math.min(total / 2, tokens * (CHARACTERS_PER_TOKEN - 1))
}

export const contextOverflow = problem({
  code: 'context-overflow',
  title: { en: 'The conversation is too large for the model', zh: '对话太长，超出了模型的容量' },
  cause: {
    en:
      'Every request sends the whole visible history. To compact it the host has to send it too, so a very large ' +
      'message, or a model with a smaller window, defeats that as well.',
    zh: '每次请求都会发送全部可见的历史。宿主做上下文压缩时也要发送这些历史，所以遇到特别大的消息，或换用了上下文窗口更小的模型，压缩同样会失败。',
  },
  cost: {
    en: 'Every prompt fails. Until a turn has failed this is a warning, since only the provider knows its limit.',
    zh: '每次提问都会失败。只有模型提供方知道确切的上限，所以在真正有一轮失败之前，这只是警告。',
  },
  remedy: {
    en:
      '`doctor` names the heavy message, and the `trim` or `compact` that makes the rest fit. Both keep the later ' +
      'turns. `set-model` to a model with a larger window loses nothing. For HTTP 413 the raw log that the host ' +
      'uploads counts too, and `compact` does not shorten it: switch off "Upload Session Log" in the host\'s general settings. ' +
      '`repair` changes nothing.',
    zh: '`doctor` 会指出过大的消息，并给出能让其余内容放得下的 `trim` 或 `compact` 命令，两者都会保留之后的各轮。用 `set-model` 换成上下文窗口更大的模型则不会丢失任何内容。如果报错是 HTTP 413，宿主随请求上传的原始日志也计算在内，而 `compact` 无法缩短它：请在宿主的通用设置中关闭“上传 Session Log”。`repair` 不会做任何改动。',
  },
  needsDiagnosis: true,
  pageAdvice: {
    en: 'Choose a model with a larger context window, or export the session and go on in a new one.',
    zh: '请选择上下文窗口更大的模型，或导出此会话后在新会话中继续。',
  },
  hostErrors: TOO_LARGE,
  needsChoice: true,
  watch({ replay, host }, report) {
    const { facts } = replay
    const weights = new Weights(replay)
    let window = Number.POSITIVE_INFINITY
    let reserved = 0
    /** The last reply's usage, and the weight that it stood for. */
    let counted = { usage: undefined as unknown, weight: 0 }
    let addedBeforeTurn = 0
    let refusals: Refusals | undefined
    const upload = new LogUpload(replay)
    /** The last failure on the bytes of a request, if no answer came since. A shorter conversation does not clear it. */
    let tooManyBytes: Failure | undefined

    function isUploadHeavy(conversation: number, trimOver?: number): boolean {
      if (!tooManyBytes || !uploadsLog(host.format, tooManyBytes.route)) return false
      return upload.size(trimOver) > Math.max(SMALL_UPLOAD, conversation / 10)
    }

    function reportRefusals({ count, last, first, firstIsHeavy }: Refusals): void {
      const [, ...stated] = STATED_LIMIT.exec(last.message) ?? []
      const limit = Math.min(window, Number(stated[0] ?? stated[1] ?? window))
      // What came before a heavy turn was answered, so it is known to fit.
      const known = firstIsHeavy ? first : undefined
      const budget = known ? known.before + SUMMARY_CHARACTERS : budgetFor(weights, limit)
      const hostError = brief(last.code ? `${last.code}: ${last.message}` : last.message)
      const [advice, circumstances] = adviceFor(weights, budget, known?.seq)
      const args = { ...advice, turns: count, hostError }
      if (!isUploadHeavy(weights.total)) {
        report(failedOnSize, args, circumstances)
        return
      }
      // A trim takes its words out of the log itself, so it may be enough. A compaction never is.
      const trim = advice.trim && !isUploadHeavy(advice.trim.leaves, advice.trim.over) ? advice.trim : undefined
      report(
        failedWithUpload,
        { ...args, trim, upload: upload.size() },
        { ...circumstances, fix: trim && circumstances.fix },
      )
    }

    function reportRisk(): void {
      const { total } = weights
      const used = USAGE.map((key) => dict(counted.usage)[key]).reduce<number>(
        (sum, n) => sum + (isCount(n) ? n : 0),
        0,
      )
      const isCounted = used > 0 && used * IMPLAUSIBLE_DENSITY >= counted.weight
      // The host can compact what the provider has already accepted, so only what came since can be too large.
      const grown = total - counted.weight
      const fits = isCounted
        ? grown <= 0 || used + grown / CHARACTERS_PER_TOKEN <= Math.max(window, used * 1.25)
        : // Dense text, such as Chinese or data, can take a token for each character.
          total <= window - (reserved < window / 2 ? reserved : 0)
      if (fits) return
      const [advice, circumstances] = adviceFor(weights, budgetFor(weights, window))
      report(mayNotFit, { ...advice, characters: total, window }, circumstances)
    }

    return {
      event: (event, row) => upload.see(event, row),
      surface(event, { seq }) {
        weights.advance(event, seq)
        if (event.type === 'assistant/message' && !replay.surface.replacement) {
          counted = { usage: dataOf(event).usage, weight: weights.total }
          refusals = tooManyBytes = undefined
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
          tooManyBytes = isAboutBytes(last) ? last : undefined
          if (replay.turns.turn.label <= weights.trimmedAfter) return
          const firstIsHeavy = weights.added - addedBeforeTurn > weights.total / 4
          const start = refusals ?? { count: 0, first: weights.starts.at(-1), firstIsHeavy }
          refusals = { ...start, count: start.count + 1, last, weight: weights.total }
        },
      },
      end() {
        // Another model has another window.
        const route = facts.pendingRoute ?? facts.lastRoute
        if (!takesPrompts(replay) || !sameRoute(route, refusals ? refusals.last.route : facts.lastRoute)) return
        if (refusals) reportRefusals(refusals)
        else if (sameRoute(route, tooManyBytes?.route) && isUploadHeavy(weights.total))
          report(uploadRemains, { upload: upload.size() }, { place: {} })
        else reportRisk()
      },
    }
  },
})
