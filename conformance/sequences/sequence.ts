// Draws and plays one sequence, and stops at its first fault.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { Random } from '../../fixtures/builder/random.ts'
import { emptyHome } from '../host.ts'
import { type Result, runCommand } from './command.ts'
import { HAPPENINGS } from './happenings.ts'
import { complaintsAbout } from './invariants.ts'
import { complaintsOfHost } from './last-word.ts'
import { copyHome, type Machines } from './machines.ts'
import { COMMANDS, type CommandMove, type Drawn, type Move } from './moves.ts'
import { maybe, type Operation, type Scene } from './scene.ts'
import { changedFiles, fingerprints, stateOf } from './state.ts'

const COMMANDS_IN_A_SEQUENCE = 20
const MOVES: Record<string, Move> = { ...COMMANDS, ...HAPPENINGS }

/** A move that was made. */
export interface Step {
  kind: string
  label: string
  /** For a command. */
  effect?: 'wrote' | 'refused' | 'changed nothing'
}

export interface Story {
  seed: number
  steps: Step[]
  /** The folder that holds its homes. */
  folder: string
  fault?: string
}

function nextKind(random: Random, last: Step | undefined): string {
  const likely = last && MOVES[last.kind]?.followedBy
  if (likely && random.chance(0.5)) return random.pick(likely)
  let left = random.next() * Object.values(MOVES).reduce((sum, { weight }) => sum + weight, 0)
  for (const [kind, { weight }] of Object.entries(MOVES)) {
    left -= weight
    if (left < 0) return kind
  }
  return 'undo'
}

function effectOf({ exit, report }: Result, changed: readonly string[]): Step['effect'] {
  if (exit === 2) return 'refused'
  return changed.length > 0 || report?.operation || report?.pruned?.length ? 'wrote' : 'changed nothing'
}

function requireNone(complaints: readonly string[]): void {
  assert.ok(complaints.length === 0, complaints.slice(0, 5).join('\n'))
}

class Sequence {
  private readonly operations: Operation[] = []

  constructor(
    private readonly story: Story,
    private readonly scene: Scene,
  ) {
    scene.operations = this.operations
  }

  async play(): Promise<void> {
    const { story, scene } = this
    for (; story.steps.filter(({ effect }) => effect).length < COMMANDS_IN_A_SEQUENCE; scene.step++) {
      // The host's logs differ a little from run to run. With a generator for each step, that cannot shift later draws.
      scene.random = new Random(story.seed * 1000 + scene.step)
      const known = new Set(scene.state.logs.map(({ id }) => id))
      await this.move(nextKind(scene.random, story.steps.at(-1)))
      // Work on a session that has just arrived is what an undo of its arrival must cope with.
      const arrivals = scene.state.logs.filter(({ id }) => !known.has(id))
      if (arrivals.length > 0 && scene.random.chance(0.5)) scene.focus = scene.random.pick(arrivals).id
    }
    // Every fault that is left comes from the sequence's own damage, or a command would have been blamed for it.
    if (scene.state.faults.size > 0) await this.command('repair', { argv: ['repair', '--yes'] })
    requireNone(await complaintsOfHost(scene.here, scene.state.logs))
  }

  private async move(kind: string): Promise<void> {
    const { story, scene } = this
    const command = COMMANDS[kind]?.draw(scene)
    if (command) return this.command(kind, { ...command, argv: [...command.argv, ...maybe(scene, 0.03, '--dry-run')] })
    const happening = HAPPENINGS[kind]?.draw(scene)
    if (!happening) return
    story.steps.push({ kind, label: `(${happening.label})` })
    await happening.happen()
    scene.state = await stateOf(scene.here)
  }

  private async command(kind: string, command: Drawn): Promise<void> {
    const { story, scene } = this
    const move = COMMANDS[kind] as CommandMove
    const step: Step = { kind, label: `${command.argv.join(' ')}${command.input ? ` <<< ${command.input}` : ''}` }
    story.steps.push(step)
    const [before, filesThere] = [scene.state, fingerprints(scene.there)]
    const excused = move.bringsFaultsOf?.(scene, command) ?? []
    const result = await runCommand(command, scene.here, path.join(story.folder, 'scratch'))
    const after = await stateOf(scene.here)
    scene.state = after
    step.effect = effectOf(result, changedFiles(before.files, after.files))
    step.label += `  # ${result.report?.operation ?? step.effect}${result.report?.error ? `: ${result.report.error.message.split('\n')[0]}` : ''}`
    const changedThere = changedFiles(filesThere, fingerprints(scene.there))
    requireNone(complaintsAbout({ move, command, result, before, after, excused, changedThere }))
    this.remember(command, result, { kind, before, after })
  }

  /** Keeps the list that `undo` draws from. */
  private remember(
    command: Drawn,
    { exit, report = {} }: Result,
    facts: Pick<Operation, 'kind' | 'before' | 'after'>,
  ): void {
    const { operation: id, sessions = [], pruned = [], irreversible = false } = report
    for (const operation of this.operations) {
      const isUndone = exit === 0 && operation === command.undoes && !command.argv.includes('--session')
      if (isUndone || pruned.some((entry) => entry.id === operation.id)) operation.isSpent = true
    }
    const changed = sessions.filter(({ status }) => status === 'changed').map((session) => session.id)
    // The operation of a backup is in the other home.
    if (id && facts.kind !== 'backup') this.operations.push({ id, sessions: changed, isSpent: irreversible, ...facts })
  }
}

export async function playSequence(seed: number, recorded: Machines): Promise<Story> {
  const folder = emptyHome(`sequence-${seed}`)
  const story: Story = { seed, steps: [], folder }
  const here = copyHome(recorded.here, path.join(folder, 'here'))
  const there = copyHome(recorded.there, path.join(folder, 'there'))
  fs.mkdirSync(path.join(folder, 'scratch'))
  const random = new Random(seed)
  const state = await stateOf(here)
  assert.deepEqual([...state.faults], [], 'The recorded home must be sound.')
  // A child is the focus less often than a session that a person talks to.
  const focus = random.pick(state.logs.filter(({ isChild }) => !isChild || random.chance(0.4))).id
  const scene = {
    ...recorded,
    here,
    there,
    random,
    step: 0,
    state,
    operations: [],
    focus,
    damagedThere: new Set<string>(),
  }
  try {
    await new Sequence(story, scene).play()
  } catch (error) {
    story.fault = error instanceof assert.AssertionError ? error.message : String((error as Error).stack)
  }
  if (!process.env.KEEP) fs.rmSync(folder, { recursive: true })
  return story
}
