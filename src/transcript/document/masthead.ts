import { brief, isCount } from '../../json.ts'
import type { Language } from '../../text/text.ts'
import { clipped, grouped, plural } from '../../text/words.ts'
import type { Choice } from './narrator.ts'
import type { Masthead } from './parts.ts'
import type { Survey } from './turns.ts'

const TITLE_CHARS = 300

/** In this machine's time zone, which it names, since the reader may be in another. */
function dateOf(time: unknown, language: Language): string | undefined {
  if (!isCount(time) || Number.isNaN(new Date(time).getTime())) return undefined
  return new Date(time).toLocaleString(language, {
    year: 'numeric',
    month: 'short',
    day: 'numeric',
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
    timeZoneName: 'short',
  })
}

function extentOf({ turns: [first, to], language }: Choice, lastTurn: number): string {
  const last = Math.min(to, lastTurn)
  const all = grouped(lastTurn)
  if (first <= 1 && last === lastTurn) return { en: plural(lastTurn, 'turn'), zh: `共 ${all} 轮` }[language]
  return first === last
    ? { en: `Turn ${first} of ${all}`, zh: `第 ${first} 轮，共 ${all} 轮` }[language]
    : { en: `Turns ${first} to ${last} of ${all}`, zh: `第 ${first} 至 ${last} 轮，共 ${all} 轮` }[language]
}

/** It says what was left out by choice, so that nobody takes an excerpt for the whole. */
export function mastheadOf(id: string, survey: Survey, choice: Choice, lastTurn: number): Masthead {
  const { language, wordsOnly } = choice
  const facts = [
    dateOf(survey.createdAt, language),
    Array.from(survey.models, brief).join(', '),
    extentOf(choice, lastTurn),
    wordsOnly && { en: 'Prompts and replies only', zh: '仅含提问和回复' }[language],
    survey.title && id,
  ]
  return {
    title: clipped(survey.title ?? id, TITLE_CHARS),
    facts: facts.filter((fact): fact is string => Boolean(fact)),
  }
}
