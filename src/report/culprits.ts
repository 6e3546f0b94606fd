// Finds the plugins behind findings: by what the witness saw, and else by the code that the profiles load.

import { type Blame, type Culprit, comesAgain, describeBlame } from '../check/culprit.ts'
import type { Hit } from '../check/hit.ts'
import type { Context } from '../context/context.ts'
import { type LoadedPlugin, loadedPlugins } from '../home/loaded-plugins.ts'
import { type Clue, evidenceIn, readCode } from '../home/plugin-code.ts'
import { dict, name } from '../json.ts'
import { HOST_SOURCE_NAMES } from '../log/vocabulary.ts'
import { problemFor } from '../rules/catalogue.ts'
import { pluginType, retiredType } from '../rules/support/unknown-type-rules.ts'
import type { Phrase } from '../text/phrase.ts'
import { type Seen, Testimony } from '../write/testimony.ts'
import type { Part } from '../write/write.ts'
import type { Examined } from './session.ts'

/** Each clue costs a pass over all the code. */
const MOST_CLUES = 100

/** The hits of one session. */
interface Case {
  id: string
  hits: readonly Hit[]
}

function clueOf({ code, rule, args, plugin }: Hit): Clue | undefined {
  const type = name(dict(args).type)
  if (type && (rule === pluginType.id || rule === retiredType.id)) return { is: 'type', text: type }
  if (plugin === undefined || HOST_SOURCE_NAMES.includes(plugin)) return undefined
  const is = problemFor(code)?.sourceClue
  return is && { is, text: plugin }
}

function isWitnessable({ code }: Hit): boolean {
  const { forAuthor, shape } = problemFor(code) ?? {}
  return forAuthor !== undefined || shape !== undefined
}

function explains(seen: Seen, { code, args }: Hit): boolean {
  // The witness sees a message as it is queued, and the finding is about the copy that the host then makes.
  const isSameType = seen.type === dict(args).type || seen.type === 'agent/inbox/spliced'
  return !seen.refused && seen.code === code && isSameType
}

function seenIn(home: string, id: string): Seen[] {
  try {
    return new Testimony(home).read(id)
  } catch {
    // A record that cannot be read is no evidence, and must not stop a diagnosis.
    return []
  }
}

/** Reads each plugin once, and holds the code of one at a time. The best evidence for a clue puts the rest aside. */
function search(plugins: readonly LoadedPlugin[], clues: readonly Clue[]): (clue: Clue) => Blame[] {
  const keyOf = ({ is, text }: Clue): string => `${is} ${text}`
  const matches = new Map(clues.map((clue) => [keyOf(clue), { clue, blames: [] as Blame[] }]))
  for (const { name: plugin, places, switches } of matches.size > 0 ? plugins : []) {
    const code = readCode(places)
    for (const { clue, blames } of [...matches.values()].slice(0, MOST_CLUES)) {
      const found = evidenceIn(code, clue)
      if (found) blames.push({ name: plugin, ...found, subject: clue.text, isSource: clue.is !== 'type', switches })
    }
  }
  return (clue) => {
    const all = matches.get(keyOf(clue))?.blames ?? []
    const best = all.some(({ evidence }) => evidence === 'code')
      ? all.filter(({ evidence }) => evidence === 'code')
      : all
    return best.map((blame) => ({ ...blame, others: best.length - 1 }))
  }
}

async function blamesFor({ home: { dir: home }, host }: Context, cases: readonly Case[]): Promise<Map<Hit, Blame[]>> {
  if (home === undefined) return new Map()
  const open = cases.flatMap(({ id, hits }) => {
    const seen = hits.some(isWitnessable) ? seenIn(home, id) : []
    return hits
      .map((hit) => ({ hit, seen: seen.filter((one) => explains(one, hit)), clue: clueOf(hit) }))
      .filter((one) => one.seen.length > 0 || one.clue)
  })
  if (open.length === 0) return new Map()
  const plugins = await loadedPlugins(home, host)
  const inCode = search(
    plugins,
    open.flatMap(({ seen, clue }) => (seen.length === 0 && clue ? clue : [])),
  )
  const witnessed = ({ name: plugin, file, type }: Seen): Blame => {
    const switches = plugins.find((loaded) => loaded.name === plugin)?.switches ?? []
    return { name: plugin, evidence: 'witness', file, subject: type, switches }
  }
  return new Map(
    open.map(({ hit, seen, clue }) => [hit, seen.length === 0 && clue ? inCode(clue) : seen.map(witnessed)]),
  )
}

/** Adds `culprits` to the findings of these sessions, wherever there is evidence. */
export async function nameCulprits(context: Context, sessions: readonly Examined[]): Promise<void> {
  const blames = await blamesFor(
    context,
    sessions.map(({ report, found }) => ({ id: report.id, hits: found })),
  )
  for (const { report, found } of sessions) {
    for (const [index, hit] of found.entries()) {
      const culprits = (blames.get(hit) ?? []).map((blame): Culprit => {
        const { name: plugin, evidence, file, others } = blame
        const message = context.say(describeBlame(blame))
        return { name: plugin, message, evidence, file, ...(others ? { isOneOfSeveral: true } : {}) }
      })
      if (culprits.length > 0) for (const one of [hit, report.findings[index]]) Object.assign(one ?? {}, { culprits })
    }
  }
}

/** A warning for each plugin that caused what these parts mend. */
export async function warningsOfReturn(context: Context, parts: readonly Part[]): Promise<Phrase[]> {
  const cases = parts.flatMap(({ outcome, unwritten = [] }) =>
    outcome ? { id: outcome.id, hits: unwritten.filter(({ code }) => outcome.applied.includes(code)) } : [],
  )
  const blames = [...(await blamesFor(context, cases)).values()].flat()
  return [...new Map(blames.map((blame) => [blame.name, blame])).values()].map(comesAgain)
}
