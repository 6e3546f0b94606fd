// What a move may look at when it draws its arguments, and the draws that several moves share.
import type { Random } from '../../fixtures/builder/random.ts'
import type { StoredLog } from './logs.ts'
import type { Machines } from './machines.ts'
import type { HomeState } from './state.ts'

/** A command that wrote, with the home on both sides of it. */
export interface Operation {
  id: string
  kind: string
  sessions: string[]
  before: HomeState
  after: HomeState
  /** It has been undone or pruned, or it kept no backup. */
  isSpent: boolean
}

export interface Scene extends Machines {
  random: Random
  /** The move's place in the sequence, which gives its new names and markers. */
  step: number
  state: HomeState
  operations: readonly Operation[]
  /** The session that most moves aim at, since harm comes from commands that meet. */
  focus: string
  /** The sessions that the sequence has damaged on the other machine. */
  damagedThere: Set<string>
}

export function aim({ random, focus }: Scene, logs: readonly StoredLog[]): StoredLog | undefined {
  const focused = logs.find(({ id }) => id === focus)
  return focused && random.chance(0.7) ? focused : random.pick(logs)
}

/** The words of an option, with this probability. */
export function maybe({ random }: Scene, probability: number, ...words: string[]): string[] {
  return random.chance(probability) ? words : []
}
