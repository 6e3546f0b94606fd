// The writing commands. A new command needs one more entry in COMMANDS, and nothing else.
import fs from 'node:fs'
import path from 'node:path'
import type { Outcome } from '../../src/index.ts'
import type { Command, Report } from './command.ts'
import { readLogs, type StoredLog, type Word } from './logs.ts'
import { aim, maybe, type Operation, type Scene } from './scene.ts'

export interface Move {
  /** How often it is drawn, compared with the others. */
  weight: number
  /** The moves that are most likely to clash with it. One of them often comes next. */
  followedBy?: string[]
}

export interface Drawn extends Command {
  /** The operation that it reverts. */
  undoes?: Operation
}

/** A word that a command has taken out of a session, and what the command said. */
export interface Removal {
  word: Word
  session: string
  outcome: Outcome | undefined
  report: Report
  command: Drawn
}

export interface CommandMove extends Move {
  /** `undefined` if the home has nothing for it to work on. */
  draw(scene: Scene): Drawn | undefined
  /** Whether it announced the removal in a way of its own. The ranges and losses of a report always count. */
  announces?(removal: Removal): boolean
  /** Exit code 1 is documented for it. */
  mayExit1?: boolean
  /** The sessions that it may leave with a fault, because it only brought that fault along. */
  bringsFaultsOf?(scene: Scene, command: Drawn): string[]
}

const MODELS = ['deepseek-official/deepseek-flash', 'deepseek-official/deepseek-v4-pro']
const PRESETS = ['read-only', 'workspace-write', 'danger-full-access']

/** A command whose first argument is a session. `name` may be two words. */
function onSession(name: string, rest: (scene: Scene, log: StoredLog) => string[]): CommandMove['draw'] {
  return (scene) => {
    const log = aim(scene, scene.state.logs)
    return log && { argv: [...name.split(' '), log.id, ...rest(scene, log)] }
  }
}

function onLead(name: string, rest: (scene: Scene, member: string) => string[]): CommandMove['draw'] {
  return (scene) => {
    // A fork of a lead holds the records of the Team, but has no Team of its own.
    const leads = scene.state.logs.filter(({ members, isFork }) => members.length > 0 && !isFork)
    const lead = aim(scene, leads)
    return lead && { argv: [name, lead.id, ...rest(scene, scene.random.pick(lead.members))] }
  }
}

function someMembers(scene: Scene, { members }: StoredLog): string[] {
  return members.length > 0 ? scene.random.pick([[], ['--members'], ['--member', scene.random.pick(members)]]) : []
}

function drawRepair(scene: Scene): Drawn {
  const { random, state, projects } = scene
  const broken = state.logs.filter(({ id }) => state.faults.has(id))
  const log = aim(scene, broken.length > 0 ? broken : state.logs)
  const options = random.pick([
    ['--truncate-frames'],
    ['--only', random.pick(['frame-damage', 'bad-header', 'seq-gap', 'broken-attachment'])],
    ['--cwd', log?.cwd ?? random.pick(projects)],
    ['--preset', 'read-only'],
    ['--agent-preset', 'standard'],
    ['--model', random.pick(MODELS)],
    ['--older-generation'],
    ['--from', scene.there],
  ])
  return { argv: ['repair', ...(log ? maybe(scene, 0.5, log.id) : []), ...maybe(scene, 0.4, ...options), '--yes'] }
}

function drawImport(scene: Scene): Drawn {
  const { random, there, projects } = scene
  const log = aim(scene, readLogs(there))
  const source = log && random.chance(0.3) ? path.dirname(log.file) : there
  const map = `${log?.cwd ?? projects[0]}=${random.pick(projects.filter((project) => project !== log?.cwd))}`
  return { argv: ['import', source, ...maybe(scene, 0.5, '--map', map), ...maybe(scene, 0.6, '--skip-refused')] }
}

