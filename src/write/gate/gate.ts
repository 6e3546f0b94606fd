/**
 * The one gate. `write` puts every operation to it, an undo too. It is given nothing but the changes, and compares the
 * home that they would make with the home that is on the disk:
 *
 * 1. Every session that opened or went on still does, unless its removal was the request.
 * 2. The host's list of sessions is no worse.
 * 3. No attachment that a log names is removed, and none is stored under another hash than its own.
 * 4. Every store and profile that the host accepts is still one that it accepts.
 * 5. No session that the host's SQLite database holds is touched, except that `scrub` masks its stale log.
 *
 * An undo may bring back the faults that its operation mended. No flag lifts any of these.
 */

import type { Context } from '../../context/context.ts'
import { groupBy } from '../../group-by.ts'
import { openHome } from '../../home/home.ts'
import type { StoreEdit } from '../../home/store-edits.ts'
import type { Change } from '../commit/commit.ts'
import type { Vault } from '../vault.ts'
import { attachmentHarms } from './attachments.ts'
import { databaseHarms } from './database.ts'
import type { Harm, Standing } from './harm.ts'
import { Outlook } from './outlook.ts'
import { profileHarms } from './profiles.ts'
import { SessionJudge, type Terms } from './sessions.ts'
import { sideFileHarms } from './side-files.ts'
import { rootOfLog } from './successions.ts'
import { Undoing } from './undoing.ts'

/** What the gate is shown of an operation. */
export interface Submission {
  changes: readonly Change[]
  storeEdits: readonly StoreEdit[]
  /** Those of the changes that take a session out of the home because the user asked for that. */
  meantRemovals: ReadonlySet<Change>
}

export class Gate {
  private readonly undoing: Undoing | undefined
  private readonly standings = new Map<string, Standing>()

  /** `undoes` is the id of the operation that this one reverts. */
  constructor(
    private readonly context: Context,
    private readonly vault: Vault,
    private readonly command: string,
    undoes: string | undefined,
  ) {
    this.undoing = undoes === undefined ? undefined : new Undoing(vault, undoes)
  }

  /** A second call looks again at the files that no lock protects. Each log is diagnosed only once. */
  async harms({ changes, storeEdits, meantRemovals }: Submission): Promise<Harm[]> {
    const { context, vault, command, undoing, standings } = this
    const outlook = new Outlook(changes)
    const terms: Terms = { command, undoing, standings, isRemovalMeant: (change) => meantRemovals.has(change) }
    const harms = databaseHarms(context.home, outlook.changes, storeEdits, command)
    // A log that the database has taken over cannot be diagnosed, so the other checks are skipped.
    if (harms.length > 0) return harms
    for (const [root, own] of groupBy(outlook.changes, (change) => rootOfLog(context.home, change.path))) {
      if (root !== undefined)
        harms.push(...(await new SessionJudge(await this.openRoot(root), outlook, own, terms).harms()))
    }
    harms.push(
      ...(await attachmentHarms(context, outlook)),
      ...(await sideFileHarms(vault, outlook, storeEdits, undoing)),
      ...profileHarms(context.home.base, outlook, undoing),
    )
    return harms
  }

  /** A verdict on one log can depend on another part of the operation, so none stands once a part has dropped out. */
  forget(): void {
    this.standings.clear()
  }

  private async openRoot(root: string): Promise<Context> {
    const { context } = this
    if (root === context.home.root) return context
    return context.lookingAt(await openHome(context.home.base, context.options.presets, { root }))
  }
}
