// What happens to the homes between commands: damage, and turns of the real host.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { randomWounds, type Wound, wounded } from '../wounds.ts'
import { isArchive } from './archives.ts'
import { frameStarts, readLogs } from './logs.ts'
import { IMAGES } from './machines.ts'
import type { Move } from './moves.ts'
import { aim, type Scene } from './scene.ts'
import { WHOLE_HOME } from './state.ts'
import { promptFor, type Visit, visitHome } from './web-host.ts'

export interface Happening extends Move {
  /** `undefined` if it cannot happen now. */
  draw(scene: Scene): { label: string; happen(): Promise<void> | void } | undefined
}

function drawWounds({ random }: Scene, bytes: Buffer): Wound[] {
  // A file cannot hold a bad sector, so such a wound becomes the zeros that a rescue tool leaves for it.
  const anywhere = randomWounds(bytes.length, random).map(
    (wound): Wound => (wound.kind === 'unreadable' ? { ...wound, kind: 'zero' } : wound),
  )
  // Damage near the end leaves a copy that still starts like a healthy one.
  const late = (random.pick(frameStarts(bytes).slice(-6)) ?? 0) + 12
  const nearEnd: Wound = { kind: 'garble', start: late, end: Math.min(bytes.length, late + 16) }
  return random.chance(0.4) && late < bytes.length ? [nearEnd] : anywhere
}

function damage(machine: 'here' | 'there', harm: 'wound' | 'empty'): Happening['draw'] {
  return (scene) => {
    const log = aim(scene, readLogs(scene[machine]))
    const bytes = log && fs.readFileSync(log.file)
    if (!log || !bytes?.length) return undefined
    const wounds = harm === 'wound' ? drawWounds(scene, bytes) : []
    const details = wounds.map(({ kind, start, end }) => `, ${kind} ${start}-${end} of ${bytes.length}`).join('')
    return {
      label: `${harm} ${log.id} ${machine}${details}`,
      happen() {
        fs.writeFileSync(log.file, harm === 'wound' ? wounded(bytes, wounds, scene.random).bytes : '')
        if (machine === 'there') scene.damagedThere.add(log.id)
      },
    }
  }
}

/** A person goes on with a session that `doctor` calls sound, forks it, or starts a new one. */
function drawTurn(scene: Scene): ReturnType<Happening['draw']> {
  const { random, state, step, here, projects } = scene
  const isDown = state.faults.has(WHOLE_HOME) || [...state.faults.values()].flat().some(({ takesDown }) => takesDown)
  const log = aim(
    scene,
    state.logs.filter(({ id, isChild }) => !isChild && !isArchive(id) && !state.faults.has(id)),
  )
  if (isDown || !log) return undefined
  const image = random.pick([undefined, 'shared', 'unsent', 'foreign', 'foreign'] as const)
  const tool = random.pick([undefined, undefined, 'bash'] as const)
  const how = random.pick(['turn in', 'turn in', 'turn in', 'fork', 'new'])
  const visit: Visit = {
    ...(how === 'new' ? { id: `session-new-${step}`, folder: random.pick(projects) } : { id: log.id }),
    fork: how === 'fork' && log.words.length > 0,
    text: promptFor(`step ${step}`, tool),
    image: image && IMAGES[image],
  }
  return {
    label: `host: ${how} ${visit.id}${image ? `, with the ${image} image` : ''}${tool ? `, calling ${tool}` : ''}`,
    async happen() {
      const { errors } = await visitHome(here, [visit])
      assert.ok(errors.length === 0, `The host failed where doctor found no error: ${errors.join('; ')}`)
    },
  }
}

export const HAPPENINGS: Record<string, Happening> = {
  wound: { weight: 3, followedBy: ['repair', 'repair', 'import', 'quarantine'], draw: damage('here', 'wound') },
  empty: { weight: 1.5, followedBy: ['repair', 'import'], draw: damage('here', 'empty') },
  'wound there': { weight: 2, followedBy: ['import'], draw: damage('there', 'wound') },
  'empty there': { weight: 0.5, followedBy: ['import'], draw: damage('there', 'empty') },
  turn: { weight: 1.5, followedBy: ['undo'], draw: drawTurn },
}