function drawUndo(scene: Scene): Drawn | undefined {
  const { random, operations } = scene
  const open = operations.filter(({ isSpent }) => !isSpent)
  const candidates = open.length > 0 && random.chance(0.9) ? open : operations
  const undoes = random.pick(random.chance(0.6) ? candidates.slice(-2) : candidates)
  if (!undoes) return undefined
  const one = undoes.sessions.length > 1 ? maybe(scene, 0.2, '--session', random.pick(undoes.sessions)) : []
  return { argv: ['undo', undoes.id, ...one, ...maybe(scene, 0.5, '--force')], undoes }
}

/** An undo takes away what its operation brought. Later work may go only by force, and with a note that says so. */
function undoAnnounces({ word, session, outcome, command: { argv, undoes } }: Removal): boolean {
  const holds = (logs: StoredLog[] = []): boolean =>
    logs.some(({ id, words }) => id === session && words.some(({ marker }) => marker === word.marker))
  if (outcome?.status !== 'changed') return false
  const wasBrought = holds(undoes?.after.logs) && !holds(undoes?.before.logs)
  return wasBrought || (argv.includes('--force') && outcome.notes.length > 0)
}

/** `clean` spares whatever is less than a day old. */
function ageAttachments(home: string): void {
  const folder = path.join(home, 'attachments')
  const lastWeek = new Date(Date.now() - 7 * 86_400_000)
  const names = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }) : []
  for (const name of names) fs.utimesSync(path.join(folder, name), lastWeek, lastWeek)
}

