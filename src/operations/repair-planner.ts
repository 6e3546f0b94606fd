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

/** Leaves out a session that moves, since the first to want a place gets it, and one that failed, as a helper's may. */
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
    // The choices know a session by its entry, and this thread has its own.
    const own = new Map(home.sessions.map((entry) => [entry.log.path, entry]))
    return (entry) => plan(own.get(entry.log.path) ?? entry)
  },
}

/** Plans the sessions of a large home on several threads. */
export function planAhead(
  { context, entries }: Targets,
  vault: Vault,
  assumed: StoreEdit[],
  here: SessionPlanner,
  copies: Copies,
): Promise<(Part | undefined)[]> {
  const input = { assumed, loan: vault.loan, copies }
  return shareOut(planning, { options: optionsOf(context), input, entries }, outOfOrder(here))
}
