import { isCount } from '../json.ts'
import { isLossNote } from '../log/drafts.ts'
import { dataOf, isFromPerson, isReplacement, messageOf, textOf } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import type { Loss } from '../text/losses.ts'
import type { Language, Text } from '../text/text.ts'
import { clip, plural, printableLines } from '../text/words.ts'
import { type Memory, PassageOutline } from './losses.ts'

import { type Passage, Repeats, readPassages, type StoredEvent } from './read.ts'

export interface RecallLimits {
  rounds: number
  maxChars: number
  maxItemChars: number
}

export const RECALL_DEFAULTS: RecallLimits = { rounds: 3, maxChars: 4000, maxItemChars: 800 }

/** The messages that a person sent in one turn, and that turn's final reply. */
export interface Round {
  turn: number | null
  user: string
  /** Empty if the turn has no reply. */
  assistant: string
  /** Those of the two that are lost from the log, and came from its inbox or the host's cache. The cache keeps only a start. */
  recovered?: ('user' | 'assistant')[]
  /** Something in this round, or right after it, could not be read. */
  gap?: true
}

export interface Recall {
  rounds: Round[]
  /** Earlier rounds that are left out. */
  omitted: number
  /** Places where events could not be read, and rounds may be missing. */
  holes: number
  /** The same as text for a prompt. */
  text: string
}

function roundLines({ user, assistant, recovered, gap }: Round, language: Language): string[] {
  const mark = (side: 'user' | 'assistant'): string =>
    recovered?.includes(side) ? { en: ' (recovered)', zh: '（已找回）' }[language] : ''
  const [asked, answered] = [mark('user'), mark('assistant')]
  const lines: Text[] = [
    { en: `User${asked}: ${user || (gap ? '(lost)' : '')}`, zh: `用户${asked}：${user || (gap ? '（已丢失）' : '')}` },
    { en: `Assistant${answered}: ${assistant || '(no reply)'}`, zh: `助手${answered}：${assistant || '（没有回复）'}` },
    ...(gap ? [{ en: '[part of the log is missing here]', zh: '[此处缺失一部分日志]' }] : []),
  ]
  return lines.map((line) => line[language])
}

function textIn(language: Language): (rounds: readonly Round[], omitted: number) => string {
  return (rounds, omitted) => {
    const earlier = { en: `[${plural(omitted, 'earlier round')} omitted]`, zh: `[已省略更早的 ${omitted} 轮]` }
    const lines = [
      ...(omitted > 0 ? [earlier[language]] : []),
      ...rounds.flatMap((round) => roundLines(round, language)),
    ]
    return lines.map((line) => `${line}\n`).join('\n')
  }
}

/** The oldest rounds go first. If the newest alone is too long, its two items share what room there is. */
function fitToSize(all: readonly Round[], total: number, maxChars: number, language: Language): Omit<Recall, 'holes'> {
  const asText = textIn(language)
  let length = 0
  const rounds: Round[] = []
  for (const round of all.toReversed()) {
    length += asText([round], 0).length + 1
    if (rounds.length > 0 && length + asText([], total - rounds.length - 1).length > maxChars) break
    rounds.unshift(round)
  }
  const omitted = total - rounds.length
  const [only] = rounds
  if (only && asText(rounds, omitted).length > maxChars) {
    const room = maxChars - asText([{ ...only, user: '', assistant: '' }], omitted).length
    if (room < 2) return { rounds: [], omitted: total, text: clip(asText([], total), maxChars) }
    const user = clip(only.user, Math.max(room >> 1, room - only.assistant.length))
    rounds[0] = { ...only, user, assistant: clip(only.assistant, room - user.length) }
  }
  return { rounds, omitted, text: asText(rounds, omitted) }
}

/** Collects the last rounds. Only what a person typed counts, so that recalled text, once injected, cannot feed itself. */
class Rounds {
  readonly last: Round[] = []
  total = 0
  holes = 0
  private readonly repeats = new Repeats()
  /** The last replies of turns that have no prompt. They count only if the prompt was lost. */
  private readonly unprompted = new Map<number, string>()
  private turn: number | null = null
  private open: Round | undefined

