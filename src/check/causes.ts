import { type ProblemCode, problemFor } from '../rules/catalogue.ts'
import type { Problem } from '../rules/problem.ts'
import { spoken, type Voice } from '../text/text.ts'
import { type Action, actionOf } from './action.ts'
import { type Culprit, distinctCulprits } from './culprit.ts'
import { type Hit, wordingOfHit } from './hit.ts'
import { KindMap } from './kinds.ts'

/** One thing that is wrong, however many sessions it has reached. */
export interface Cause {
  code: ProblemCode
  severity: 'error' | 'warning'
  /** What its findings say, if they all say the same. Else it is the title. */
  message: string
  /** The title of the problem. */
  title: string
  /** The ids of the sessions that have it. There are none for a cause in the home's own files. */
  sessions: string[]
  /** What the events call their writers: the prefix of a type, or the name in a source. */
  plugins?: string[]
  /** The plugins that `doctor` has evidence against. */
  culprits?: Culprit[]
  /** Every one of those sessions is refused. */
  blocks?: true
  upgrade?: true
  takesDown?: 'list' | 'root'
  /** One command. With `moreFixes`, that many others are needed for the rest. */
  fix?: string
  moreFixes?: number
  /** The same command as data. */
  action?: Action
}

export interface Afflicted {
  /** `undefined` for the home itself. */
  id: string | undefined
  found: readonly Hit[]
}

type Occurrence = Hit & { session: string | undefined }

function causeOf(occurrences: readonly Occurrence[], voice: Voice, repairAll: (upgrade: boolean) => string): Cause {
  const { code, severity, upgrade } = occurrences[0] as Occurrence
  const distinct = (pick: (occurrence: Occurrence) => string | undefined): string[] => [
    ...new Set(occurrences.flatMap((one) => pick(one) ?? [])),
  ]
  const title = spoken((problemFor(code) as Problem).title, voice)
  const [message = title, another] = distinct((found) => spoken(wordingOfHit(found), voice))
  const sessions = distinct(({ session }) => session)
  const plugins = distinct(({ plugin }) => plugin)
  const culprits = distinctCulprits(occurrences)
  const own = distinct(({ fix }) => fix)
  const isRepaired =
    own.length > 1 &&
    !own.some((fix) => fix.includes(' --root ')) &&
    occurrences.every(({ remedy }) => remedy === 'repair' || remedy === undefined)
  const [fix, ...more] = isRepaired ? [repairAll(upgrade === true)] : own
  const action = actionOf(occurrences.find((one) => one.fix !== undefined) ?? {})
  const takesDown = distinct((found) => found.takesDown)
    .sort()
    .at(-1) as Cause['takesDown']
  return {
    code,
    severity,
    message: another === undefined ? message : title,
    title,
    sessions,
    ...(plugins.length > 0 && { plugins }),
    ...(culprits.length > 0 && { culprits }),
    ...(distinct(({ blocks, session }) => blocks && session).length === sessions.length &&
      sessions.length > 0 && { blocks: true }),
    ...(upgrade && { upgrade }),
    ...(takesDown && { takesDown }),
    ...(fix !== undefined && { fix }),
    ...(action && { action }),
    ...(more.length > 0 && { moreFixes: more.length }),
  }
}

function gravity({ takesDown, severity, blocks, upgrade }: Cause): number {
  if (takesDown) return takesDown === 'root' ? 5 : 4
  return severity === 'error' ? 2 + Number(blocks === true) : Number(upgrade === true)
}

/** The worst first, and among equals the one that has reached most sessions. `repairAll` gives the command for several. */
export function causesOf(
  afflicted: readonly Afflicted[],
  voice: Voice,
  repairAll: (upgrade: boolean) => string,
): Cause[] {
  const groups = new KindMap<Occurrence[]>()
  const all: Occurrence[][] = []
  for (const { id: session, found } of afflicted) {
    for (const hit of found) {
      const kind = { code: hit.code, rule: hit.upgrade ? 'upgrade' : hit.severity }
      const group = groups.get(kind) ?? []
      if (group.push({ ...hit, session }) === 1) all.push(group)
      groups.set(kind, group)
    }
  }
  return all
    .map((group) => causeOf(group, voice, repairAll))
    .sort((a, b) => gravity(b) - gravity(a) || b.sessions.length - a.sessions.length)
}
