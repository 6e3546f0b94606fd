import { stripVTControlCharacters } from 'node:util'
import { displayWidth } from './width.ts'

export const LINE_WIDTH = 80

/** A word with the spaces before it. Chinese may break after any character, but not before a closing sign. */
const WORD = / *[（“]*(?:[\u4e00-\u9fff]|[^ \u4e00-\u9fff（“，。：；、？）”]*)[，。：；、？）”]*/g

/** Breaks a line between words, and keeps its indent. A word that is too long, such as a path, stays whole. */
export function wrapped(line: string): string[] {
  const indent = /^ */.exec(line)?.[0] ?? ''
  const lines: string[] = []
  let current = ''
  for (const word of line.match(WORD) ?? []) {
    if (current === '' || displayWidth(stripVTControlCharacters(current + word)) <= LINE_WIDTH) current += word
    else {
      lines.push(current)
      current = (indent && `${indent}  `) + word.trimStart()
    }
  }
  return [...lines, current]
}
