import fs from 'node:fs'
import path from 'node:path'
import { problem } from '../problem.ts'
import { plainly, rule, WARNING } from '../rule.ts'

const noFolder = rule({
  id: 'missing-cwd/none',
  effect: WARNING,
  message: () => ({
    en: 'The header names no project folder, so the Web app does not list the session',
    zh: '文件头没有记录项目文件夹，因此 Web 应用不会列出该会话',
    plain: {
      en: 'The session names no project folder, so the Web app does not list it',
      zh: '该会话没有记录项目文件夹，因此 Web 应用不会列出它',
    },
  }),
})

const moved = rule<{ cwd: string }>({
  id: 'missing-cwd/moved',
  effect: WARNING,
  message: ({ cwd }) =>
    plainly({
      en: `The project folder ${cwd} does not exist, and the session cannot go on until it is back`,
      zh: `项目文件夹 ${cwd} 不存在，找回之前会话无法继续`,
    }),
})

export const missingCwd = problem({
  code: 'missing-cwd',
  title: { en: 'The project folder is not there', zh: '项目文件夹不存在' },
  cause: {
    en: 'The project was moved or renamed, or the home was copied from another machine.',
    zh: '项目被移动或重命名了，或者主目录是从另一台机器复制来的。',
  },
  cost: {
    en: 'The sidebar does not show the session, and it cannot go on until the folder is back.',
    zh: '侧边栏不显示该会话；在文件夹找回之前，会话无法继续。',
  },
  remedy: {
    en: '`relocate <old-dir> <new-dir>` follows the project.',
    zh: '用 `relocate <old-dir> <new-dir>` 让会话跟随项目迁往新位置。',
  },
  needsDiagnosis: true,
  usuallyStops: true,
  hostErrors: [/working-directory: directory does not exist/],
  inspect({ header, portable, entry }, report) {
    if (portable || !header || entry.kind === 'stray') return
    const { cwd } = header
    if (cwd === undefined) {
      report(noFolder, undefined)
    } else if (path.isAbsolute(cwd) && !fs.existsSync(cwd)) {
      report(moved, { cwd }, { fix: ['relocate', cwd, 'NEW-DIR'] })
    }
  },
})
