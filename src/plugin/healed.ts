import * as z from 'zod'
import { Notebook } from '../index.ts'
import type { Surgeon } from './surgeon.ts'

/** A repair that the plugin made unasked. The library's `history` has what it did, and whether it was undone. */
export interface Healed {
  operation: string
  session: string
  /** The person has been told. */
  isSeen: boolean
}

/** A plugin that breaks a session every day must not grow its page without end. */
const MOST_PER_SESSION = 100

const PAGE = z.object({
  session: z.string(),
  operations: z.array(z.object({ operation: z.string(), isSeen: z.boolean() })),
})

function notebookOf({ home }: Surgeon): Notebook {
  return new Notebook(home, 'healed')
}

function healedIn(entry: unknown): Healed[] {
  const { data } = PAGE.safeParse(entry)
  return data?.operations.map((healed) => ({ ...healed, session: data.session })) ?? []
}

function store(surgeon: Surgeon, session: string, healed: readonly Healed[]): void {
  const operations = healed.slice(-MOST_PER_SESSION).map(({ operation, isSeen }) => ({ operation, isSeen }))
  notebookOf(surgeon).write(session, { session, operations })
}

/** Oldest first, to the second. */
export function healedOperations(surgeon: Surgeon): Healed[] {
  return notebookOf(surgeon)
    .entries()
    .flatMap(healedIn)
    .sort((a, b) => a.operation.localeCompare(b.operation))
}

export function recordHealed(surgeon: Surgeon, session: string, operation: string): void {
  store(surgeon, session, [...healedIn(notebookOf(surgeon).read(session)), { operation, session, isSeen: false }])
}

export function markSeen(surgeon: Surgeon, session: string): void {
  const healed = healedIn(notebookOf(surgeon).read(session))
  if (healed.every(({ isSeen }) => isSeen)) return
  const seen = healed.map((one) => ({ ...one, isSeen: true }))
  store(surgeon, session, seen)
}