  constructor(
    private readonly most: number,
    private readonly maxItemChars: number,
  ) {}

  see(passage: Passage): void {
    if (passage.kind === 'hole' || (passage.kind === 'event' && isLossNote(passage.event)))
      this.hole(passage.kind === 'hole')
    // A second process may have closed a turn that then goes on to its reply.
    else if (passage.kind === 'branch') this.open = this.last.at(-1)
    else if (passage.kind === 'event') this.event(passage)
  }

  /** Puts in the words that only the inbox or the cache still has. */
  recover({ turn, lost, prompt = '', promptFrom, reply }: Loss): void {
    const isPromptLost = lost === 'turn' || lost === 'prompt'
    const at = this.last.findLastIndex((round) => (round.turn ?? 0) <= turn)
    const answer = this.unprompted.get(turn) ?? ''
    const isNew = this.last[at]?.turn !== turn && isPromptLost && Boolean(prompt || reply || answer)
    if (isNew) this.total++
    // It is older than the rounds that are kept.
    if (at < 0 && this.total > this.last.length + Number(isNew)) return
    if (isNew) this.last.splice(at + 1, 0, { turn, user: this.start(prompt), assistant: answer })
    const round = this.last[at + Number(isNew)]
    if (!round) return
    round.gap = true
    if (round.turn !== turn) return
    if (reply) round.assistant = this.start(reply)
    const recovered = [...(isNew && promptFrom ? (['user'] as const) : []), ...(reply ? (['assistant'] as const) : [])]
    if (recovered.length > 0) round.recovered = recovered
  }

  /** A little more than fits, so that the cut can see the whole of its last character. */
  private start(text: string): string {
    return text.slice(0, this.maxItemChars + 32)
  }

  private hole(isOpen: boolean): void {
    // What follows a hole may belong to any later turn.
    if (isOpen && this.open?.assistant) this.open = undefined
    this.holes++
    const round = this.last.at(-1)
    if (round) round.gap = true
  }

  private event(passage: StoredEvent): void {
    const { event } = passage
    const named = dataOf(event).turn
    const isReply = event.type === 'assistant/message' && !isReplacement(event)
    const { open: before } = this
    const startsOther =
      before && before.turn !== null && (event.type === 'turn/start' || (isReply && named !== before.turn))
    if (event.type === 'turn/end' || startsOther) this.open = undefined
    if (event.type === 'turn/end') this.turn = null
    else if (event.type === 'turn/start' || event.type === 'step/start') this.turn = isCount(named) ? named : null
    const { open } = this
    if (open) open.turn ??= this.turn
    if (!(isReply || isFromPerson(event)) || this.repeats.has(passage)) return
    const text = this.start(textOf(messageOf(event).content).trim())
    if (isReply && open && text) open.assistant = text
    else if (isReply && text && isCount(named)) this.unprompted.set(named, text)
    else if (!isReply && open) open.user = this.start(`${open.user}\n${text}`)
    else if (!isReply) {
      this.open = { turn: this.turn, user: text, assistant: '' }
      this.total++
      if (this.last.push(this.open) > this.most) this.last.shift()
    }
    if (this.unprompted.size > this.most) this.unprompted.delete(this.unprompted.keys().next().value as number)
  }
}

export async function recallRounds(
  file: LogFile,
  { rounds: wanted, maxChars, maxItemChars }: RecallLimits,
  memory: Memory,
  language: Language,
): Promise<Recall> {
  const most = Math.min(wanted, maxChars)
  const rounds = new Rounds(most, maxItemChars)
  const outline = new PassageOutline(memory)
  await readPassages(file, (passage) => {
    rounds.see(passage)
    outline.see(passage)
  })
  if (outline.unseenTail) rounds.see(outline.unseenTail)
  for (const loss of outline.losses()) rounds.recover(loss)
  const item = (text: string): string => clip(printableLines(text), maxItemChars)
  const last = rounds.last
    .slice(-most)
    .map((round) => ({ ...round, user: item(round.user), assistant: item(round.assistant) }))
  return { ...fitToSize(last, rounds.total, maxChars, language), holes: rounds.holes }
}
