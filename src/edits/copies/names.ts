// The ids and titles of branches. Both carry a tag that can be taken off again, so that no comparison sees it.

import { createHash } from 'node:crypto'

const ID_TAG = /^branch-([0-9a-f]{8})-/
export const ANY_ID_TAG = 'branch-[0-9a-f]{8}-'
const ID_TAGS = new RegExp(ANY_ID_TAG, 'g')
const TITLE_TAG = /^\[branch [0-9a-f]{4}\] /

/** The id that a session had before any import renamed it. All its branches share it. */
export function originalId(id: string): string {
  return id.replace(ID_TAG, '')
}

/** Equal seeds give equal ids, so that homes which meet the same branch tend to name it alike. */
export function taggedId(id: string, ...seeds: unknown[]): string {
  return `branch-${createHash('sha256').update(JSON.stringify(seeds)).digest('hex').slice(0, 8)}-${originalId(id)}`
}

/** A JSON value with every id in it as it first was. */
export function untagged<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value).replace(ID_TAGS, ''))
}

export function plainTitle(title: string): string {
  return title.replace(TITLE_TAG, '')
}

/** The tag comes first, since the host's sidebar cuts a long title short. */
export function titleUnder(id: string, title: string): string {
  const tag = ID_TAG.exec(id)?.[1]
  return `${tag ? `[branch ${tag.slice(0, 4)}] ` : ''}${plainTitle(title)}`
}
