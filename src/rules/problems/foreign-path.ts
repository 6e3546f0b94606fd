import path from 'node:path'
import { COSTS, problem } from '../problem.ts'
import { plainly, REFUSED, rule } from '../rule.ts'

const notAbsolute = rule<{ cwd: string; format: number }>({
  id: 'foreign-path/relative',
  effect: REFUSED,
  hostError: ({ format }) => `format v${format} header cwd must be absolute`,
  message: ({ cwd }) =>
    plainly({
      en: `The project folder ${cwd} is not an absolute path here`,
      zh: `项目文件夹 ${cwd} 在本系统上不是绝对路径`,
    }),
})

export const foreignPath = problem({
  code: 'foreign-path',
  title: { en: 'The project path is not absolute on this system', zh: '项目路径在本系统上不是绝对路径' },
  cause: {
    en: 'The log was copied from Windows, or its header was edited.',
    zh: '日志是从 Windows 复制过来的，或文件头被改动过。',
  },
  cost: COSTS.refused,
  remedy: {
    en: '`relocate <old-dir> <new-dir>` gives it the folder that the project has here.',
    zh: '用 `relocate <old-dir> <new-dir>` 把它指向该项目在本机上的文件夹。',
  },
  needsDiagnosis: true,
  hostErrors: [/header cwd must be (an )?absolute/],
  inspect({ header, portable, format }, report) {
    const cwd = header?.cwd
    if (cwd === undefined || (portable ? path.win32 : path).isAbsolute(cwd)) return
    report(notAbsolute, { cwd, format }, { fix: ['relocate', cwd, 'NEW-DIR'] })
  },
})
