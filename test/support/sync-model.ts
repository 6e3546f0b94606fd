import fs from 'node:fs'
import path from 'node:path'
import { beforeCalls } from './disk-hooks.ts'

/** A file is its bytes and mode, and a folder its entries. Locks, scratch files and a spent receipt may be lost. */
function stateOf(file: string): string {
  const stats = fs.statSync(file)
  if (!stats.isDirectory()) return `${stats.mode} ${fs.readFileSync(file, 'hex')}`
  return entriesOf(file)
    .map((name) => `${name} ${fs.statSync(path.join(file, name)).ino}`)
    .join()
}

const entriesOf = (dir: string) => fs.readdirSync(dir).filter((name) => !/\.lock$|^work$|^receipt/.test(name))

function everythingIn(dir: string): string[] {
  const inside = entriesOf(dir).map((name) => path.join(dir, name))
  return [dir, ...inside.flatMap((file) => (fs.statSync(file).isDirectory() ? everythingIn(file) : file))]
}

/**
 * Runs `work`, and lists for each step that a journal or a session's file takes what differs from its last fsync.
 * An entry that is gone does not count if it was only a waiting file, an emptied folder or a spent operation.
 */
export async function unsyncedAtEachStep(home: string, work: () => Promise<unknown>): Promise<[string, string[]][]> {
  const synced = new Map(everythingIn(home).map((file) => [fs.statSync(file).ino, stateOf(file)]))
  const lasting = (state = '') => state.split(',').filter((entry) => entry && !/\.tmp /.test(entry))
  const isSynced = (file: string, renamed?: string): boolean => {
    const [now, then] = [stateOf(file), synced.get(fs.statSync(file).ino)]
    if (!fs.statSync(file).isDirectory()) return now === then
    const isRelinked = (entry: string) =>
      renamed && entry.startsWith(path.basename(renamed)) && fs.statSync(renamed).nlink > 1
    const isOnDisk = now.split(',').every((entry) => !entry || isRelinked(entry) || then?.split(',').includes(entry))
    return isOnDisk && lasting(then).every((entry) => !/^log |\.json /.test(entry) || now.includes(entry))
  }
  const steps: [string, string[]][] = []
  const step = (name: string, renamed?: string) => {
    const unsynced = everythingIn(home).filter((file) => !isSynced(file, renamed))
    steps.push([name, unsynced.map((file) => path.relative(home, file))])
  }
  const watch = (_count: number, name: string, args: any[]) => {
    if (name.startsWith('fsync')) {
      const { ino } = fs.fstatSync(args[0])
      const file = everythingIn(home).find((other) => fs.statSync(other).ino === ino)
      if (file) synced.set(ino, stateOf(file))
      return
    }
    const file = name === 'renameSync' ? args[1] : args[0]
    const journal = name === 'rmSync' ? /rollback\.json$/ : /(pending|operation)\.json$/
    if (journal.test(file)) step(path.basename(file))
    // A rollback links the old file in and renames it at once, so the link needs no sync of its own.
    else if (path.basename(file) === 'log') step(path.relative(path.join(home, 'sessions'), file), args[0])
  }
  await beforeCalls(['fsyncSync', 'fsync', 'renameSync', 'unlinkSync', 'rmSync'], watch, work)
  step('end')
  return steps
}
