import fs from 'node:fs'
import path from 'node:path'
import { problem } from '../problem.ts'

export const missingCwd = problem({
  code: 'missing-cwd',
  title: 'The project folder is not there',
  cause: 'The project was moved or renamed, or the home was copied from another machine.',
  cost: 'The sidebar does not show the session, and it cannot go on until the folder is back.',
  remedy: '`relocate <old-dir> <new-dir>` follows the project.',
  hostErrors: [],
  inspect({ header, portable, entry }, report) {
    if (portable || !header || entry.kind === 'stray') return
    const { cwd } = header
    if (cwd === undefined) {
      report({
        rule: 'none',
        effect: 'warning',
        message: 'The header names no project folder, so the Web app does not list the session',
      })
    } else if (path.isAbsolute(cwd) && !fs.existsSync(cwd)) {
      report({
        rule: 'moved',
        effect: 'warning',
        message: `The project folder ${cwd} does not exist, and the session cannot go on until it is back`,
        fix: ['relocate', cwd, 'NEW-DIR'],
      })
    }
  },
})
