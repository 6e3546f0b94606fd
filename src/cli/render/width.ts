const WIDE = /[\u2e80-\u303e\u3041-\u9fff\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe4f\uff01-\uff60\u{20000}-\u{3fffd}]/u

/** The columns that our own words take. It loads nothing, and knows nothing of emoji: for text from logs use `table`. */
export function displayWidth(text: string): number {
  let width = 0
  for (const character of text) width += WIDE.test(character) ? 2 : 1
  return width
}

export function padEnd(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - displayWidth(text)))
}

export function padStart(text: string, width: number): string {
  return ' '.repeat(Math.max(0, width - displayWidth(text))) + text
}

/** The start of the text that fits. */
export function cutTo(text: string, width: number): string {
  let kept = ''
  let used = 0
  for (const character of text) {
    used += displayWidth(character)
    if (used > width) break
    kept += character
  }
  return kept
}
