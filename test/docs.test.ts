import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { REFERENCE_PAGES } from '../scripts/reference-pages.ts'
import { COMMANDS } from '../src/cli/commands/index.ts'
import { cli, copyOfFixture, ROOT, scratch } from './support/harness.ts'

const read = (file: string) => fs.readFileSync(path.join(ROOT, file), 'utf8')
const blocksOf = (file: string, language: string) =>
  Array.from(read(file).matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs')), (match) => match[1] as string)

test.each(Object.keys(REFERENCE_PAGES))('%s is what `npm run docs` writes', (file) => {
  expect(read(file)).toBe(REFERENCE_PAGES[file])
})

test.each(COMMANDS.map(({ usage }) => usage.split(' ')[0] as string))(
  '%s --help has examples and exit codes',
  async (name) => {
    expect(await cli([name, '--help'])).toMatchObject({
      exit: 0,
      stdout: expect.stringMatching(new RegExp(`Examples:\\n  dsh ${name}[^]*Exit codes:\\n  0`)),
    })
  },
)

test.skipIf(process.platform === 'win32').each(['README.md', 'README.zh.md'])(
  'the commands of %s print what it shows',
  (file) => {
    const demo = blocksOf(file, 'sh')
      .flatMap((block) => block.split('\n'))
      .find((line) => line.includes('npm run demo'))
      ?.replace('npm ci && ', '') as string
    const output = execFileSync('bash', ['--norc', '-c', demo], {
      cwd: ROOT,
      env: {
        PATH: process.env.PATH,
        TMPDIR: scratch(),
        DSH_SURGEON_NAME: 'dsh-surgeon',
        LANG: file.includes('.zh') ? 'zh_CN.UTF-8' : 'C',
      },
      encoding: 'utf8',
    })
    const steady = (text: string) => text.replace(/\d{8}T\d{6}-\w{4}/g, 'ID').split('\n')
    const shown = steady(blocksOf(file, 'console').join('')).filter((line) => !/^(\$|\.\.\.)/.test(line))
    expect(shown.length).toBeGreaterThan(10)
    expect(steady(output)).toEqual(expect.arrayContaining(shown))
  },
)

test.each(['README.md', 'README.zh.md', ...fs.readdirSync(path.join(ROOT, 'docs')).map((name) => `docs/${name}`)])(
  'the links of %s lead somewhere',
  (file) => {
    const targets = Array.from(read(file).matchAll(/\]\((?!https?:|#)([^)#]+)/g), (match) =>
      path.join(ROOT, path.dirname(file), match[1] as string),
    )
    expect(targets.filter((target) => !fs.existsSync(target))).toEqual([])
  },
)

test('the examples of the library run, and do what the page says', () => {
  const [home, folder] = [copyOfFixture('demo'), scratch()]
  const library = JSON.stringify(pathToFileURL(path.join(ROOT, 'dist/index.js')))
  const code = blocksOf('docs/library.md', 'ts').join('').replaceAll("'dsh-surgeon'", library)
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', code], {
    cwd: folder,
    env: { DSH_HOME: home },
    encoding: 'utf8',
  })
  expect(output).toMatch(/frame-damage.*applied.*, turn \d.*source: .*not-found/s)
  expect(fs.readdirSync(folder)).toEqual(['chat.html', 'second-home'])
})

test('the rule in the architecture page is the real one', () => {
  expect(read('src/rules/problems/unanswered-call.ts')).toContain(blocksOf('docs/architecture.md', 'ts')[0])
})
