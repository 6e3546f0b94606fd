// What must hold after every command. Each function returns its complaints.
import { sharesTurns } from './archives.ts'
import type { Result } from './command.ts'
import type { StoredLog } from './logs.ts'
import type { CommandMove, Drawn, Removal } from './moves.ts'
import { changedFiles, type HomeState } from './state.ts'

export interface Played {
  move: CommandMove
  command: Drawn
  result: Result
  before: HomeState
  after: HomeState
  /** The sessions whose fault the command may have brought along. */
  excused: string[]
  /** The files of the other machine that it changed. */
  changedThere: string[]
}

/** No host runs and the disk is well, so the codes for a lock and for a failed write would be faults too. */
function endsProperly({ move, result: { exit, stdout, stderr, report } }: Played): string[] {
  const allowed = move.mayExit1 ? [0, 1, 2] : [0, 2]
  const isProper = exit !== null && allowed.includes(exit) && report && !/^\s+at .*:\d+/m.test(stderr)
  const said = report?.error ?? report?.sessions?.find(({ error }) => error)?.error ?? report?.notWritten
  if (isProper && said?.code !== 'internal') return []
  return [`It ended with exit code ${exit}: ${said?.message ?? (stderr || stdout).replace(/\s+/g, ' ').slice(0, 600)}`]
}

function writesOnlyWhenItSays({ command, result, before, after, changedThere }: Played): string[] {
  const mustNotWrite = result.exit === 2 || command.argv.includes('--dry-run')
  return [
    ...(mustNotWrite ? changedFiles(before.files, after.files) : []).map(
      (name) => `It was not to write, but changed ${name}`,
    ),
    ...changedThere.map((name) => `It changed ${name} on the other machine`),
  ]
}

function breaksNothing({ before, after, excused }: Played): string[] {
  return [...after.faults].flatMap(([id, findings]) => {
    const failsList = (state: HomeState): boolean => state.faults.get(id)?.some(({ takesDown }) => takesDown) ?? false
    const isWorse = !before.faults.has(id) || (failsList(after) && !failsList(before))
    const errors = findings.map(({ code, message }) => `${code} (${message})`).join(', ')
    return isWorse && !excused.includes(id) ? [`It broke ${id}: ${errors}`] : []
  })
}

/** The host's whole list fails on this. No damage of a sequence causes it, so nothing excuses it. */
function keepsOneFolderEach({ after: { logs } }: Played): string[] {
  const doubles = logs.filter((log) => logs.find(({ id }) => id === log.id) !== log)
  return doubles.map(({ id }) => `${id} is now in two folders`)
}

function isInReport({ word: { seq, turn }, outcome }: Removal): boolean {
  const ranges = [...(outcome?.lost ?? []), ...(outcome?.dropped ?? [])]
  return (
    ranges.some(([first, last]) => seq >= first && seq <= (last ?? seq)) ||
    (outcome?.losses ?? []).some((loss) => (loss.lost === 'tail' ? turn > loss.turn : turn === loss.turn))
  )
}

/** Each session is judged alone, so that a copy in a fork or in a parent cannot hide a loss. */
function announcesEveryLoss({ move, command, result: { report = {} }, before, after }: Played): string[] {
  return before.logs.flatMap(({ id: session, words }) => {
    // A split and its undo report the archives under the session that was split.
    const outcome =
      report.sessions?.find(({ id }) => id === session) ?? report.sessions?.find(({ id }) => sharesTurns(id, session))
    const isHeir = ({ id }: StoredLog): boolean =>
      id === session || sharesTurns(id, session) || (outcome?.forks?.includes(id) ?? false)
    const kept = new Set(after.logs.filter(isHeir).flatMap((log) => log.words.map(({ marker }) => marker)))
    return words
      .filter(({ marker }) => !kept.has(marker))
      .map((word): Removal => ({ word, session, outcome, report, command }))
      .filter((removal) => !isInReport(removal) && !move.announces?.(removal))
      .map(({ word }) => `${word.marker} (turn ${word.turn}, seq ${word.seq}) left ${session} unannounced`)
  })
}

/** A backup only reads the home, and the gate has no cause to refuse a log of a home that is sound. */
function backsUpQuietly({ command, result: { report }, before, after }: Played): string[] {
  if (command.argv[0] !== 'backup') return []
  const changed = changedFiles(before.files, after.files).filter((name) => !name.startsWith('surgeon'))
  const refused = before.faults.size > 0 ? [] : (report?.sessions ?? []).filter(({ error }) => error)
  return [
    ...changed.map((name) => `It changed ${name} in the home`),
    ...refused.map(({ id, error }) => `It did not copy ${id}: ${error?.message}`),
  ]
}

const INVARIANTS = [
  backsUpQuietly,
  endsProperly,
  writesOnlyWhenItSays,
  keepsOneFolderEach,
  breaksNothing,
  announcesEveryLoss,
]

export function complaintsAbout(played: Played): string[] {
  return INVARIANTS.flatMap((invariant) => invariant(played))
}
