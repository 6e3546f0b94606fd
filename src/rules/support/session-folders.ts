import fs from 'node:fs'
import { errno, SurgeonError } from '../../errors.ts'
import type { Home } from '../../home/home.ts'
import type { Generation } from '../../home/sessions.ts'
import type { FolderOf } from '../../home/workspace-mend.ts'
import { name } from '../../json.ts'
import { openLog } from '../../log/file.ts'
import { readHeaderLine } from '../../log/rows.ts'
import { Pace } from '../../pace.ts'

function folderIn(log: Generation): string | undefined {
  try {
    const file = openLog(log, new Pace())
    try {
      const cwd = name(readHeaderLine(file)?.cwd)
      return cwd !== undefined && fs.existsSync(cwd) ? fs.realpathSync(cwd) : cwd
    } finally {
      file.source.close()
    }
  } catch (error) {
    // The session's own diagnosis reports a log that cannot be read.
    if (errno(error) !== undefined || error instanceof SurgeonError) return undefined
    throw error
  }
}

/** Reads a header only when it is asked for, and once. */
export function sessionFolders({ sessions }: Home): FolderOf {
  const logs = new Map(sessions.map(({ id, log }) => [id, log]))
  const folders = new Map<string, string | undefined>()
  return (id) => {
    const log = logs.get(id)
    if (log && !folders.has(id)) folders.set(id, folderIn(log))
    return folders.get(id)
  }
}
