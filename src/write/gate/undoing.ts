import fs from 'node:fs'
import path from 'node:path'
import { type Hit, isError } from '../../check/hit.ts'
import { backupOf, type FileRecord, isUndone, type Operation, readOperations } from '../../home/journal.ts'
import { type ProblemCode, problemFor } from '../../rules/catalogue.ts'
import type { Account } from '../outcome.ts'
import type { Vault } from '../vault.ts'

/**
 * What the journal says about an operation that is being undone. An undo may bring back the very faults that its
 * operation mended, and no other. The gate reads this itself, so that no command can claim more.
 */
export class Undoing {
  private readonly files: Map<string, FileRecord>
  private readonly accounts: Map<string | undefined, Account>
  /** The operations since then whose changes still stand, oldest first. */
  private readonly later: Operation[]

  constructor(
    private readonly vault: Vault,
    id: string,
  ) {
    const all = readOperations(vault.home.vault)
    const index = all.findIndex((operation) => operation.id === id)
    this.operation = all[index] as Operation
    const since = all.slice(index + 1)
    const revertsLaterWork = ({ undoes }: Operation): boolean => since.some((other) => other.id === undoes?.id)
    this.later = since.filter((other) => !isUndone(other, all) && !revertsLaterWork(other))
    // The first record of a file has what it held before the operation.
    this.files = new Map(this.operation.files.toReversed().map((file) => [vault.absolute(file.path), file]))
    this.accounts = new Map((this.operation.sessions as Account[]).map((account) => [account.id, account]))
  }

  readonly operation: Operation

  /** Whether the operation's report names this problem as one that it mended in the log at `file`. */
  saysItMended(code: ProblemCode, file: string): boolean {
    return this.accountOf(file)?.applied.includes(code) ?? false
  }

  /** Whether the operation found `hit` in the log at `file`, and left the session without it. */
  mended(hit: Hit, file: string): boolean {
    if (this.saysItMended(hit.code, file)) return true
    // A report leaves out faults that depend on other files, so a later operation may be the one that mended this.
    if (problemFor(hit.code)?.passes && this.laterOperation((other) => other === file)) return false
    return !this.accountOf(file)?.findings.some((left) => left.code === hit.code && isError(left))
  }

  /** Whether the operation took this file from its place, as it does with a log that breaks the host's list. */
  removed(file: string): boolean {
    const record = this.files.get(file)
    return record?.before !== undefined && record.after === undefined
  }

  created(file: string): boolean {
    const record = this.files.get(file)
    return record !== undefined && record.before === undefined
  }

  /** The backup of what `file` held before the operation. */
  backup(file: string): string | undefined {
    const record = this.files.get(file)
    const backup = record?.before && backupOf(this.vault.home.vault, this.operation, record)
    return backup && fs.existsSync(backup) ? backup : undefined
  }

  /** The latest operation since then that has a file record which passes `test`. */
  laterOperation(test: (file: string, record: FileRecord) => boolean): Operation | undefined {
    return this.later.findLast(({ files }) => files.some((record) => test(this.vault.absolute(record.path), record)))
  }

  private accountOf(file: string): Account | undefined {
    return this.accounts.get((this.files.get(file) ?? this.recordBeside(file))?.session)
  }

  /** An older generation comes back into use when the file beside it goes, and has no record of its own. */
  private recordBeside(file: string): FileRecord | undefined {
    return [...this.files].find(([other]) => path.dirname(other) === path.dirname(file))?.[1]
  }
}
