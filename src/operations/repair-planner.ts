import type { Task, Work } from '../context/crew.ts'
import { optionsOf, shareOut } from '../context/crew.ts'
import type { Targets } from '../context/targets.ts'
import { openContext } from '../context/targets.ts'
import type { ChoiceOptions } from '../edits/members/choices.ts'
import { choicesFor } from '../edits/members/choices.ts'
import type { StoreEdit } from '../home/store-edits.ts'
import type { SessionPlanner } from '../repair/home.ts'
import { planSession } from '../repair/session.ts'
import type { MendOptions } from '../repair/state.ts'
import { brokenChildren } from '../report/children.ts'
import { staleFindings } from '../report/stale-logs.ts'
import type { Summary } from '../rules/problem.ts'
import type { Phrase } from '../text/phrase.ts'
import { outcomeFor } from '../write/outcome.ts'
import type { Loan, Vault } from '../write/vault.ts'
import { BorrowedVault } from '../write/vault.ts'
import type { Part } from '../write/write.ts'
import type { Copies } from './repair-copies.ts'
import { healthyParts } from './repair-healthy.ts'

export function sessionPlanner(
  { context, entries }: Targets,
  vault: Vault,
  options: MendOptions & ChoiceOptions,
  whole: boolean,
  copies: Copies,
): SessionPlanner {
  return async (entry, claimed) => {
    const stale = staleFindings(context, entry)
    if (stale) return { outcome: outcomeFor(entry.id, { findings: stale }), changes: [], storeEdits: [] }
    const declined: Phrase[] = []
    const choices = choicesFor(context, options, entries, declined)
    const notesOn = async ({ children }: Summary): Promise<Phrase[]> => [
      ...declined,
      ...(await brokenChildren(context, whole ? [] : children, entries)),
    ]
    const isAlone = !whole && entries.length === 1
    return planSession({
      context,
      vault,
      entry,
      options,
      choices,
      claimed,
      notesOn,
      isAlone,
      copies: copies.bySession.get(entry.id),
    })
  }
}

/**
 * Plans a session in any order, and leaves two kinds for the main thread to plan again in order. One is a session that
 * moves, because the first to want a folder gets it. The other is one that failed, because the thread may be to blame.
 */
function outOfOrder(plan: SessionPlanner): Work<Part> {
  return async (entry) => {
    let moves = false
    const has = (): boolean => {
      moves = true
      return true
    }
    const part = await plan(entry, { has, add() {} })
    return moves || part.outcome?.error ? undefined : part
  }
}

export const planning: Task<{ assumed: StoreEdit[]; loan: Loan; copies: Copies }, Part> = {
  name: 'plan',
  async start(options, { assumed, loan, copies }) {
    const context = await openContext(options)
    const { home } = context
    home.stores.assume(assumed)
    const vault = new BorrowedVault(home, loan)
    const plan = outOfOrder(
      sessionPlanner({ context, entries: home.sessions }, vault, options as MendOptions, true, copies),
    )
    // The choices compare entries by identity, so the copy that was sent is exchanged for this thread's own entry.
    const own = new Map(home.sessions.map((entry) => [entry.log.path, entry]))
    return (entry) => plan(own.get(entry.log.path) ?? entry)
  },
}

/** Passes over the sessions that are known to be healthy, and plans the others on several threads if they are many. */
export async function planAhead(
  { context, entries }: Targets,
  vault: Vault,
  assumed: StoreEdit[],
  here: SessionPlanner,
  copies: Copies,
): Promise<(Part | undefined)[]> {
  const healthy = await healthyParts(context, entries, copies)
  const others = entries.filter((entry) => !healthy.has(entry))
  const input = { assumed, loan: vault.loan, copies }
  const shared = await shareOut(planning, { options: optionsOf(context), input, entries: others }, outOfOrder(here))
  const planned = new Map(others.map((entry, index) => [entry, shared[index]]))
  return entries.map((entry) => healthy.get(entry) ?? planned.get(entry))
}
