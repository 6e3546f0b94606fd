import { type Dict, dict, isDict } from '../json.ts'
import { encodeId } from './names.ts'

export const NOTEBOOK_VERSION = 1

/**
 * `overrides` are routes that the plugin forces. `context-use` is how much context a session last had.
 * `witness` is which plugins were seen writing faulty events.
 * `healed` lists the repairs that the plugin made unasked, and `heal-at-open` marks a session that is due for one.
 */
export const NOTEBOOK_TOPICS = ['overrides', 'context-use', 'healed', 'heal-at-open', 'witness'] as const

export type Topic = (typeof NOTEBOOK_TOPICS)[number]

/** Relative to the home. One file for each session, so that two hosts never write over each other's entries. */
export function notebookFile(topic: Topic, id: string): string {
  return `surgeon/plugin/${topic}/${encodeId(id)}.json`
}

export function notebookText(entry: object): string {
  return `${JSON.stringify({ version: NOTEBOOK_VERSION, entry }, undefined, 2)}\n`
}

/** The entry of a stored page, if this release can read it. */
export function notebookEntry(page: unknown): Readonly<Dict> | undefined {
  const { version, entry } = dict(page)
  return version === NOTEBOOK_VERSION && isDict(entry) ? entry : undefined
}
