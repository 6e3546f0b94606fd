// The lines in which a summary of ours quotes a prompt or a reply. `compact` writes them, and `trim` can empty them.

import { name, parseJson } from '../../json.ts'

export type Speaker = 'User' | 'Assistant'

export interface Quote {
  turn: number
  speaker: Speaker
  /** The start of the line, up to the words. */
  label: string
  /** `undefined` if a stand-in has taken their place. */
  words: string | undefined
}

export function quoteLabel(turn: number, speaker: Speaker): string {
  return `Turn ${turn}, ${speaker}: `
}

/** As JSON the words stay on one line, so that nothing in them can pass for another quote. */
export function quoteLine(turn: number, speaker: Speaker, words: string): string {
  return quoteLabel(turn, speaker) + JSON.stringify(words)
}

export function quoteIn(line: string): Quote | undefined {
  const [label, turn, speaker] = /^Turn (\d+), (User|Assistant): /.exec(line) ?? []
  if (label === undefined) return undefined
  return { turn: Number(turn), speaker: speaker as Speaker, label, words: name(parseJson(line.slice(label.length))) }
}
