import { isCount } from '../json.ts'
import { dataOf, isHumanMessage, isReplacement, messageOf, textOf } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import { plural, printableLines } from '../text/words.ts'
import { Repeats, readPassages } from './read.ts'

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

const graphemes = new Intl.Segmenter()

/** At most `most` UTF-16 units, cut between whole characters: an emoji or an accented letter stays in one piece. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text
  if (most < 1) return ''
  const cut = graphemes.segment(text.slice(0, most + 16)).containing(most - 1)?.index ?? 0
  return `${text.slice(0, cut)}…`
}

function asText(rounds: readonly Round[], omitted: number): string {
  const parts = rounds.flatMap(({ user, assistant }) => [`User: ${user}`, `Assistant: ${assistant || '(no reply)'}`])
  return [...(omitted > 0 ? [`[${plural(omitted, 'earlier round')} omitted]`] : []), ...parts]
    .map((part) => `${part}\n`)
    .join('\n')
}

/** The oldest rounds go first. If the newest alone is too long, its two items share what room there is. */
function fitted(all: readonly Round[], total: number, maxChars: number): Omit<Recall, 'holes'> {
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

/** The last rounds. Only what a person typed counts, so that recalled text, once injected, cannot feed itself. */
export async function recallRounds(
  file: LogFile,
  { rounds: most, maxChars, maxItemChars }: RecallLimits,
): Promise<Recall> {
  const last: Round[] = []
  const repeats = new Repeats()
  // A little more than fits, so that the cut can see the whole of its last character.
  const start = (text: string): string => text.slice(0, maxItemChars + 32)
  let total = 0
  let holes = 0
  let turn: number | null = null
  let open: Round | undefined
  await readPassages(file, (passage) => {
    // What follows a hole may belong to any later turn.
    if (passage.kind === 'hole' && open?.assistant) open = undefined
    if (passage.kind === 'hole') holes++
    // A second process may have closed a turn that then goes on to its reply.
    if (passage.kind === 'branch') open = last.at(-1)
    if (passage.kind !== 'event') return
    const { event } = passage
    const named = dataOf(event).turn
    const isReply = event.type === 'assistant/message' && !isReplacement(event)
    const startsOther = open && open.turn !== null && (event.type === 'turn/start' || (isReply && named !== open.turn))
    if (event.type === 'turn/end' || startsOther) open = undefined
    if (event.type === 'turn/end') turn = null
    else if (event.type === 'turn/start' || event.type === 'step/start') turn = isCount(named) ? named : null
    if (open) open.turn ??= turn
    if (!(isReply || isHumanMessage(event)) || repeats.has(passage)) return
    const text = start(textOf(messageOf(event).content).trim())
    if (isReply) {
      if (open && text) open.assistant = text
    } else if (open) open.user = start(`${open.user}\n${text}`)
    else {
      open = { turn, user: text, assistant: '' }
      total++
      if (last.push(open) > Math.min(most, maxChars)) last.shift()
    }
  })
  const item = (text: string): string => clip(printableLines(text), maxItemChars)
  return {
    ...fitted(
      last.map((round) => ({ ...round, user: item(round.user), assistant: item(round.assistant) })),
      total,
      maxChars,
    ),
    holes,
  }
}
