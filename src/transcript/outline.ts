import type { Preview } from '../home/stores.ts'
import { dict, isCount, list } from '../json.ts'
import { isLossNote } from '../log/drafts.ts'
import { dataOf, isFromPerson, isReplacement, type LogEvent, messageOf, textOf } from '../log/events.ts'
import type { Loss } from '../text/losses.ts'
import { clip } from '../text/words.ts'
import { PromptQueue, type Queued, type UnsentPrompt, wordsOf } from './queue.ts'

interface Turn {
  number: number
  prompt?: string
  /** The message in the inbox that started it. */
  queued: Queued | undefined
  messages: number
  hasEnded: boolean
  /** Its latest message is a reply that calls no tool. */
  isAnswered: boolean
  /** Where events are missing: before its first message, after its latest, or anywhere. */
  holes: { atStart: boolean; atEnd: boolean; anywhere: boolean }
}

/** A prompt that was read after a hole, before any event said which turn it is in. */
interface AdriftPrompt {
  words: string
  queued: Queued | undefined
  /** Another hole follows it, so the next turn that is named may be a later one than its own. */
  isCutOff: boolean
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
  private readonly queue = new PromptQueue()
  /** Events are missing, and none since has said which turn it is in. */
  private isAdrift = false
  private adriftPrompts: AdriftPrompt[] = []
  private endsInHole = false

  hole(): void {
    const turn = this.turns.at(-1)
    if (turn && !turn.hasEnded) markHole(turn)
    for (const prompt of this.adriftPrompts) prompt.isCutOff = true
    this.queue.hole()
    this.isAdrift = this.endsInHole = true
  }

  see(event: LogEvent, seq: number): void {
    this.endsInHole = false
    const number = turnNamedBy(event)
    if (number !== undefined) this.reach(number, event.type === 'turn/start')
    const turn = this.turns.at(-1)
    if (event.type === 'agent/inbox/spliced') this.queue.splice(dataOf(event), seq)
    else if (isLossNote(event)) this.queue.filledHole()
    else if (isFromPerson(event)) this.seePrompt(event, turn)
    else if (event.type === 'user/message') this.queue.sent(dataOf(event))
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
    if (this.isAdrift) {
      const next = lastRead + Number(this.endsInHole && this.queue.hasStranded)
      const last = previews.reduce(
        (most, { turn }) => (turn - lastRead > MAX_SKIPPED ? most : Math.max(most, turn)),
        next,
      )
      if (last > lastRead) this.reach(last, false, false)
    }
    const losses = this.turns.flatMap((turn) => lossIn(turn, byTurn.get(turn.number)) ?? [])
    return this.endsInHole ? [...losses, { turn: this.turns.at(-1)?.number ?? 0, lost: 'tail' }] : losses
  }

  /** A person's messages that are in the inbox, and neither in the conversation nor quoted by one of these losses. */
  unsent(losses: readonly Loss[]): UnsentPrompt[] {
    const quoted = new Set(losses.flatMap(({ prompt, promptFrom }) => (promptFrom === 'inbox' ? prompt : [])))
    return this.queue.neverShown.filter(
      ({ content, perhapsSent }) => !(perhapsSent && quoted.has(textOf(content).trim())),
    )
  }

  /** Goes on to the turn `number`. `isNamed` says that an event names it, so that no later turn can have begun. */
  private reach(number: number, isStart: boolean, isNamed = true): void {
    const before = this.turns.at(-1)
    const last = before?.number ?? 0
    const from = this.isAdrift && number - last <= MAX_SKIPPED ? last + 1 : number
    const count = number > last ? number - from + 1 : 0
    const lostStarts = this.isAdrift ? Math.max(0, count - Number(isStart)) : 0
    const starters = this.isAdrift ? this.queue.takeLost(lostStarts, isNamed && from === last + 1) : []
    for (let index = 0; index < count; index++) {
      const turn: Turn = {
        number: from + index,
        queued: index < lostStarts ? starters[index] : this.queue.take(),
        messages: 0,
        hasEnded: false,
        isAnswered: false,
        holes: { atStart: false, atEnd: false, anywhere: false },
      }
      if (index < lostStarts) markHole(turn)
      this.turns.push(turn)
    }
    if (!this.isAdrift) return
    const end = this.turns.length - (count - lostStarts)
    const candidates = this.turns.slice(end - lostStarts - Number(before?.hasEnded === false), end)
    this.placeAdriftPrompts(candidates.length > 0 ? candidates : this.turns.slice(-1), isNamed)
    this.isAdrift = false
  }

  /** Gives each to one of the turns that the holes touch, where it is certain which. */
  private placeAdriftPrompts(candidates: readonly Turn[], isLastNamed: boolean): void {
    for (const { words, queued, isCutOff } of this.adriftPrompts.splice(0)) {
      const isInLast = isLastNamed && (!isCutOff || candidates.length === 1)
      const turn = isInLast ? candidates.at(-1) : candidates.find((other) => queued && other.queued === queued)
      if (turn) turn.prompt ??= words
    }
  }

  private seePrompt(event: LogEvent, turn: Turn | undefined): void {
    const queued = this.queue.sent(dataOf(event), this.isAdrift ? undefined : turn?.queued)
    // Joining makes a copy. A slice would keep the whole message alive.
    const words = [...clip(textOf(dataOf(event).content).trim(), FIRST_WORDS)].join('')
    if (this.isAdrift) this.adriftPrompts.push({ words, queued, isCutOff: false })
    else if (turn) {
      turn.prompt ??= words
      turn.isAnswered = turn.holes.atEnd = false
    }
  }
}

function markHole({ holes, messages, prompt }: Turn): void {
  holes.atStart ||= messages === 0 && prompt === undefined
  holes.atEnd = holes.anywhere = true
}

/** A queued prompt may have been withdrawn in the hole. The host's cache, if it has the turn, knows how it really began. */
export function agrees(queued: string, cached: string | undefined): boolean {
  const bare = (text: string): string => text.replace(/[\s…]/g, '')
  return cached === undefined || bare(queued).startsWith(bare(cached))
}

function lossIn(
  { number: turn, prompt, queued, isAnswered, holes }: Turn,
  preview: Preview | undefined,
): Loss | undefined {
  const isPromptLost = holes.atStart && prompt === undefined
  const isReplyLost = holes.atEnd && !isAnswered
  // A hole after the final reply took only the events that close the turn.
  const isOnlyEndLost = holes.atEnd && isAnswered && !isPromptLost
  if (!holes.anywhere || isOnlyEndLost) return undefined
  const fromInbox = agrees(wordsOf(queued), preview?.prompt) ? wordsOf(queued) : ''
  const recovered = isPromptLost ? fromInbox || preview?.prompt : undefined
  const words = prompt ?? recovered
  return {
    turn,
    lost: isPromptLost ? (isReplyLost ? 'turn' : 'prompt') : isReplyLost ? 'reply' : 'part',
    ...(words && { prompt: words }),
    ...(recovered && { promptFrom: fromInbox ? 'inbox' : 'cache' }),
    ...(isReplyLost && preview?.reply && { reply: preview.reply }),
  }
}
