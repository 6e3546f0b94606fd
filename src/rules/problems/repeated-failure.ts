import { list } from '../../json.ts'
import { isReplacement, messageOf } from '../../log/events.ts'
import { sameRoute } from '../../log/replay/facts.ts'
import { lastTrimIn } from '../../log/stand-in.ts'
import type { Text } from '../../text/text.ts'
import { clipped, grouped } from '../../text/words.ts'
import { problem } from '../problem.ts'
import { plainly, rule, WARNING } from '../rule.ts'
import { type Failure, failureOf, isAboutSize } from '../support/failures.ts'
import { THIS_SESSION, takesPrompts } from '../support/going-on.ts'
import { missingAgentPreset } from './missing-agent-preset.ts'
import { missingCwd } from './missing-cwd.ts'
import { missingProvider } from './missing-provider.ts'
import { splitPair } from './split-pair.ts'
import { unsendableContent } from './unsendable-content.ts'

/** A single failed turn may be chance, so it takes this many. */
const LEAST_TURNS = 2
const MOST_QUOTED = 240

/** Other problems look for the very cause of these errors. Where they do not find it, it has been mended since. */
const JUDGED_ELSEWHERE = [
  ...[missingAgentPreset, missingCwd, missingProvider, splitPair, unsendableContent].flatMap(
    ({ hostErrors }) => hostErrors,
  ),
  /surrogate|unexpected end of hex escape|\bATTACHMENT_[A-Z]+/,
]

/** What the error points to. */
type Suspect = 'account' | 'connection' | 'content' | 'history' | 'unknown'

