import type { Preview } from '../home/stores.ts'
import { type Dict, dict, isCount, list } from '../json.ts'
import { dataOf, isHumanMessage, isReplacement, type LogEvent, messageOf, textOf } from '../log/events.ts'
import type { Loss } from '../text/losses.ts'
import { clip } from '../text/words.ts'

interface Turn {
  number: number
  prompt?: string
  queued?: Prompt | undefined
  messages: number
  hasEnded: boolean
  /** Its latest message is a reply that calls no tool. */
  isAnswered: boolean
  /** Where events are missing: before its first message, after its latest, or anywhere. */
  holes: { atStart: boolean; atEnd: boolean; anywhere: boolean }
}

interface Prompt {
  id: unknown
  text: string
}

/** A prompt that survives is only named by its first words. */
const FIRST_WORDS = 200
/** A turn number further ahead than this is a wrong value, and not a count of lost turns. */
const MAX_SKIPPED = 1000
const NAMES_TURN = /^(turn|step|assistant)\/|^tool\/(call|result)$|-chunks$/

/** The turn that an event says it is in. */
export function turnNamedBy(event: LogEvent): number | undefined {
  const { turn } = dataOf(event)
  return isCount(turn) && turn > 0 && NAMES_TURN.test(event.type) && !isReplacement(event) ? turn : undefined
}

/** Follows a log with holes in it turn by turn, to say what they took. */
export class Outline {
  private readonly turns: Turn[] = []
  private queue: Prompt[] = []
  /** Events are missing, and none since has said which turn it is in. */
  private isAdrift = false
  private adriftPrompt: string | undefined
  private endsInHole = false

  hole(): void {
    const turn = this.turns.at(-1)
    if (turn && !turn.hasEnded) markHole(turn)
    this.isAdrift = this.endsInHole = true
  }

  see(event: LogEvent): void {
    this.endsInHole = false
    const number = turnNamedBy(event)
    if (number !== undefined) this.reach(number, event.type === 'turn/start')
    const turn = this.turns.at(-1)
    if (event.type === 'agent/inbox/spliced') this.splice(dataOf(event))
    else if (isHumanMessage(event)) this.prompted(event, turn)
    else if (turn && number !== undefined && event.type === 'turn/end') turn.hasEnded = true
    else if (turn && number !== undefined && /^(assistant\/message|tool\/result)$/.test(event.type)) {
      const calls = list(messageOf(event).content).some((block) => dict(block).type === 'tool-call')
      turn.isAnswered = event.type === 'assistant/message' && !calls
      turn.messages++
      turn.holes.atEnd = false
    }
  }

  /** Call it once, at the end. */
  losses(previews: readonly Preview[]): Loss[] {
    const lastRead = this.turns.at(-1)?.number ?? 0
    const byTurn = new Map(previews.map((preview) => [preview.turn, preview]))
    if (this.endsInHole) {
      const next = lastRead + Number(this.queue.length > 0 || this.adriftPrompt !== undefined)
      const last = previews.reduce(
        (most, { turn }) => (turn - lastRead > MAX_SKIPPED ? most : Math.max(most, turn)),
        next,
      )
      if (last > lastRead) this.reach(last, false)
      if (last > lastRead) markHole(this.turns.at(-1) as Turn)
    }
    const losses = this.turns.flatMap((turn) => lossIn(turn, byTurn.get(turn.number)) ?? [])
    return this.endsInHole ? [...losses, { turn: this.turns.at(-1)?.number ?? 0, lost: 'tail' }] : losses
  }

  private reach(number: number, isStart: boolean): void {
    const last = this.turns.at(-1)?.number ?? 0
    const from = this.isAdrift && number - last <= MAX_SKIPPED ? last + 1 : number
    for (let next = from; next <= number && number > last; next++) {
      const holes = { atStart: false, atEnd: false, anywhere: false }
      const turn: Turn = {
        number: next,
        queued: this.queue.shift(),
        messages: 0,
        hasEnded: false,
        isAnswered: false,
        holes,
      }
      if (next < number || (this.isAdrift && !isStart)) markHole(turn)
      this.turns.push(turn)
    }
    const turn = this.turns.at(-1)
    if (turn && this.adriftPrompt !== undefined) turn.prompt ??= this.adriftPrompt
    this.adriftPrompt = undefined
    this.isAdrift = false
  }

  private splice({ target, inserted, outcome, start, removedCount }: Readonly<Dict>): void {
    if (target !== 'next-turn') return
    if (outcome === 'canceled') this.queue.splice(Number(start), Number(removedCount))
    for (const { id, source, content } of list(inserted).map(dict))
      if (dict(source).kind === 'user') this.queue.push({ id, text: textOf(content).trim() })
  }

  private prompted(event: LogEvent, turn: Turn | undefined): void {
    const { id, content } = dataOf(event)
    // Joining makes a copy. A slice would keep the whole message alive.
    const words = [...clip(textOf(content).trim(), FIRST_WORDS)].join('')
    this.queue = this.queue.filter((queued) => queued.id !== id)
    if (this.isAdrift || !turn) this.adriftPrompt ??= words
    else Object.assign(turn, { prompt: turn.prompt ?? words, queued: undefined, isAnswered: false })
    if (turn && !this.isAdrift) turn.holes.atEnd = false
  }
}

function markHole({ holes, messages, prompt }: Turn): void {
  holes.atStart ||= messages === 0 && prompt === undefined
  holes.atEnd = holes.anywhere = true
}

function lossIn(
  { number: turn, prompt, queued, isAnswered, holes }: Turn,
  preview: Preview | undefined,
): Loss | undefined {
  const isPromptLost = holes.atStart && prompt === undefined
  const isReplyLost = holes.atEnd && !isAnswered
  if (!holes.anywhere || (!isPromptLost && !isReplyLost && isAnswered && holes.atEnd)) return undefined
  const recovered = isPromptLost ? queued?.text || preview?.prompt : undefined
  const words = prompt ?? recovered
  return {
    turn,
    lost: isPromptLost ? (isReplyLost ? 'turn' : 'prompt') : isReplyLost ? 'reply' : 'part',
    ...(words && { prompt: words }),
    ...(recovered && { promptFrom: queued?.text ? 'inbox' : 'cache' }),
    ...(isReplyLost && preview?.reply && { reply: preview.reply }),
  }
}
