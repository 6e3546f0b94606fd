import fs from 'node:fs'
import path from 'node:path'
import { failure } from '../errors.ts'
import type { Text } from '../text/text.ts'
import type { Home } from './home.ts'
import { holdsProjects } from './sessions.ts'

const WRITE_ELSEWHERE: Text = { en: 'Write it somewhere else', zh: '请写到其他位置' }

/** The real path that a file would have, whether or not it exists yet. */
function realPath(file: string): string {
  const parent = path.dirname(file)
  return fs.existsSync(file) || parent === file
    ? fs.realpathSync(file)
    : path.join(realPath(parent), path.basename(file))
}

/** Refuses a place inside the sessions root of this home or of any other, where a new file can take down the host's list. */
export function refuseInsideRoot(home: Home, target: string, cure: Text = WRITE_ELSEWHERE): void {
  const own = home.dir === undefined ? undefined : realPath(home.root)
  for (let dir = realPath(path.resolve(target)); dir !== path.dirname(dir); dir = path.dirname(dir)) {
    const isRoot = dir === own || (path.basename(dir) === 'sessions' && holdsProjects(dir))
    if (!isRoot) continue
    throw failure('not-allowed', {
      en: `${target} is inside the sessions root ${dir}, where it could take down the host's whole list. ${cure.en}.`,
      zh: `${target} 位于会话根目录 ${dir} 内，可能导致宿主的整个会话列表无法加载。${cure.zh}。`,
    })
  }
}
