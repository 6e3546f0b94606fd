import { rangesHold, type SeqRange } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import { scanLog } from '../log/layout.ts'
import { turnNamedBy } from './outline.ts'

/** The turns in which these events lie. An event between two turns belongs to neither. */
export async function turnsHolding(file: LogFile, seqs: readonly SeqRange[]): Promise<number[]> {
  if (seqs.length === 0) return []
  const turns = new Set<number>()
  let openTurn: number | undefined
  await scanLog(file, {
    begin() {},
    row({ event, seq }) {
      openTurn = turnNamedBy(event) ?? openTurn
      if (openTurn !== undefined && rangesHold(seqs, seq)) turns.add(openTurn)
      if (event.type === 'turn/end') openTurn = undefined
    },
  })
  return [...turns]
}
