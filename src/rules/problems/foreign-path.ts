import path from 'node:path'
import { problem } from '../problem.ts'

export const foreignPath = problem({
  code: 'foreign-path',
  title: 'The project path is not absolute on this system',
  cause: 'The log was copied from Windows, or its header was edited.',
  cost: 'The host refuses the session.',
  remedy: '`relocate <old-dir> <new-dir>` gives it the folder that the project has here.',
  hostErrors: [/header cwd must be (an )?absolute/],
  inspect({ header, portable, format }, report) {
    const cwd = header?.cwd
    if (cwd === undefined || (portable ? path.win32 : path).isAbsolute(cwd)) return
    const hostError = `format v${format} header cwd must be absolute`
    report({
      rule: 'relative',
      message: `The project folder ${cwd} is not an absolute path here`,
      hostError,
      fix: ['relocate', cwd, 'NEW-DIR'],
    })
  },
})
