import measure from 'fast-string-truncated-width'

/** The columns that a text takes in a terminal. Chinese characters and emoji take two, and colour codes none. */
export function displayWidth(text: string): number {
  return measure(text).width
}

export function padEnd(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - displayWidth(text)))
}

/** The text if it fits, and otherwise its start with an ellipsis. It must have no colour codes. */
export function cutTo(text: string, width: number): string {
  if (displayWidth(text) <= width) return text
  // The library's cut can come a character late beside Chinese punctuation, or fall inside a rare Chinese character.
  for (let limit = width; limit > 1; limit--) {
    const start = text.slice(0, measure(text, { limit, ellipsis: '…' }).index).replace(/[\ud800-\udbff]$/, '')
    if (displayWidth(start) < width) return `${start}…`
  }
  return '…'
}

/** Like `cutTo`, but keeps the end of the text. */
export function cutStartTo(text: string, width: number): string {
  if (displayWidth(text) <= width) return text
  const kept = [...text].slice(-width)
  while (kept.length > 0 && displayWidth(kept.join('')) >= width) kept.shift()
  return `…${kept.join('')}`
}
