import type { Text } from '../../text/text.ts'
import { printable } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'

const BORDERS =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle'
/** cli-table3 takes time that grows with the square of its rows, so past this many it only measures the cells. */
const MOST_DRAWN = 50

function padded(rows: readonly string[][], widthOf: (text: string) => number): string[] {
  const sizes = rows.map((row) => row.map(widthOf))
  const widest = sizes.reduce((most, row) => row.map((size, column) => Math.max(size, most[column] ?? 0)))
  const gap = (row: number, column: number): string =>
    ' '.repeat(Number(widest[column]) - Number(sizes[row]?.[column]) + 2)
  return rows.map((cells, row) => cells.map((cell, column) => cell + gap(row, column)).join(''))
}

/** Columns that line up whatever the width of their characters. Cells are text from logs, and are escaped here. */
export async function table(
  head: readonly Text[],
  rows: readonly string[][],
  { colour, say }: Terminal,
): Promise<string[]> {
  const { default: Table } = await import('cli-table3')
  const chars = Object.fromEntries(BORDERS.split(' ').map((border) => [border, '']))
  const style = { 'padding-left': 0, 'padding-right': 2, head: [], border: [] }
  const draw = (cells: string[][]): InstanceType<typeof Table> => {
    const drawn = new Table({ chars, style })
    drawn.push(...cells)
    return drawn
  }
  const all = [head.map(say), ...rows].map((row) => row.map(printable))
  // Its `width` is the length of its first line, which here is padding as wide as the text.
  const widthOf = (text: string): number => (/^[ -~]*$/.test(text) ? text.length : draw([[''], [text]]).width - 2)
  const lines = all.length <= MOST_DRAWN ? draw(all).toString().split('\n') : padded(all, widthOf)
  return lines.map((line, index) => (index === 0 ? colour.dim(line.trimEnd()) : line.trimEnd()))
}
