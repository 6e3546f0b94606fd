import fs from 'node:fs'
import path from 'node:path'
import { type Home, logPathFor } from '../../home/home.ts'
import { isSameFolder, type SessionEntry } from '../../home/sessions.ts'
import { problem } from '../problem.ts'

const namesakes = new WeakMap<Home, Map<string, SessionEntry[]>>()

/** Of the folders that have this session's name, the one with the longest log. */
function bestOfName(home: Home, entry: SessionEntry): SessionEntry {
  let byId = namesakes.get(home)
  if (!byId) {
    byId = new Map()
    for (const other of home.sessions) byId.set(other.id, [...(byId.get(other.id) ?? []), other])
    namesakes.set(home, byId)
  }
  const folders = byId.get(entry.id)?.filter(({ kind }) => kind === 'folder') ?? []
  if (folders.length < 2) return entry
  const size = ({ log }: SessionEntry): number => fs.statSync(log.path).size
  return folders.reduce((best, other) => (size(other) > size(best) ? other : best))
}

export const misplacedSession = problem({
  code: 'misplaced-session',
  title: 'A log is not where its header says',
  cause: 'A session folder was copied, renamed or moved inside the root, or a log lies directly in a project folder.',
  cost: "The host's whole session list fails, and with it the sidebar.",
  remedy: '`repair` moves the session to its own folder. If that is taken, the copy goes to the backup.',
  hostErrors: [
    /and cwd identify|does not match header id|appears in multiple project directories|unsupported flat-file layout/,
  ],
  inspect({ home, entry, header, format, portable, isInPlace }, report) {
    if (entry.kind === 'stray' || portable) return
    const own = header?.id === undefined ? undefined : logPathFor(home, header.id, header.cwd, format)
    if (entry.kind === 'folder' && (own === undefined || isSameFolder(entry.dir, path.dirname(own)))) {
      const best = bestOfName(home, entry)
      if (best.dir === entry.dir || !isInPlace(best)) return
      return report({
        rule: 'duplicate',
        message: `The same session is also in ${best.dir}`,
        hostError: `duplicate JSONL session id "${entry.id}" appears in multiple project directories`,
        takesDown: 'list',
        settle: (settlement) => Object.assign(settlement, { setAside: true }),
      })
    }
    const flat = entry.kind === 'flat'
    report({
      rule: flat ? 'flat' : 'folder',
      message: flat
        ? 'The log lies directly in a project folder'
        : `By its header the log belongs in ${path.dirname(own as string)}`,
      hostError: flat
        ? `session artifact "${entry.log.path}" uses the unsupported flat-file layout; use a separate root or move it into a project/session directory before loading`
        : `corrupt session log "${entry.log.path}": header id "${header?.id}" and cwd identify "${own}"`,
      takesDown: flat ? 'root' : 'list',
      settle: (settlement) => Object.assign(settlement, own ? { moveTo: own } : { setAside: true }),
    })
  },
})
