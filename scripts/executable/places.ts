// Where the executable may unpack itself. Code is run from there, so it must be a folder that only this user can write.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { failure, orNothing } from '../../src/errors.ts'

const NAME = 'dsh-surgeon'
const WRITABLE_BY_OTHERS = 0o022
/** In a folder with this bit, such as /tmp, only the owner of an entry can rename or remove it. */
const STICKY = 0o1000

function cacheFolder(env: NodeJS.ProcessEnv): string | undefined {
  if (process.platform === 'win32') return env.LOCALAPPDATA
  const usual = process.platform === 'darwin' ? 'Library/Caches' : '.cache'
  return env.XDG_CACHE_HOME || orNothing(() => path.join(os.homedir(), usual))
}

/** The best first. Linux keeps the last one in memory, so it still has room when the disk is full. */
export function placesToUnpack(env: NodeJS.ProcessEnv): string[] {
  if (env.DSH_SURGEON_UNPACK_DIR) return [path.resolve(env.DSH_SURGEON_UNPACK_DIR, NAME)]
  const cache = cacheFolder(env)
  const shared = [os.tmpdir(), ...(process.platform === 'linux' ? ['/dev/shm'] : [])]
  return [
    ...(cache && path.isAbsolute(cache) ? [path.join(cache, NAME)] : []),
    ...shared.map((folder) => path.resolve(folder, `${NAME}-${process.getuid?.() ?? 'unpacked'}`)),
  ]
}

/** Whoever can write to a folder above ours can put another in its place, so those are checked too. */
function refuseIfShared(folder: string, isOurs: boolean): void {
  const user = process.getuid?.()
  // Windows has no such modes. There, the access list of the user's profile keeps others out.
  if (user === undefined) return
  const { uid, mode } = fs.lstatSync(folder)
  const hasTrustedOwner = uid === user || (!isOurs && uid === 0)
  const isClosed = (mode & WRITABLE_BY_OTHERS) === 0 || (!isOurs && (mode & STICKY) !== 0)
  if (!hasTrustedOwner || !isClosed)
    throw failure('not-allowed', { en: `another user can write to ${folder}`, zh: `其他用户可以写入 ${folder}` })
  if (folder !== path.dirname(folder)) refuseIfShared(path.dirname(folder), false)
}

/** Makes the folder if it is missing, and returns its real path. Under sudo this leaves nothing in the user's own cache. */
export function privateFolder(place: string): string {
  let existing = path.dirname(place)
  while (!fs.existsSync(existing) && existing !== path.dirname(existing)) existing = path.dirname(existing)
  const parent = fs.realpathSync(existing)
  refuseIfShared(parent, false)
  const folder = path.join(parent, path.relative(existing, place))
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
  if (fs.lstatSync(folder).isSymbolicLink())
    throw failure('not-allowed', { en: `${folder} is a link`, zh: `${folder} 是一个链接` })
  refuseIfShared(folder, true)
  return folder
}
