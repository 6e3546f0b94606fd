import { brief } from '../../json.ts'
import { isLossNote } from '../../log/drafts.ts'
import { dataOf, dispatchTypes, isReplacement, resultCallId } from '../../log/events.ts'
import type { Loss } from '../../text/losses.ts'
import type { Language, Text } from '../../text/text.ts'
import { seqRange } from '../../text/words.ts'
import { turnNamedBy } from '../outline.ts'
import type { UnsentPrompt } from '../queue.ts'
import { type Hole, type Passage, Repeats, type StoredEvent } from '../read.ts'
import {
  assistantParts,
  blocksOfType,
  type Call,
  commandPart,
  contentOf,
  endingParts,
  isEmpty,
  resultOf,
  toolUse,
  userParts,
} from './messages.ts'
import type { DocumentPart } from './parts.ts'
import { rangesMeet, type TurnRange } from './turns.ts'

const WORDS = {
  missing: { en: 'Missing', zh: '缺失' },
  lostHere: { en: 'part of the conversation was lost here.', zh: '此处有一部分对话已丢失。' },
  lostEnd: {
    en: 'the log once went on from here, and that end was lost.',
    zh: '日志在此之后原本还有内容，这部分已丢失。',
  },
  lostPrompt: { en: 'the prompt of this turn was lost.', zh: '本轮的提问已丢失。' },
  lostReply: { en: 'the reply in this turn was lost.', zh: '本轮的回复已丢失。' },
  lostTurn: { en: 'this turn was lost.', zh: '本轮已丢失。' },
  overlap: { en: 'Overlap', zh: '重叠' },
  unverified: { en: 'Unverified', zh: '未经校验' },
  unverifiedStart: { en: 'what follows came from a broken frame.', zh: '以下内容来自损坏的帧。' },
  unverifiedEnd: { en: 'The unverified part ends here.', zh: '未经校验的部分到此结束。' },
  promptFromInbox: { en: 'User (recovered from the queue of messages)', zh: '用户（从消息队列中找回）' },
  promptFromCache: {
    en: "User (recovered from the host's cache, perhaps only its start)",
    zh: '用户（从宿主的缓存中找回，可能只有开头）',
  },
  replyFromCache: {
    en: "Assistant (recovered from the host's cache, perhaps only its start)",
    zh: '助手（从宿主的缓存中找回，可能只有开头）',
  },
  queue: { en: 'Left in the queue', zh: '留在队列中的消息' },
  neverSent: { en: 'User (queued, and never sent)', zh: '用户（已排队，从未发送）' },
  perhapsSent: {
    en: 'User (queued; a missing part of the log may have sent it)',
    zh: '用户（已排队；可能已在日志缺失的部分中发送）',
  },
} satisfies Record<string, Text>

const TOLD_TYPES =
  /^(turn\/(start|end)|(user|assistant)\/message|tool\/(result|ptc-dispatch|code-dispatch)|command\/run)$/

export interface Choice {
  turns: TurnRange
  /** Leaves out reasoning, tools, commands and injected context. Damage is still marked. */
  wordsOnly: boolean
  language: Language
}

export interface Told {
  part: DocumentPart
  turn: number
}

/** Turns passages into parts, one at a time. Only damage shows seqs, so one session reads the same in every format. */
export class Narrator {
  private readonly repeats = new Repeats()
  private told: Told[] = []
  /** The calls of the latest reply that still wait for their results. */
  private waiting: (Call & { id?: unknown })[] = []
  private waitingTurn = 0
  private isUnverified = false
  private headedTurn = 0
  private endsInHole = false
  /** The next loss to tell, and the latest whose prompt has been told. */
  private nextLoss = 0
  private openedLoss: Loss | undefined

  /** `losses` are in the order of their turns. */
  constructor(
    private readonly losses: readonly Loss[],
    private readonly choice: Choice,
  ) {}

  /** `touched` are the turns of the passage, and `turn` is the one that the log has reached after it. */
  tell(passage: Passage, touched: TurnRange, turn: number): Told[] {
    this.endsInHole = passage.kind === 'hole'
    if (passage.kind === 'event') this.event(passage, turn)
    else if (passage.kind === 'hole') this.hole(passage, touched, turn)
    else if (passage.kind === 'branch') {
      const words = {
        en: `the numbering steps back to seq ${passage.seq}, so what follows may be another writer's.`,
        zh: `序号退回到 ${passage.seq}，以下内容可能是另一个进程写入的。`,
      }
      this.add(this.damage(WORDS.overlap, words), turn)
    }
    return this.taken()
  }

  /** What no later event has brought up: open calls, lost turns, and what a person typed that no turn shows. */
  end(unsent: readonly UnsentPrompt[], lastTurn: number): Told[] {
    const { language } = this.choice
    this.giveUpCalls()
    this.lossesBefore(Number.POSITIVE_INFINITY)
    const queued = unsent.filter(({ content }) => !isEmpty(contentOf(content)))
    if (queued.length > 0) this.add({ kind: 'heading', words: WORDS.queue[language] }, lastTurn)
    for (const { content, perhapsSent } of queued) {
      const label = WORDS[perhapsSent ? 'perhapsSent' : 'neverSent'][language]
      this.add({ kind: 'speech', speaker: 'user', label, isUnsent: true, ...contentOf(content) }, lastTurn)
    }
    return this.taken()
  }

  private taken(): Told[] {
    return this.told.splice(0)
  }

  private isChosen(part: DocumentPart, turn: number, lastTurn = turn): boolean {
    const isWork = part.kind === 'aside' || part.kind === 'tool'
    return !(isWork && this.choice.wordsOnly) && rangesMeet(this.choice.turns, turn, lastTurn)
  }

