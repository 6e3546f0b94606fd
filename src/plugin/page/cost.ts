// What a change costs and what it did, in turns.

import { describeLoss, type Language, type Outcome, type SessionReport, type WriteReport } from '../../index.ts'
import type { TurnState } from './api.ts'
import type { Remedy } from './remedies.ts'

const MOST_LOSSES = 3

function lossesIn(outcomes: readonly Outcome[], lang: Language): string[] {
  const all = outcomes.flatMap(({ losses = [] }) => losses.map((loss) => describeLoss(loss, lang)))
  const more = all.length - MOST_LOSSES
  const rest = { en: `Other losses: ${more}.`, zh: `另有 ${more} 处丢失。` }
  return more > 0 ? [...all.slice(0, MOST_LOSSES), rest[lang]] : all
}

export function notesOf({ sessions, notes }: Pick<WriteReport, 'sessions' | 'notes'>, lang: Language): string[] {
  return [...new Set([...lossesIn(sessions, lang), ...sessions.flatMap((outcome) => outcome.notes), ...notes])]
}

/** No note is left out, since any of them may tell of a change of access. */
export function costOf(remedy: Remedy, plan: Pick<WriteReport, 'sessions' | 'notes'>, lang: Language): string {
  const loses = remedy.removes || plan.sessions.some(({ losses = [], lost }) => losses.length + lost.length > 0)
  const lead = [
    ...(loses ? [] : [{ en: 'No turn is lost.', zh: '不会丢失任何一轮对话。' }]),
    remedy.effect ?? [],
  ].flat()
  return [...lead.map((text) => text[lang]), ...notesOf(plan, lang)].join(lang === 'zh' ? '' : ' ')
}

/** `repairs` are those of this session that still stand. It is `undefined` for a session that was never damaged. */
export function turnsOf(session: SessionReport, repairs: readonly Outcome[], lang: Language): TurnState[] | undefined {
  const states = new Map<number, TurnState>()
  const recovered = { en: 'It was recovered from a copy.', zh: '已从副本中找回。' }[lang]
  const mark = ({ losses = [] }: Pick<Outcome, 'losses'>): void => {
    for (const loss of losses) {
      const turn = loss.lost === 'tail' ? loss.turn + 1 : loss.turn
      states.set(turn, { turn, state: 'lost', note: describeLoss(loss, lang) })
    }
  }
  for (const repair of repairs) {
    for (const turn of repair.recovered?.flatMap(({ turns }) => turns) ?? [])
      states.set(turn, { turn, state: 'recovered', note: recovered })
    // Later prompts have taken the numbers behind a lost end.
    mark({ losses: repair.losses?.filter(({ lost }) => lost !== 'tail') ?? [] })
  }
  mark(session)
  if (states.size === 0 && !session.damage) return undefined
  // A damaged log may name any turn, so the numbers up to it are not counted out.
  const wholeTurnsLost = session.losses?.filter(({ lost }) => lost === 'turn').length ?? 0
  for (let turn = 1; turn <= session.turns + wholeTurnsLost; turn++)
    if (!states.has(turn)) states.set(turn, { turn, state: 'whole' })
  return [...states.values()].sort((a, b) => a.turn - b.turn)
}
