import { firstIndex } from '../../log/events.ts'
import { grouped, plural } from '../../text/words.ts'
import { problem } from '../problem.ts'
import { plainly, rule, WARNING } from '../rule.ts'
import { THIS_SESSION } from '../support/going-on.ts'

const MB = 1_000_000
/** From this much JSON the host needs about a gigabyte of memory for the session. docs/shrinking.md has the figures. */
const OVERSIZED_BYTES = 200 * MB
/** The split that is offered keeps as many of the last turns as fit in this, and no more than `MOST_KEPT_TURNS`. */
const KEPT_BYTES = 20 * MB
const MOST_KEPT_TURNS = 50

const tooLarge = rule<{ megabytes: number; keepTurns: number; leaves: number }>({
  id: 'oversized-log/large',
  effect: WARNING,
  message: ({ megabytes, keepTurns, leaves }) =>
    plainly({
      en:
        `The log unpacks to ${grouped(megabytes)} MB, all of which the host loads into memory. ` +
        `A split that keeps ${plural(keepTurns, 'turn')} leaves about ${grouped(leaves)} MB`,
      zh: `日志解压后有 ${grouped(megabytes)} MB，宿主会把它全部载入内存。拆分并保留 ${keepTurns} 轮后，约剩 ${grouped(leaves)} MB`,
    }),
})

export const oversizedLog = problem({
  code: 'oversized-log',
  title: { en: 'The log is too large for the host', zh: '日志太大，宿主难以处理' },
  cause: {
    en: 'The host loads every event of a session, also those that a compaction has hidden, and a log only ever grows.',
    zh: '宿主会载入会话的每一个事件，包括已被上下文压缩隐藏的事件，而日志只增不减。',
  },
  cost: {
    en: 'The session opens slowly, and the host may run out of memory each time. This is a warning, since the limit depends on the machine.',
    zh: '会话打开很慢，而且宿主每次都可能耗尽内存。上限取决于机器，所以这只是警告。',
  },
  remedy: {
    en: '`compact <session> --keep-turns <n> --split` moves the earlier turns to archived sessions. `repair` changes nothing.',
    zh: '`compact <session> --keep-turns <n> --split` 会把较早的各轮移入归档会话。`repair` 不会做任何改动。',
  },
  pageAdvice: {
    en: 'Quit the host, and run dsh-surgeon doctor in a terminal. It gives the command that archives the earlier turns.',
    zh: '请退出宿主，然后在终端中运行 dsh-surgeon doctor，它会给出把较早各轮归档的命令。',
  },
  hostErrors: [/JavaScript heap out of memory/],
  needsChoice: true,
  watch({ replay }, report) {
    let bytes = 0
    /** How many bytes came before each turn. */
    const starts: number[] = []
    return {
      row(_event, { start, end }) {
        bytes += end - start + 1
      },
      on: { 'turn/start': () => void starts.push(bytes) },
      end() {
        if (bytes < OVERSIZED_BYTES) return
        const fitting = starts.length - firstIndex(starts, (start) => bytes - start <= KEPT_BYTES)
        const keepTurns = Math.max(Math.min(fitting, MOST_KEPT_TURNS), Number(replay.turns.turn.open))
        const left = bytes - (keepTurns === 0 ? bytes : (starts.at(-keepTurns) ?? 0))
        // A split cuts between turns, so it does nothing for a log that is one huge turn.
        if (starts.length < 2 || left >= OVERSIZED_BYTES) return
        const args = { megabytes: Math.round(bytes / MB), keepTurns, leaves: Math.max(1, Math.round(left / MB)) }
        const fix = ['compact', THIS_SESSION, '--keep-turns', String(keepTurns), '--split']
        report(tooLarge, args, { place: {}, fix })
      },
    }
  },
})
