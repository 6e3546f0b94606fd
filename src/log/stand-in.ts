import { dict } from '../json.ts'
import { OUR_NAME } from './drafts.ts'

const OPENING = `[${OUR_NAME} removed `
/** How a summary that `compact` wrote begins. */
export const DIGEST_OPENING = `[${OUR_NAME} hid the earlier part of this conversation to make room.`
/** How it begins once a split has given the turns new numbers. */
export const MOVED_OPENING = `[${OUR_NAME} moved the earlier part of this conversation away. Turns have their old numbers here.`
const STAND_IN = new RegExp(`^(?:\\{"trimmed":")?\\${OPENING}.{1,40} here, after turn (\\d+)\\.`)

/** What `trim` leaves. It names the log's last turn, so that a failure up to then is known to be dealt with. */
export function standInText(what: string, lastTurn: number, start = ''): string {
  return `${OPENING}${what} here, after turn ${lastTurn}.${start && ` It began: ${start}`}]`
}

/** The turn after which the block was trimmed, if it is a stand-in. */
export function trimmedAfter(block: unknown): number | undefined {
  const text = dict(block).text ?? dict(block).arguments
  const turn = typeof text === 'string' && (text[0] === '[' || text[0] === '{') ? STAND_IN.exec(text)?.[1] : undefined
  return turn === undefined ? undefined : Number(turn)
}

/** The text with another number for the turn that it names, if it is a stand-in. */
export function withTurnShifted(text: string, shift: number): string {
  return text.replace(
    STAND_IN,
    (start, turn: string) => `${start.slice(0, -turn.length - 1)}${Math.max(1, Number(turn) + shift)}.`,
  )
}

/** The last turn after which the block, or a quote in it if it is a summary of ours, was trimmed. Else -1. */
export function lastTrimIn(block: unknown): number {
  const { text } = dict(block)
  if (typeof text !== 'string' || !text.startsWith(DIGEST_OPENING)) return trimmedAfter(block) ?? -1
  const quotes = text.split('\n').map((line) => ({ text: line.slice(line.indexOf(': ') + 2) }))
  return quotes.reduce((last, quote) => Math.max(last, trimmedAfter(quote) ?? -1), -1)
}
