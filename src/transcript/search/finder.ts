import { dict, isCount, list, name, parseJson } from '../../json.ts'
import type { LogEvent } from '../../log/events.ts'
import { dataOf, isFromPerson, isReplacement, messageOf, resultContent, textOf } from '../../log/events.ts'
import type { LogFile } from '../../log/file.ts'
import { readPassages } from '../read.ts'
import type { Pattern, Place } from './pattern.ts'
import { skim } from './skim.ts'

/** `queued` is a prompt that never reached the conversation, and `context` what the host or a teammate put into it. */
export type MatchRole = 'user' | 'assistant' | 'queued' | 'title' | 'tool' | 'context'

export interface Match {
  session: string
  title: string | null
  /** `null` before the first turn. */
  turn: number | null
  seq: number
  role: MatchRole
  excerpt: string
}

export interface Query {
  text: string
  regex: boolean
  tools: boolean
  limit: number
}

export interface SessionMatches {
  matches: Match[]
  total: number
  /** Part of the log could not be read. */
  hasHoles: boolean
}

interface Saying extends Pick<Match, 'turn' | 'seq' | 'role'> {
  text: string
  /** The id of a prompt, which its copy in the queue has too. */
  id?: unknown
}

const MARGIN = 60
const BATCH_CHARACTERS = 256 * 1024
const LANDMARKS = '"(?:turn/start|session/title)"'
const SPEECH = '"(?:(?:user|assistant|steering)/message|agent/inbox/spliced)"'

function excerptOf(text: string, [start, length]: Place): string {
  const [from, to] = [Math.max(0, start - MARGIN), start + Math.min(length, 4 * MARGIN) + MARGIN]
  const words = text
    .slice(from, to)
    .replace(/^\p{Cs}|\p{Cs}$/gu, '')
    .replace(/\s+/g, ' ')
    .trim()
  // Joining makes a copy. A slice would keep the whole message alive.
  return [from > 0 ? '…' : '', ...words, to < text.length ? '…' : ''].join('')
}

function callsIn(event: LogEvent): string {
  const inputs = list(messageOf(event).content).flatMap((block) => name(dict(block).arguments) ?? [])
  // The arguments are JSON, in which a line break or a quote is not what a person would type.
  const plain = (input: string): unknown[] => [...Object.values(dict(parseJson(input))).filter(name), input]
  return inputs.flatMap(plain).join('\n')
}

/** Collects the matches of one log. */
class Finder {
  title: string | undefined
  readonly counted = new Set<unknown>()
  readonly found = new Map<unknown, Omit<Match, 'session' | 'title'>>()
  private turn: number | null = null
  private batch: Saying[] = []
  private characters = 0

  constructor(
    private readonly pattern: Pattern,
    private readonly query: Query,
  ) {}

  see(event: LogEvent, format: number): void {
    const data = dataOf(event)
    const seq = isCount(event.seq) ? event.seq : 0
    if (isCount(data.turn) && !isReplacement(event)) this.turn = data.turn
    if (event.type === 'session/title') this.title = name(data.title) ?? this.title
    for (const saying of this.sayingsIn(event, format)) {
      if (saying.text === '') continue
      const isForNext = saying.role === 'queued' && data.target === 'next-turn'
      this.batch.push({ turn: isForNext ? (this.turn ?? 0) + 1 : this.turn, seq, ...saying })
      this.characters += saying.text.length
    }
    if (this.characters >= BATCH_CHARACTERS) this.flush()
  }

  flush(): void {
    const places = this.batch.length > 0 ? this.pattern.find(this.batch.map(({ text }) => text)) : []
    for (const [index, { text, id, ...where }] of this.batch.entries()) {
      const place = places[index]
      if (!place) continue
      const key = id ?? `${where.seq} ${where.role}`
      this.counted.add(key)
      this.found.delete(key)
      if (this.found.size < this.query.limit) this.found.set(key, { ...where, excerpt: excerptOf(text, place) })
    }
    this.batch = []
    this.characters = 0
  }

  private sayingsIn(event: LogEvent, format: number): Omit<Saying, 'turn' | 'seq'>[] {
    const { tools } = this.query
    const { content, id } = messageOf(event)
    switch (event.type) {
      case 'user/message':
        if (isFromPerson(event)) return [{ role: 'user', text: textOf(content), id }]
        return tools ? [{ role: 'context', text: textOf(content) }] : []
      case 'assistant/message':
        return [
          { role: 'assistant', text: textOf(content) },
          { role: 'tool', text: tools ? callsIn(event) : '' },
        ]
      case 'tool/result':
        return tools && !isReplacement(event) ? [{ role: 'tool', text: textOf(resultContent(event, format)) }] : []
      case 'agent/inbox/spliced':
        return list(dataOf(event).inserted)
          .map(dict)
          .filter(({ source }) => dict(source).kind === 'user')
          .map((prompt) => ({ role: 'queued', text: textOf(prompt.content), id: prompt.id }))
      default:
        return []
    }
  }
}

function sieveFor({ sieve }: Pattern, { text, tools }: Query): string {
  // In the arguments of a call, such characters are escaped twice.
  const isExact = sieve !== undefined && !(tools && /["\\/\p{Cc}]/u.test(text))
  return [LANDMARKS, ...(isExact ? [sieve] : [SPEECH, ...(tools ? ['"tool/result"'] : [])])].join('|')
}

export async function searchLog(
  file: LogFile,
  session: string,
  pattern: Pattern,
  query: Query,
): Promise<SessionMatches> {
  let finder = new Finder(pattern, query)
  let hasHoles = false
  if (!(await skim(file, sieveFor(pattern, query), (event, format) => finder.see(event, format)))) {
    finder = new Finder(pattern, query)
    await readPassages(file, (passage) => {
      if (passage.kind === 'event') finder.see(passage.event, passage.format)
      hasHoles ||= passage.kind === 'hole'
    })
  }
  finder.flush()
  const { title = null } = finder
  const matches = Array.from(finder.found.values(), (match) => ({ session, title, ...match }))
  // A title is most often the start of a prompt, so it counts only where nothing else does.
  const [inTitle] = title !== null && finder.counted.size === 0 ? pattern.find([title]) : []
  if (title !== null && inTitle)
    matches.push({ session, title, turn: null, seq: 0, role: 'title', excerpt: excerptOf(title, inTitle) })
  return { matches, total: Math.max(finder.counted.size, matches.length), hasHoles }
}