export const COMMANDS: Record<string, CommandMove> = {
  repair: { weight: 2, followedBy: ['undo'], draw: drawRepair, mayExit1: true },
  rewind: {
    weight: 4,
    followedBy: ['import', 'clean', 'undo'],
    draw: onSession('rewind', ({ random }, { turns }) => ['--to-turn', String(random.int(0, Math.max(0, turns - 1)))]),
  },
  trim: {
    weight: 4,
    followedBy: ['relocate', 'clean', 'import'],
    draw: onSession('trim', ({ random }, { turns, words }) => {
      const turn = ['--turn', String(random.int(1, turns))]
      return random.pick([turn, turn, ['--seq', String(random.pick(words)?.seq ?? 0)], ['--over', '500']])
    }),
    announces: ({ word, report }) => report.trimmed?.some(({ seq }) => seq === word.seq) ?? false,
  },
  compact: {
    weight: 3,
    followedBy: ['rewind', 'trim'],
    draw: onSession('compact', ({ random }) => ['--keep-turns', String(random.int(0, 2))]),
  },
  'compact --split': {
    weight: 3,
    followedBy: ['import', 'undo', 'rewind', 'backup', 'compact --split', 'turn'],
    draw: onSession('compact', ({ random }) => ['--keep-turns', String(random.int(0, 2)), '--split']),
  },
  relocate: {
    weight: 4,
    followedBy: ['undo', 'import'],
    draw(scene) {
      const from = aim(scene, scene.state.logs)?.cwd
      const to = scene.random.pick(scene.projects.filter((project) => project !== from))
      return from === undefined ? undefined : { argv: ['relocate', from, to] }
    },
  },
  quarantine: {
    weight: 3,
    followedBy: ['import', 'import', 'clean', 'relocate'],
    draw: onSession('quarantine', () => []),
    announces: ({ outcome }) => outcome?.status === 'changed',
  },
  delete: {
    weight: 3,
    followedBy: ['undo', 'undo', 'import', 'clean', 'backup', 'add-member'],
    draw(scene) {
      // One session that a person talks to stays, so that the sequence can go on.
      const isLast = scene.state.logs.filter(({ isChild }) => !isChild).length < 2
      const member = ({ members }: StoredLog): string[] =>
        members.length > 0 ? maybe(scene, 0.5, '--member', scene.random.pick(members)) : []
      const draw = onSession('delete', (_, log) => [...member(log), ...maybe(scene, 0.3, '--forever', '--yes')])
      return isLast ? undefined : draw(scene)
    },
    announces: ({ session, report }) => report.deleted?.some(({ id }) => id === session) ?? false,
    mayExit1: true,
  },
  import: {
    weight: 4,
    followedBy: ['undo', 'turn', 'turn', 'rewind', 'trim'],
    draw: drawImport,
    mayExit1: true,
    // A damaged session that this home does not have may come as it is.
    bringsFaultsOf: ({ state, damagedThere }) =>
      [...damagedThere].filter((id) => !state.logs.some((log) => log.id === id)),
  },
  backup: {
    weight: 3,
    followedBy: ['rewind', 'trim', 'relocate', 'scrub', 'backup'],
    draw: (scene) => ({ argv: ['backup', `${scene.here}-backup`, ...maybe(scene, 0.2, '--verify')] }),
    mayExit1: true,
  },
  scrub: {
    weight: 2,
    followedBy: ['undo', 'import'],
    draw(scene) {
      const word = scene.random.pick(aim(scene, scene.state.logs)?.words ?? [])
      return (
        word && { argv: ['scrub', '--stdin', '--yes', ...maybe(scene, 0.3, '--wipe-unreadable')], input: word.marker }
      )
    },
    announces: ({ word, command }) => word.marker === command.input,
    mayExit1: true,
  },
  clean: {
    weight: 1.5,
    followedBy: ['undo'],
    draw({ here }) {
      ageAttachments(here)
      return { argv: ['clean', '--yes'] }
    },
    mayExit1: true,
  },
  'set-preset': {
    weight: 2,
    draw: onSession('set-preset', (scene, log) => [scene.random.pick(PRESETS), ...someMembers(scene, log)]),
  },
  'set-model': {
    weight: 2,
    draw: onSession('set-model', (scene, log) => [
      scene.random.pick(MODELS),
      ...maybe(scene, 0.3, '--effort', 'low'),
      ...someMembers(scene, log),
    ]),
  },
  'rename-member': {
    weight: 2,
    followedBy: ['undo', 'rename-member'],
    draw: onLead('rename-member', (scene, member) => [
      member,
      `renamed-${scene.step}`,
      ...maybe(scene, 0.5, '--in-place'),
    ]),
  },
  'add-member': {
    weight: 2,
    followedBy: ['undo', 'rename-member'],
    draw: onLead('add-member', (scene) => [
      `added-${scene.step}`,
      '--description',
      'Tests',
      ...maybe(scene, 0.3, '--preset', 'read-only'),
    ]),
  },
  'routes set': {
    weight: 2,
    followedBy: ['set-model'],
    draw: onSession('routes set', ({ random }) => random.shuffled(MODELS).slice(random.int(0, 1))),
  },
  'routes settings': {
    weight: 1.5,
    followedBy: ['install', 'routes settings'],
    draw({ random }) {
      const action = random.pick(['enable', 'enable', 'enable', 'allow', 'remove', 'disable'])
      return { argv: ['routes', 'settings', action, ...(action === 'disable' ? [] : [random.pick(MODELS)])] }
    },
  },
  install: { weight: 2, followedBy: ['uninstall'], draw: () => ({ argv: ['install'] }) },
  uninstall: { weight: 0.5, followedBy: ['undo'], draw: () => ({ argv: ['uninstall'] }) },
  'history --prune': {
    weight: 1,
    followedBy: ['clean', 'undo'],
    // Any age between these two would make the sequence depend on the speed of the machine.
    draw: (scene) => ({
      argv: ['history', '--prune', scene.random.pick(['0s', '0s', '30d']), ...maybe(scene, 0.4, '--force')],
    }),
  },
  undo: {
    weight: 8,
    draw: drawUndo,
    announces: undoAnnounces,
    // Only what the operation mended, or took out of the home.
    bringsFaultsOf: (_, { undoes }) =>
      [...(undoes?.before.faults.keys() ?? [])].filter((id) => !undoes?.after.faults.has(id)),
  },
}
