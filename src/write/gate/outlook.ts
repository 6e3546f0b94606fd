import fs from 'node:fs'
import path from 'node:path'
import { ifPresent } from '../../errors.ts'
import { groupBy } from '../../group-by.ts'
import type { Change } from '../commit/commit.ts'

/** The disk as it would be once some changes were made. Nothing is written to find that out. */
export class Outlook {
  /** The last change to each file, which is the one that counts. */
  readonly changes: readonly Change[]
  private readonly byFile: Map<string, Change>
  private readonly byFolder: Map<string, Change[]>

  constructor(changes: readonly Change[]) {
    this.byFile = new Map(changes.map((change) => [change.path, change]))
    this.changes = [...this.byFile.values()]
    this.byFolder = groupBy(this.changes, (change) => path.dirname(change.path))
  }

  changeTo(file: string): Change | undefined {
    return this.byFile.get(file)
  }

  /** Where to read what `file` would hold. `undefined` if there would be no such file. */
  locate(file: string): string | undefined {
    const change = this.byFile.get(file)
    if (change) return change.staged
    return fs.existsSync(file) ? file : undefined
  }

  namesIn(folder: string): string[] {
    const names = new Set(ifPresent(() => fs.readdirSync(folder)))
    for (const change of this.byFolder.get(folder) ?? []) {
      if (change.staged === undefined) names.delete(path.basename(change.path))
      else names.add(path.basename(change.path))
    }
    return [...names]
  }
}
