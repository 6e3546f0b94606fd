// A command that only reads says what it could not see, and calls nothing healthy that cannot go on.
import fs from 'node:fs'
import path from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { talk } from '../fixtures/builder/choice-cases.ts'
import { writeLog } from '../fixtures/builder/files.ts'
import { cli, dsh, scratch } from './support/harness.ts'

afterEach(() => vi.restoreAllMocks())

describe.each(['session', 'project'])('a %s folder that cannot be listed', (level) => {
  function homeWithClosedFolder() {
    const home = scratch()
    writeLog(home, talk('session-open'))
    const session = path.dirname(writeLog(home, talk('session-closed', 4, { cwd: '/' })))
    const folder = level === 'session' ? session : path.dirname(session)
    // File modes would not stop root.
    const deny = (real: any) => (dir: any, options: any) => {
      if (dir === folder)
        throw Object.assign(new Error(`EACCES: ${dir}`), { code: 'EACCES', errno: -13, syscall: 'scandir' })
      return real(dir, options)
    }
    const { readdirSync } = fs
    vi.spyOn(fs, 'readdirSync').mockImplementation(deny(readdirSync))
    return { home, folder }
  }

  test.each([[['search', 'total']], [['list']], [['usage']]])('is named by %j', async (argv) => {
    const { home, folder } = homeWithClosedFolder()
    expect((await dsh(home, ...argv)).unlistable).toEqual([folder])
    expect((await cli([...argv, '--home', home])).stdout).toContain(`${folder} could not be listed`)
  })

  test.each(['recall', 'export', 'show', 'members', 'doctor'])(
    'is named when %s does not find a session',
    async (name) => {
      const { home, folder } = homeWithClosedFolder()
      expect(await dsh(home, name, 'closed')).toMatchObject({
        exit: 2,
        error: { code: 'not-found', message: expect.stringContaining(`${folder} (EACCES)`) },
      })
    },
  )
})

test.each([[[]], [['--verbose']]])(
  'a home whose project has moved is not called healthy by doctor %j',
  async (flags) => {
    const home = scratch()
    for (const id of ['a', 'b']) writeLog(home, talk(id, 4, { cwd: '/moved/away' }))
    writeLog(home, talk('c'))
    const { exit, stdout } = await cli(['doctor', '--home', home, ...flags])
    expect([exit, stdout.includes('Healthy')]).toEqual([0, false])
    expect(stdout).toMatch(
      /fix: dsh relocate \/moved\/away.*3 sessions.*no log is damaged, but 2 sessions cannot go on/s,
    )
  },
)
