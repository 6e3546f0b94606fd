import fs from 'node:fs'
import type { Context, Options } from '../context/context.ts'
import { isLocalFailure } from '../context/context.ts'
import type { Task } from '../context/crew.ts'
import { optionsOf, shareOut } from '../context/crew.ts'
import { sessionsInReach } from '../context/project.ts'
import { openContext } from '../context/targets.ts'
import { orNothing, SurgeonError, textOfError } from '../errors.ts'
import { countWithoutLog, takeoverOfLog } from '../home/database.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { allRootsOf } from '../inventory/inventory.ts'
import type { Text } from '../text/text.ts'
import type { Match, Query, SessionMatches } from '../transcript/search/finder.ts'
import { searchLog } from '../transcript/search/finder.ts'
import { patternFor } from '../transcript/search/pattern.ts'

export interface SearchOptions extends Options {
  /** Take the text for a JavaScript regular expression. */
  regex?: boolean | undefined
  /** Look in tool calls, their output and injected context too. */
  tools?: boolean | undefined
  /** The most matches to return. Default: 10,000. */
  limit?: number | undefined
}

export interface SearchReport {
  schemaVersion: 1
  /** One for each message, those of the latest session first. */
  matches: Match[]
  /** With those past the limit. */
  total: number
  searched: number
  /** Sessions of which a part, or with a `reason` all, could not be read. */
  incomplete: { session: string; reason?: string }[]
  /** Folders that could not be listed. Any sessions in them were not searched. */
  unlistable: string[]
  /** Sessions that the host's SQLite database has taken over. Only their stale logs were searched. */
  stale?: string[]
  /** How many sessions are left out because only the host's SQLite database has them. */
  onlyInDatabase?: number
}

type Searched = SessionMatches | { reason: Text }

function searcher(context: Context, query: Query): (entry: SessionEntry) => Promise<Searched> {
  const pattern = patternFor(query.text, query.regex)
  return (entry) =>
    context
      .read(entry, (file) => searchLog(file, entry.id, pattern, query))
      .catch((error) => {
        const isAboutQuery = error instanceof SurgeonError && error.code === 'usage'
        return isLocalFailure(error) && !isAboutQuery ? { reason: textOfError(error) } : Promise.reject(error)
      })
}

export const searching: Task<Query, Searched> = {
  name: 'search',
  start: async (options, query) => searcher(await openContext(options), query),
}

function latestFirst(entries: readonly SessionEntry[]): SessionEntry[] {
  const times = new Map(entries.map((entry) => [entry, orNothing(() => fs.statSync(entry.log.path).mtimeMs) ?? 0]))
  return entries.toSorted((a, b) => Number(times.get(b)) - Number(times.get(a)))
}

/** Finds a text in every session, damaged ones too, whatever its letter case. Never writes. */
export async function search(text: string, options: SearchOptions = {}): Promise<SearchReport> {
  const { regex = false, tools = false, limit = 10_000 } = options
  const query = { text, regex, tools, limit }
  const report: SearchReport = { schemaVersion: 1, matches: [], total: 0, searched: 0, incomplete: [], unlistable: [] }
  const stale: string[] = []
  let onlyInDatabase = 0
  for (const context of await allRootsOf(await openContext(options))) {
    for (const folder of context.home.unlistable) report.unlistable.push(folder.path)
    onlyInDatabase += countWithoutLog(context.home)
    const entries = latestFirst(sessionsInReach(context))
    const here = searcher(context, query)
    // The first sign of a runaway expression has to end the whole search.
    const shared = regex ? [] : await shareOut(searching, { options: optionsOf(context), input: query, entries }, here)
    for (const [index, entry] of entries.entries()) {
      const result = shared[index] ?? (await here(entry))
      report.searched++
      if (takeoverOfLog(entry)) stale.push(entry.id)
      if ('reason' in result) {
        report.incomplete.push({ session: entry.id, reason: context.say(result.reason) })
        continue
      }
      if (result.hasHoles) report.incomplete.push({ session: entry.id })
      report.total += result.total
      for (const match of result.matches.slice(0, limit - report.matches.length))
        report.matches.push({ ...match, title: match.title ?? context.home.stores.cachedTitle(entry.id) ?? null })
    }
  }
  return { ...report, ...(stale.length > 0 && { stale }), ...(onlyInDatabase > 0 && { onlyInDatabase }) }
}
