import { dict } from '../json.ts'
import { OUR_NAME } from './drafts.ts'

const OPENING = `[${OUR_NAME} removed `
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
