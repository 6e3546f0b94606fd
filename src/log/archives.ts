// How a log that `compact --split` has shortened names the archives that hold its earlier turns. docs/shrinking.md
// describes the format. All of it is in ids, because the formats before v3 allow no further members.

import { OUR_NAME } from './drafts.ts'
import { dataOf, type LogEvent } from './events.ts'

const VERSION = 1
const NOTICE_ID = `${OUR_NAME}-split-v${VERSION}-`
const SUMMARY_ID = `${OUR_NAME}-split-summary-`
const ARCHIVE_ID = /^archive-(\d{1,9})-(\d{1,9})-[0-9a-f]{6}-(.+)$/s

export interface Archive {
  id: string
  /** The turns that it holds, counted from the start of the whole conversation. Both are included. */
  first: number
  last: number
  /** The session that it was split from. */
  owner: string
}

/** `tag` is six hex digits that tell apart the archives of two branches. */
export function archiveOf(owner: string, first: number, last: number, tag: string): Archive {
  return { id: `archive-${first}-${last}-${tag}-${owner}`, first, last, owner }
}

/** What an id says, if it is that of an archive. */
export function parseArchiveId(id: string): Archive | undefined {
  const [, first, last, owner] = ARCHIVE_ID.exec(id) ?? []
  return owner === undefined ? undefined : { id, first: Number(first), last: Number(last), owner }
}

export function noticeId({ id }: Archive): string {
  return NOTICE_ID + id
}

export function summaryId({ last }: Archive): string {
  return SUMMARY_ID + last
}

/** The archive that holds the turns just before this log, if the event is the notice that says so. */
export function archiveBefore(event: LogEvent): Archive | undefined {
  const { id } = dataOf(event)
  const isNotice = event.type === 'user/message' && typeof id === 'string' && id.startsWith(NOTICE_ID)
  return isNotice ? parseArchiveId(id.slice(NOTICE_ID.length)) : undefined
}

/** The message that tells the model what the moved turns were about. */
export function isSplitSummary(event: LogEvent): boolean {
  return event.type === 'user/message' && String(dataOf(event).id).startsWith(SUMMARY_ID)
}

/**
 * What to add to a turn's number to count it from the start of the whole conversation. The host demands that turns run
 * from 1, so after a split turn 1 stands for all the moved turns.
 */
export function turnOffset(before: Archive | undefined): number {
  return before ? before.last - 1 : 0
}
