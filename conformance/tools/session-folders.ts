// Finds sessions by their folders, without the host's list, which one bad log can break.
import fs from 'node:fs'
import path from 'node:path'

function foldersIn(folder: string): string[] {
  const entries = fs.readdirSync(folder, { withFileTypes: true })
  return entries.flatMap((entry) => (entry.isDirectory() ? path.join(folder, entry.name) : [])).sort()
}

/** Every session folder under a `sessions` root, with the id that its name spells. */
export function sessionFolders(root: string): [id: string, folder: string][] {
  const unescaped = (name: string): string =>
    name.replace(/~([0-9A-F]{4})/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
  return foldersIn(root)
    .flatMap(foldersIn)
    .map((folder) => [unescaped(path.basename(folder)), folder])
}

/** The file of the newest generation of each session. */
export function newestLogs(root: string): Map<string, string> {
  const found = new Map<string, string>()
  for (const [id, folder] of sessionFolders(root)) {
    const logs = fs.readdirSync(folder).filter((name) => /^session(\.v[1-9]\d*)?\.jsonl(\.zstd)?$/.test(name))
    const newest = logs.sort().at(-1)
    if (newest && !found.has(id)) found.set(id, path.join(folder, newest))
  }
  return found
}
