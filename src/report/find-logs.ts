import fs from 'node:fs'
import path from 'node:path'
import { Context } from '../context/context.ts'
import { strayHome } from '../home/home.ts'
import { homeAround } from '../home/locate.ts'
import { parseLogName } from '../home/names.ts'
import { folderEntry, type SessionEntry, strayEntry } from '../home/sessions.ts'
import { expectationsPath } from './expectations.ts'

/** Other tools write JSON lines too, so a loose file under another name counts only if it starts like a session log. */
async function isLog(entry: SessionEntry): Promise<boolean> {
  if (entry.log.format !== undefined || /\.zstd?$/.test(entry.log.path) || fs.existsSync(expectationsPath(entry)))
    return true
  return new Context(await strayHome(entry), {}).headerOf(entry) !== undefined
}

/** Every session and loose log under a folder, in the order of their names. */
export async function findLogs(dir: string): Promise<SessionEntry[]> {
  if (!fs.statSync(dir).isDirectory()) return [strayEntry(dir, [])]
  const items = fs.readdirSync(dir, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))
  const session = items.some(({ name }) => parseLogName(name)) && homeAround(dir) ? folderEntry(dir) : undefined
  const found = session ? [session] : []
  for (const { name } of session
    ? []
    : items.filter((item) => !item.isDirectory() && /\.jsonl(\.zstd?)?$/.test(item.name))) {
    const entry = strayEntry(path.join(dir, name), [])
    if (await isLog(entry)) found.push(entry)
  }
  const isOurs = (name: string): boolean =>
    name.endsWith('.surgeon') || (name === 'surgeon' && items.some((item) => item.name === 'sessions'))
  for (const { name } of items.filter((item) => item.isDirectory())) {
    if (name !== 'node_modules' && name !== '.git' && !isOurs(name))
      found.push(...(await findLogs(path.join(dir, name))))
  }
  return found
}