const SUSPECTS: [RegExp, Suspect][] = [
  [/^(AUTH|QUOTA|\w+_CREDENTIAL) /, 'account'],
  [/^(RATE_LIMIT|SERVER|TIMEOUT|TRANSPORT) /, 'connection'],
  [/Content Exists Risk|content[ _-](filter|policy)/i, 'content'],
  // A request can also be invalid because of a setting, so the error has to name a part of the conversation.
  [
    /^(INVALID_REQUEST|HTTP_422|\S* 400|\S* 422)\b.*(messages[.[]|tool[ _-](use|call|result)|reasoning_content|thinking block|\brole\b)/is,
    'history',
  ],
]

interface Repeated {
  turns: number
  firstTurn: number
  error: string
  suspect: Suspect
}

function whatToTry({ suspect, firstTurn }: Repeated): Text {
  switch (suspect) {
    case 'account':
      return {
        en: "Check the provider's key and balance, and send a prompt again",
        zh: '请检查模型提供方的密钥和余额，然后重新提问',
      }
    case 'connection':
      return {
        en: 'Check the network and the provider, and send a prompt again later, or choose another with `set-model`',
        zh: '请检查网络和模型提供方的状况，稍后重新提问，或用 `set-model` 另选一个',
      }
    case 'content':
      return {
        en: `The provider rejects something that was said. Try \`trim --turn ${firstTurn}\`, and then the turns around it`,
        zh: `模型提供方拒绝了对话中的某些内容。可以先试 \`trim --turn ${firstTurn}\`，再试它前后的各轮`,
      }
    case 'history':
      return {
        en: 'If a new session works, the provider refuses something in this history. Try another model with `set-model`, or `compact --keep-turns 0`, which sends plain excerpts in its place',
        zh: '如果新会话能正常使用，说明模型提供方不接受这段历史中的某些内容。可以用 `set-model` 换一个模型，或用 `compact --keep-turns 0` 改为发送纯文本摘录',
      }
    case 'unknown':
      return {
        en: 'Try a new session. If that fails too, look at the settings and plugins. If it works, try `set-model` or `compact --keep-turns 0` on this one',
        zh: '请新建一个会话试试。如果同样失败，请检查设置和插件；如果正常，可以对这个会话试试 `set-model` 或 `compact --keep-turns 0`',
      }
  }
}

const sameError = rule<Repeated>({
  id: 'repeated-failure/same-error',
  effect: WARNING,
  hostError: ({ error }) => error,
  message(args) {
    const { en, zh } = whatToTry(args)
    return plainly({
      en: `The last ${grouped(args.turns)} turns failed with the same error: "${args.error}". ${en}`,
      zh: `最近 ${grouped(args.turns)} 轮都因同一个错误而失败：“${args.error}”。${zh}`,
    })
  },
})

/** Request ids, times and counts differ from one attempt to the next. */
function gistOf({ code, status, message }: Failure): string {
  return `${code} ${status} ${message.replace(/[\w-]+/g, (word) => (/\d/.test(word) ? '#' : word))}`
}

function fixFor({ suspect, firstTurn }: Repeated): string[] | undefined {
  if (suspect === 'content') return ['trim', THIS_SESSION, '--turn', String(firstTurn)]
  return suspect === 'history' ? ['compact', THIS_SESSION, '--keep-turns', '0'] : undefined
}

export const repeatedFailure = problem({
  code: 'repeated-failure',
  title: { en: 'The last turns all failed with the same error', zh: '最近几轮都因同一个错误而失败' },
  cause: {
    en: 'The provider refuses something in the history, which every request sends again. Or the fault is outside the log: the key, the balance or the network.',
    zh: '模型提供方不接受历史中的某些内容，而每次请求都会再次发送这些内容。也可能问题不在日志，而在密钥、余额或网络。',
  },
  cost: {
    en: 'The next prompt is likely to fail too. This is a warning, since only the provider knows, and it ends with the next answer.',
    zh: '下一次提问很可能也会失败。只有模型提供方才能确定，所以这只是警告；模型再次正常回答后，警告就会消失。',
  },
  remedy: {
    en: '`doctor <session>` quotes the error and says what to try: `set-model`, `trim` or `compact`, each of which can be undone. `repair` changes nothing.',
    zh: '`doctor <session>` 会引用该错误，并说明可以尝试什么：`set-model`、`trim` 或 `compact`，它们都可以撤销。`repair` 不会做任何改动。',
  },
  needsDiagnosis: true,
  pageAdvice: {
    en: "If a new session fails too, check the provider's key, balance and network in Settings.",
    zh: '如果新会话也失败，请在设置中检查模型提供方的密钥、余额和网络。',
  },
  usuallyStops: true,
  causeMayBeElsewhere: true,
  helpfulChoice: 'model',
  hostErrors: [/tool_use`? ids were found without `?tool_result/],
  needsChoice: true,
  watch({ replay }, report) {
    let run: { turns: number; firstTurn: number; last: Failure; lastTurn: number; seq: number } | undefined
    let isAnswered = false
    let trimmedAfter = -1
    return {
      surface(event) {
        for (const block of list(messageOf(event).content)) trimmedAfter = Math.max(trimmedAfter, lastTrimIn(block))
        // After a compaction the provider is sent another history.
        if (isReplacement(event) && event.type === 'user/message' && !replay.turns.turn.open) run = undefined
        else if (event.type === 'assistant/message') isAnswered = true
      },
      on: {
        'turn/end'(event, { seq }) {
          const last = failureOf(event, replay)
          const turn = replay.turns.turn.label
          // A turn that was stopped before any answer proves nothing either way.
          if (!last && isAnswered) run = undefined
          isAnswered = false
          if (!last || turn <= trimmedAfter) return
          const before =
            run && gistOf(run.last) === gistOf(last) && sameRoute(run.last.route, last.route) ? run : undefined
          run = { turns: (before?.turns ?? 0) + 1, firstTurn: before?.firstTurn ?? turn, last, lastTurn: turn, seq }
        },
      },
      end() {
        if (!run || run.turns < LEAST_TURNS || run.lastTurn <= trimmedAfter || isAnswered || !takesPrompts(replay))
          return
        const { turns, firstTurn, last, lastTurn, seq } = run
        const words = `${last.code ?? ''} ${last.message}`
        if (isAboutSize(last) || JUDGED_ELSEWHERE.some((pattern) => pattern.test(words))) return
        if (!sameRoute(last.route, replay.facts.pendingRoute ?? replay.facts.lastRoute)) return
        const [, suspect = 'unknown'] = SUSPECTS.find(([pattern]) => pattern.test(words)) ?? []
        const error = clipped([last.code, last.message].filter(Boolean).join(': '), MOST_QUOTED)
        const args = { turns, firstTurn, error, suspect }
        report(sameError, args, { place: { seq }, turn: lastTurn, fix: fixFor(args) })
      },
    }
  },
})
