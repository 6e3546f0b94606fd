import fs from 'node:fs'
import path from 'node:path'
import type { Encoding } from '../frames/read.ts'
import type { Text } from '../text/text.ts'
import { defaultRoot, type Persistence } from './persistence.ts'
import { holdsProjects, isSameFolder, type SessionEntry } from './sessions.ts'

/** The root that a command works on: the first with sessions, of those outside the home, the default, and the others inside it. */
export function chooseRoot(home: string, settings: readonly Persistence[]): string {
  const usual = defaultRoot(home)
  const roots = settings.map(({ root }) => root ?? usual)
  const rank = (root: string): number => (root === usual ? 1 : root.startsWith(home + path.sep) ? 2 : 0)
  const ranked = roots.toSorted((a, b) => rank(a) - rank(b))
  return (new Set(ranked).size > 1 ? ranked.find(holdsProjects) : undefined) ?? ranked[0] ?? usual
}

/** The roots of other profiles that hold sessions. */
export function otherRoots(root: string, settings: readonly Persistence[]): string[] {
  const users = usersOf(root, settings)
  return [...new Set(settings.flatMap((setting) => (users.includes(setting) ? [] : (setting.root ?? []))))].filter(
    holdsProjects,
  )
}

/** The settings of the profiles that use this root, or may. */
function usersOf(root: string, settings: readonly Persistence[]): Persistence[] {
  const isHere = (other: string): boolean => other === root || (fs.existsSync(root) && isSameFolder(root, other))
  return settings.filter((setting) => setting.root === undefined || isHere(setting.root))
}

/** How many sessions have logs in only one encoding, and how many have both. */
function census(sessions: readonly SessionEntry[]): Record<Encoding | 'both', number> {
  const counts = { plain: 0, zstd: 0, both: 0 }
  // A file that lies loose in a project folder was not put there by this host, so it counts only if nothing else does.
  const inFolders = sessions.filter(({ kind }) => kind === 'folder')
  for (const { log, others } of inFolders.length > 0 ? inFolders : sessions)
    counts[others.every(({ encoding }) => encoding === log.encoding) ? log.encoding : 'both']++
  return counts
}

/**
 * The one encoding that the host accepts in a root. A wrong answer makes `repair` convert logs that work, and a `--patch`
 * file can change the host's default without a trace. So only a stated setting outweighs a root that has one encoding.
 */
export function rootEncoding(
  root: string,
  settings: readonly Persistence[],
  sessions: readonly SessionEntry[],
): Encoding {
  const users = usersOf(root, settings)
  const agreed = users.every(({ encoding }) => encoding === users[0]?.encoding) ? users[0]?.encoding : undefined
  if (agreed && users.some((user) => user.stated && user.root !== undefined)) return agreed
  const { plain, zstd, both } = census(sessions)
  if (plain > 0 && zstd + both === 0) return 'plain'
  if (agreed === 'zstd' || sessions.length === 0) return agreed ?? 'zstd'
  // The profiles disagree, or cannot be read: the fewer logs are converted, the better.
  return plain > zstd ? 'plain' : 'zstd'
}

/** What the profiles say that no finding covers, because the home may well work as it is used. */
export function rootRemarks(root: string, encoding: Encoding, settings: readonly Persistence[]): Text[] {
  const users = usersOf(root, settings)
  return settings.flatMap((setting) => {
    const { profile } = setting
    if (setting.root === undefined) {
      return {
        en: `Where the profile ${profile ?? 'in use'} keeps its sessions cannot be known from its files. If not in ${root}, name the folder with --root.`,
        zh: `无法从配置文件得知 profile ${profile ?? ''} 把会话保存在哪里。如果不在 ${root}，请用 --root 指定该文件夹。`,
      }
    }
    if (profile === undefined) return []
    if (!users.includes(setting)) {
      if (!holdsProjects(setting.root)) return []
      return {
        en: `The profile ${profile} keeps its sessions in ${setting.root}. Other commands reach them with --root.`,
        zh: `profile ${profile} 的会话保存在 ${setting.root}。其他命令可用 --root 访问它们。`,
      }
    }
    if (setting.encoding === undefined || setting.encoding === encoding) return []
    return {
      en: `The profile ${profile} takes only ${setting.encoding} logs unless --patch says otherwise, and those in ${root} are ${encoding}.`,
      zh: `除非 --patch 另有指定，profile ${profile} 只接受 ${setting.encoding} 日志，而 ${root} 中的日志是 ${encoding}。`,
    }
  })
}