  private add(part: DocumentPart, turn: number, lastTurn = turn): void {
    if (this.isChosen(part, turn, lastTurn)) this.told.push({ part, turn })
  }

  private damage(label: Text, words: Text): DocumentPart {
    const { language } = this.choice
    return { kind: 'notice', tone: 'damage', label: label[language], words: words[language] }
  }

  private heading(turn: unknown): DocumentPart {
    const number = brief(turn)
    return { kind: 'heading', words: { en: `Turn ${number}`, zh: `第 ${number} 轮` }[this.choice.language] }
  }

  private hole({ first, last }: Hole, touched: TurnRange, turn: number): void {
    this.giveUpCalls()
    const words = {
      en: `seq ${seqRange([first, last])} could not be read.`,
      zh: `序号 ${last === null ? `${first} 之后的内容` : `${seqRange([first, last])} `}无法读取。`,
    }
    this.add(this.damage(WORDS.missing, words), ...touched)
    this.lossesBefore(turn)
    this.openLoss(turn)
  }

  private event(passage: StoredEvent, turn: number): void {
    const { type } = passage.event
    const isTold = TOLD_TYPES.test(type) && !this.repeats.has(passage)
    if (isTold && (type === 'assistant/message' || type.startsWith('turn/'))) this.giveUpCalls()
    const isNamed = turnNamedBy(passage.event) !== undefined
    if (isNamed) this.lossesBefore(type === 'turn/end' ? turn + 1 : turn)
    if (isNamed && type !== 'turn/start') this.openLoss(turn)
    for (const part of isTold ? this.partsOf(passage, turn) : []) {
      if (this.isChosen(part, turn)) this.markUnverified(passage, turn)
      this.add(part, turn)
    }
    if (!isNamed || type !== 'turn/start') return
    this.headedTurn = turn
    this.openLoss(turn)
  }

  private partsOf({ event, format }: StoredEvent, turn: number): DocumentPart[] {
    const { language, wordsOnly } = this.choice
    if (isLossNote(event)) return [this.damage(WORDS.missing, WORDS.lostHere)]
    const data = dataOf(event)
    switch (event.type) {
      case 'turn/start':
        return [this.heading(data.turn)]
      case 'turn/end':
        return endingParts(event, language)
      case 'user/message':
        return userParts(event, language)
      case 'assistant/message':
        this.waiting = blocksOfType(event, 'tool-call')
        this.waitingTurn = turn
        return assistantParts(event, language)
      case 'tool/result':
        // A replacement is the host's shortened copy of a result that the transcript already has.
        return isReplacement(event)
          ? []
          : [toolUse(this.takeCall(resultCallId(event)), resultOf(event, format), language)]
      case dispatchTypes(format)[1]:
        return [toolUse(data, { content: data.content, isError: data.isError === true }, language)]
      case 'command/run':
        return wordsOnly ? [] : [commandPart(event, language)]
      default:
        return []
    }
  }

  private takeCall(id: unknown): Call | undefined {
    const index = this.waiting.findIndex((call) => call.id === id)
    return index < 0 ? undefined : this.waiting.splice(index, 1)[0]
  }

  private giveUpCalls(): void {
    for (const call of this.waiting.splice(0))
      this.add(toolUse(call, undefined, this.choice.language), this.waitingTurn)
  }

  private markUnverified({ unverified }: StoredEvent, turn: number): void {
    if (unverified === this.isUnverified) return
    this.isUnverified = unverified
    const ending: DocumentPart = { kind: 'notice', tone: 'damage', words: WORDS.unverifiedEnd[this.choice.language] }
    this.add(unverified ? this.damage(WORDS.unverified, WORDS.unverifiedStart) : ending, turn)
  }

  private recovered(speaker: 'user' | 'assistant', label: Text, text: string): DocumentPart {
    return { kind: 'speech', speaker, label: label[this.choice.language], text, attached: [] }
  }

  /** The heading of a turn that has lost its start, and its prompt if that was recovered. */
  private openLoss(turn: number): void {
    const loss = this.losses[this.nextLoss]
    if (loss?.turn !== turn || loss === this.openedLoss || loss.lost === 'tail') return
    if (turn > this.headedTurn) this.add(this.heading(turn), turn)
    this.headedTurn = Math.max(this.headedTurn, turn)
    this.openedLoss = loss
    const { prompt, promptFrom, lost, reply } = loss
    if (prompt && promptFrom)
      this.add(
        this.recovered('user', WORDS[promptFrom === 'inbox' ? 'promptFromInbox' : 'promptFromCache'], prompt),
        turn,
      )
    else if (lost === 'prompt' || lost === 'turn')
      this.add(this.damage(WORDS.missing, lost === 'turn' && !reply ? WORDS.lostTurn : WORDS.lostPrompt), turn)
  }

  private lossesBefore(limit: number): void {
    for (let loss = this.losses[this.nextLoss]; loss && loss.turn < limit; loss = this.losses[++this.nextLoss]) {
      const { turn, lost, reply, promptFrom } = loss
      this.openLoss(turn)
      if (reply) this.add(this.recovered('assistant', WORDS.replyFromCache, reply), turn)
      else if (lost === 'reply' || (lost === 'turn' && promptFrom))
        this.add(this.damage(WORDS.missing, WORDS.lostReply), turn)
      if (lost === 'tail' && !this.endsInHole) this.add(this.damage(WORDS.missing, WORDS.lostEnd), turn)
    }
  }
}
