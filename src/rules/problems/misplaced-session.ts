import fs from 'node:fs'
import path from 'node:path'
import { type Home, logPathFor } from '../../home/home.ts'
import { isSameFolder, type SessionEntry } from '../../home/sessions.ts'
import { problem } from '../problem.ts'
import { plainly, REFUSED, rule, type Settlement, UNUSABLE } from '../rule.ts'

const duplicate = rule<{ id: string; otherDir: string }>({
  id: 'misplaced-session/duplicate',
  effect: { is: 'refused', takesDown: 'list' },
  hostError: ({ id }) => `duplicate JSONL session id "${id}" appears in multiple project directories`,
  message: ({ otherDir }) =>
    plainly({ en: `The same session is also in ${otherDir}`, zh: `${otherDir} 中也有同一个会话` }),
})

const flat = rule<{ log: string }>({
  id: 'misplaced-session/flat',
  effect: { is: 'refused', takesDown: 'root' },
  hostError: ({ log }) =>
    `session artifact "${log}" uses the unsupported flat-file layout; use a separate root or move it into a project/session directory before loading`,
  message: () => plainly({ en: 'The log lies directly in a project folder', zh: '日志直接放在了项目文件夹中' }),
})

const wrongFolder = rule<{ log: string; id: string; own: string }>({
  id: 'misplaced-session/folder',
  effect: { is: 'refused', takesDown: 'list' },
  hostError: ({ log, id, own }) => `corrupt session log "${log}": header id "${id}" and cwd identify "${own}"`,
  message: ({ own }) => ({
    en: `By its header the log belongs in ${path.dirname(own)}`,
    zh: `按文件头的记录，该日志应位于 ${path.dirname(own)}`,
    plain: { en: `The log belongs in ${path.dirname(own)}`, zh: `该日志应位于 ${path.dirname(own)}` },
  }),
})

const linked = rule<{ link: string; isProject: boolean }>({
  id: 'misplaced-session/linked',
  // The host finds a session by its id inside real project folders, but lists only real folders.
  effect: ({ isProject }) => (isProject ? REFUSED : UNUSABLE),
  message: ({ link }) =>
    plainly({
      en: `${link} is a symbolic link, which the host skips. Put the real folder there, or make the whole sessions folder the link`,
      zh: `${link} 是符号链接，宿主会跳过它。请把真实的文件夹放回该位置，或改为让整个 sessions 文件夹成为链接`,
    }),
})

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
  title: { en: 'A log is not where its header says', zh: '会话日志不在它应在的位置' },
  cause: {
    en: 'A session folder was copied, renamed or moved inside the root, or a log lies directly in a project folder.',
    zh: '会话文件夹在根目录内被复制、重命名或移动过，或者日志直接放在了项目文件夹中。',
  },
  cost: {
    en: "The host's whole session list fails, and with it the sidebar.",
    zh: '宿主的整个会话列表都无法加载，侧边栏也随之失效。',
  },
  remedy: {
    en: '`repair` moves the session to its own folder. If that is taken, the copy goes to the backup.',
    zh: '`repair` 会把会话移回它自己的文件夹。如果该位置已被占用，则把这份副本移入备份。',
  },
  blamesBystanders: true,
  hostErrors: [
    /and cwd identify|does not match header id|appears in multiple project directories|unsupported flat-file layout/,
  ],
  inspect({ home, entry, header, format, portable, isInPlace }, report) {
    if (entry.kind === 'stray' || portable) return
    if (entry.link) return report(linked, { link: entry.link, isProject: entry.link !== entry.dir })
    const own = header?.id === undefined ? undefined : logPathFor(home, header.id, header.cwd, format)
    if (entry.kind === 'folder' && (own === undefined || isSameFolder(entry.dir, path.dirname(own)))) {
      const best = bestOfName(home, entry)
      if (best.dir === entry.dir || !isInPlace(best)) return
      return report(
        duplicate,
        { id: entry.id, otherDir: best.dir },
        { settle: (settlement) => Object.assign(settlement, { setAside: true }) },
      )
    }
    const settle = (settlement: Settlement): void => {
      Object.assign(settlement, own ? { moveTo: own } : { setAside: true })
    }
    const log = entry.log.path
    if (entry.kind === 'flat') report(flat, { log }, { settle })
    else report(wrongFolder, { log, id: String(header?.id), own: own as string }, { settle })
  },
})
