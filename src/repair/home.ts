import { inspectHome } from '../check/inspect.ts'
import type { Targets } from '../context/targets.ts'
import { currentRevision } from '../home/file-state.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { StoreEdit } from '../home/store-edits.ts'
import type { Vault } from '../write/vault.ts'
import type { Part, Proposal } from '../write/write.ts'
import { MendPicker, type Wanted } from './mends.ts'
import { type Claims, settle } from './settle.ts'

export type SessionPlanner = (entry: SessionEntry, claimed: Claims) => Promise<Part>

/** Plans the mends of the home's own files, and on top of them those of each session, as one operation. */
export async function planHome(
  { context, entries }: Targets,
  vault: Vault,
  wanted: Wanted,
  planOne: SessionPlanner,
  planAhead?: (here: SessionPlanner, assumed: StoreEdit[]) => Promise<(Part | undefined)[]>,
): Promise<Proposal> {
  const picker = new MendPicker(wanted)
  const { hits } = await inspectHome(context.home, context.host, picker.listener)
  const { settlement, left } = settle(picker.settlements, hits)
  const { storeEdits, remove, notes } = settlement
  context.home.stores.assume(storeEdits)
  const parts: Part[] = []
  const claimed = new Set<string>()
  const ahead = await planAhead?.(planOne, storeEdits)
  for (const [index, entry] of entries.entries()) {
    const part = ahead?.[index] ?? (await planOne(entry, claimed))
    parts.push({ ...part, storeEdits: part.storeEdits.filter(({ file }) => !remove.includes(vault.absolute(file))) })
  }
  const changes = remove.map((file) => ({ path: file, expected: currentRevision(file) }))
  const unwritten = context.addressed(hits.filter((hit) => !left.includes(hit)))
  return {
    parts: [{ changes, storeEdits, notes, unwritten }, ...parts],
    findings: context.addressed(left),
    partial: true,
  }
}
