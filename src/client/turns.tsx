import type { ReactNode } from 'react'
import type { TurnState } from '../plugin/page/api.ts'
import { useDesk } from './desk.ts'

/** Each state has a sign and a border of its own, so that it can be told without its colour. */
const SIGNS = { whole: '✓', recovered: '↺', lost: '✕' }
const STATES = ['whole', 'recovered', 'lost'] as const
/** In a longer session, neighbours that fared alike share a cell. */
const MOST_SINGLE_CELLS = 16

interface Run extends TurnState {
  last: number
}

function runsOf(turns: readonly TurnState[]): Run[] {
  const runs: Run[] = []
  for (const turn of turns) {
    const run = runs.at(-1)
    if (run?.state === turn.state && run.note === turn.note) run.last = turn.turn
    else runs.push({ ...turn, last: turn.turn })
  }
  return runs
}

export function TurnStrip({ turns }: { turns: readonly TurnState[] }): ReactNode {
  const { words } = useDesk()
  const cells = turns.length > MOST_SINGLE_CELLS ? runsOf(turns) : turns.map((turn) => ({ ...turn, last: turn.turn }))
  const nameOf = ({ turn, last }: Run): string => (turn === last ? words.turn(turn) : words.turnRange(turn, last))
  return (
    <div className="surgeon-turns">
      <ol aria-label={words.turns}>
        {cells.map((cell) => {
          const name = `${nameOf(cell)}: ${words.turnState[cell.state]}`
          return (
            <li key={cell.turn} data-state={cell.state} aria-label={name} title={cell.note ?? name}>
              {SIGNS[cell.state]} {cell.turn === cell.last ? cell.turn : `${cell.turn}–${cell.last}`}
            </li>
          )
        })}
      </ol>
      <p className="surgeon-legend">
        {STATES.map((state) => {
          const count = turns.filter((turn) => turn.state === state).length
          return (
            count > 0 && <span key={state}>{`${SIGNS[state]} ${words.turnCount(count, words.turnState[state])}`}</span>
          )
        })}
      </p>
    </div>
  )
}
