import { printable } from '../../words.ts'
import type { Terminal } from '../terminal.ts'

const BORDERS =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle'
/** cli-table3 takes time that grows with the square of its rows, so a long table is made of several. */
const ROWS_AT_ONCE = 50

/** Columns that line up whatever the width of their characters. Cells are text from logs, and are escaped here. */
export async function table(head: string[], rows: readonly string[][], { colour }: Terminal): Promise<string[]> {
  const { default: Table } = await import('cli-table3')
  const chars = Object.fromEntries(BORDERS.split(' ').map((border) => [border, '']))
  const style = { 'padding-left': 0, 'padding-right': 2, head: [], border: [] }
  const draw = (cells: string[][], colWidths: number[] = []): InstanceType<typeof Table> => {
    const drawn = new Table({ chars, style, colWidths })
    drawn.push(...cells)
    return drawn
  }
  const all = [head, ...rows].map((row) => row.map(printable))
  const widthOf = (text: string): number => (/^[ -~]*$/.test(text) ? text.length + 2 : draw([[text]]).width)
  const widths = head.map((_, column) => all.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? '')), 3))
  const lines: string[] = []
  for (let at = 0; at < all.length; at += ROWS_AT_ONCE)
    lines.push(
      ...draw(all.slice(at, at + ROWS_AT_ONCE), [...widths])
        .toString()
        .split('\n'),
    )
  return lines.map((line, index) => (index === 0 ? colour.dim(line.trimEnd()) : line.trimEnd()))
}
