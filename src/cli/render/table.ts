import type { Text } from '../../text/text.ts'
import { printable } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'
import { cutStartTo, cutTo, displayWidth, padEnd } from './width.ts'

const GAP = '  '
/** When no column is left to drop, those that can be shortened go down to this width. */
const NARROWEST = 8

/** A column's heading, and how it gives way in a narrow terminal. With no more than a heading, it stays whole. */
export interface Column extends Text {
  /** Its cells may be shortened to this width before any column is dropped. */
  shortensTo?: number
  /** The end of a cell says more than its start. */
  keepsEnd?: boolean
  /** It may be dropped. The lowest number goes first. */
  dropOrder?: number
}

interface Sized extends Column {
  index: number
  width: number
}

function totalWidth(widths: readonly number[]): number {
  return widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length)
}

/** The columns that fit, each with the width that is left for it. */
function fitted(all: readonly Sized[], room: number): Sized[] {
  const least = ({ width, shortensTo = width }: Sized): number => Math.min(width, shortensTo)
  let kept = all.map((column) => ({ ...column }))
  const droppable = kept.filter(({ dropOrder }) => dropOrder !== undefined)
  for (const column of droppable.sort((a, b) => Number(a.dropOrder) - Number(b.dropOrder)))
    if (totalWidth(kept.map(least)) > room) kept = kept.filter((other) => other !== column)
  for (const floor of [least, (): number => NARROWEST]) {
    while (totalWidth(kept.map(({ width }) => width)) > room) {
      const [widest] = kept
        .filter((column) => column.shortensTo !== undefined && column.width > floor(column))
        .sort((a, b) => b.width - a.width)
      if (!widest) break
      widest.width--
    }
  }
  return kept
}

/** Columns that line up and fit the terminal. Cells are text from logs, and are escaped here. */
export function table(columns: readonly Column[], rows: readonly string[][], terminal: Terminal): string[] {
  const { colour, say, width: room } = terminal
  const cells = [columns.map(say), ...rows].map((row) => row.map(printable))
  const sized = columns.map((column, index) => ({
    ...column,
    index,
    width: cells.reduce((widest, row) => Math.max(widest, displayWidth(row[index] ?? '')), 0),
  }))
  const shown = room === undefined ? sized : fitted(sized, room)
  const [heading = '', ...lines] = cells.map((row) =>
    shown
      .map(({ index, width, keepsEnd }) => padEnd((keepsEnd ? cutStartTo : cutTo)(row[index] ?? '', width), width))
      .join(GAP)
      .trimEnd(),
  )
  const dropped = columns.filter((_, index) => !shown.some((column) => column.index === index)).map(say)
  const hint = { en: `A wider window also shows: ${dropped.join(', ')}`, zh: `加宽窗口还可显示：${dropped.join('、')}` }
  return [colour.dim(heading), ...lines, ...(dropped.length > 0 ? [colour.dim(say(hint))] : [])]
}
