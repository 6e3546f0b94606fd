import { dict, list } from '../../json.ts'
import { draft, OUR_NAME, ourMessage } from '../../log/drafts.ts'
import { isReplacement, messageOf } from '../../log/events.ts'
import { type Place, placeOf } from '../../log/rows.ts'
import { insert } from '../../plan/edits.ts'
import { phrase } from '../../text/phrase.ts'
import { problem } from '../problem.ts'
import { plainly, rule } from '../rule.ts'
import { DeveloperMessages } from '../support/developer-messages.ts'

const LEAD_IN = `[${OUR_NAME}] The log has no prompt here. This note stands in its place, and asks for nothing.`

const noPrompt = rule({
  id: 'stranded-instruction/no-prompt',
  effect: { is: 'unusable', since: 4 },
  hostError: 'DeepSeek Messages cannot represent system update without a preceding user or tool-result turn',
  message: () =>
    plainly({
      en: 'An instruction to the model stands before a reply, with no prompt or tool result to go with it',
      zh: '一条给模型的指令位于回复之前，却没有与之相伴的提问或工具结果',
    }),
})

const noteAdded = phrase<{ turn: number }>('stranded-instruction/note-added', ({ turn }) => ({
  en: `A short note from dsh-surgeon stands in for the prompt that an instruction${turn ? ` in turn ${turn}` : ''} lacks.`,
  zh: `${turn ? `第 ${turn} 轮中` : ''}有一条指令缺少相伴的提问，用 dsh-surgeon 的一条简短说明代替。`,
}))

/** A system or a developer message. */
interface Instruction {
  place: Place
  turn: number
  isDeveloper: boolean
  /** It stands where its row does, and not in the place of an earlier message. */
  isAppended: boolean
}

/** Whether a block of a prompt or of a system message comes to anything in a request. */
function isHeard(block: unknown): boolean {
  const { type, text } = dict(block)
  return type === 'text' ? text !== '' : type !== 'reasoning' && type !== 'tool-call'
}

export const strandedInstruction = problem({
  code: 'stranded-instruction',
  title: { en: 'An instruction to the model follows no prompt', zh: '给模型的指令前面没有提问' },
  cause: {
    en: 'A plugin or an importer put a developer or a system message between two replies, or the prompt beside one was lost or hidden.',
    zh: '插件或导入工具把开发者消息或系统消息放在了两条回复之间，或者与它相伴的提问丢失或被隐藏了。',
  },
  cost: {
    en: "The session opens, and every prompt to DeepSeek's default model fails.",
    zh: '会话能打开，但每次向 DeepSeek 的默认模型提问都会失败。',
  },
  remedy: {
    en: '`repair` puts a short note of its own where the prompt would be. The instruction stays as it is.',
    zh: '`repair` 会在本应是提问的位置放入一条简短说明，指令本身保持不变。',
  },
  hostErrors: [/system update without a preceding user/],
  stage: 'streams',
  watch({ replay, format }, report) {
    if (format < 3) return undefined
    const developers = new DeveloperMessages()
    const instructions = new Map<number, Instruction>()
    /** The row of each reply, by its seq. */
    const replies = new Map<number, number>()
    /** Messages that the host leaves out of a request, since they are empty. */
    const silent = new Set<number>()

    function raise({ place, turn, isAppended }: Instruction, replyRow: number): void {
      const message = ourMessage(format, `lead-in-${place.seq}`, LEAD_IN)
      report(noPrompt, undefined, {
        place,
        turn,
        follows: replay.lastBreak,
        note: noteAdded({ turn }),
        mend: () => [
          insert(isAppended ? place.row : replyRow, draft('user/message', message, { surfaceOp: 'append' })),
        ],
      })
    }

    return {
      on: developers.on,
      surface(event, row) {
        const { type } = event
        if (type === 'tool/result') return
        const blocks = list(messageOf(event).content)
        if (type === 'assistant/message' && blocks.length > 0) replies.set(row.seq, row.row)
        else if (!blocks.some(isHeard)) silent.add(row.seq)
        else if (type !== 'user/message') {
          instructions.set(row.seq, {
            place: placeOf(row),
            turn: replay.turns.turn.label,
            isDeveloper: type === 'developer/message',
            isAppended: !isReplacement(event),
          })
        }
      },
      // The host holds instructions back until the next reply, and then needs a prompt or a result just before them.
      end() {
        const sent = developers.sent(replay.surface.nodes)
        let last: 'prompt' | 'reply' | undefined
        let held: Instruction | undefined
        for (const seq of replay.surface.nodes) {
          const [instruction, replyRow] = [instructions.get(seq), replies.get(seq)]
          if (instruction) {
            // A system message before all others is the system prompt itself.
            if (instruction.isDeveloper ? sent.get(seq) : last !== undefined) held ??= instruction
          } else if (replyRow !== undefined) {
            if (held && last !== 'prompt') raise(held, replyRow)
            held = undefined
            last = 'reply'
          } else if (!silent.has(seq)) last = 'prompt'
        }
      },
    }
  },
})
