import fs from 'node:fs'
import path from 'node:path'

/** Keeps hard links, which `cp -r` does not: removing a backup's link changes the log's ctime. */
export function copyHome(from: string, to: string, copies = new Map<number, string>()): string {
  fs.mkdirSync(to)
  for (const name of fs.readdirSync(from)) {
    const [source, target] = [path.join(from, name), path.join(to, name)]
    const stats = fs.statSync(source)
    const twin = copies.get(stats.ino)
    if (stats.isDirectory()) copyHome(source, target, copies)
    else if (twin) fs.linkSync(twin, target)
    else fs.copyFileSync(source, target)
    copies.set(stats.ino, target)
  }
  return to
}
