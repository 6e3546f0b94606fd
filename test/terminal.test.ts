import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import { writeCache, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { COMMANDS } from '../src/cli/commands/index.ts'
import { COMMAND_NAMES } from '../src/cli/groups.ts'
import { cutTo, displayWidth } from '../src/cli/render/width.ts'
import { Wrapper } from '../src/cli/render/wrap.ts'
import { cli, copyOfFixture, dsh, scratch } from './support/harness.ts'
import { inTerminal } from './support/terminal.ts'

const LONG = 'session-0b1c2d3e-0000-4000-8000-000000000000'
const BROKEN = 'session-1b1c2d3e-0000-4000-8000-000000000000'
const TITLE = '把购物车的合计金额改对，再补上测试（含边界情况）👩‍👩‍👧🎉'.repeat(3)
const ROUTE = 'deepseek-official/deepseek-v4-pro'

/** The demo home and two more sessions, after one operation, in a folder whose name must be quoted. */
async function crowdedHome() {
  const home = path.join(scratch(), "我的 long folder's name", 'dsh home')
  fs.cpSync(copyOfFixture('demo'), home, { recursive: true })
  for (const id of [LONG, BROKEN]) {
    const log = new Story(4, id, { cwd: id === LONG ? path.dirname(home) : '/tmp' }).preset('workspace-write')
    for (const prompt of [TITLE, `购物车 ${'QUJD/'.repeat(40)}`, 'Ship it']) log.turn(prompt, TITLE, { calls: [1] })
    log.emit('session/title', { title: TITLE, messageSeqs: [], source: { kind: 'user' } })
    writeLog(home, id === BROKEN ? broken(log, 'unanswered-call') : log)
    writeCache(home, log, TITLE)
  }
  await dsh(home, 'repair', 'b52e')
  await dsh(home, 'set-preset', LONG, 'read-only')
  return home
}

/** For each command: what it prints when it works (its plan, if it writes), and then what it refuses. */
function commandLines(home: string, elsewhere: string): Record<string, [works: string[][], refused: string[]]> {
  const plan = (...words: string[]) => [...words, '--dry-run']
  return {
    doctor: [[[], ['--verbose'], [BROKEN, '7d1c']], ['session-']],
    explain: [[[], ['seq-gap']], [TITLE]],
    check: [[[home]], [elsewhere, '--reporter', 'none']],
    repair: [[plan(), plan(BROKEN), plan('--verbose')], [TITLE.slice(0, 9)]],
    rewind: [[plan(LONG, '--to-turn', '1')], [LONG, '--to-turn', 'last']],
    trim: [[plan(LONG, '--turn', '1')], [BROKEN, '--turn', '1']],
    compact: [[plan(LONG, '--keep-turns', '1')], [BROKEN, '--keep-turns', '1']],
    delete: [[plan(LONG, '31aa'), plan(LONG, '--forever')], ['no such session']],
    quarantine: [[plan(BROKEN)], []],
    relocate: [[plan(path.dirname(home), home)], [elsewhere, elsewhere]],
    import: [[plan(copyOfFixture('cases/old-descriptor'))], [elsewhere]],
    dismiss: [[plan()], ['no such session']],
    backup: [[plan(elsewhere)], [home]],
    scrub: [[['--find']], ['--find', '--stdin']],
    usage: [[[]], ['--wide']],
    clean: [[plan()], ['now']],
    history: [
      [
        [],
        plan('--prune', '0h'),
        [
          fs
            .readdirSync(path.join(home, 'surgeon'), { recursive: true })
            .join()
            .match(/\d{8}T\d{6}-\w{4}/)[0],
        ],
      ],
      ['--prune', 'old'],
    ],
    undo: [[plan()], ['no-such-operation']],
    members: [[['31aa']], ['session-']],
    'set-preset': [[plan('31aa', 'read-only', '--members')], [BROKEN, 'read-only']],
    'set-model': [[plan(LONG, ROUTE)], [BROKEN, ROUTE]],
    'rename-member': [[plan('31aa', 'reviewer', 'second-reviewer')], ['31aa', 'nobody', 'somebody']],
    'add-member': [
      [plan('31aa', 'tester', '--description', TITLE)],
      ['31aa', 'tester', '--description', TITLE, '--model', ROUTE],
    ],
    'routes show': [[[LONG]], ['session-']],
    'routes check': [[[LONG, ROUTE]], [LONG]],
    'routes set': [[plan(LONG, ROUTE)], [BROKEN, ROUTE]],
    'routes settings': [[[], plan('enable', ROUTE)], ['toggle']],
    list: [
      [[], ['--sort', 'size']],
      ['--sort', 'colour'],
    ],
    search: [
      [['购物车'], ['QUJD']],
      ['--regex', '('],
    ],
    show: [
      [[LONG], ['7d1c'], ['7d1c', '--frames']],
      [LONG, '--seq', 'first'],
    ],
    // What these print when they work is data, which has a test of its own.
    recall: [[], ['session-']],
    'shell-init': [[], ['csh']],
    export: [[plan('7d1c', '--out', `${elsewhere}.md`)], [LONG, '--out', path.join(home, 'sessions', 'a.md')]],
    redact: [[plan(LONG, '--out', elsewhere)], [LONG, '--out', home]],
    install: [[plan()], ['--profile', '../web']],
    uninstall: [[plan()], ['everything']],
  }
}

const NAMES = COMMANDS.flatMap(({ usage, subcommands }) => {
  const [name] = usage.split(' ')
  return subcommands?.map((subcommand) => `${name} ${subcommand.usage.split(' ')[0]}`) ?? name
})
const TABLES = /^(list|history|members|usage|show)$/
const COMMAND = `dsh (?:${COMMAND_NAMES.join('|')})\\b`
/** Without white space, and without the ids that are new in each plan. */
const squeezed = (text: string) => text.replace(/\s|[0-9a-f-]{36}|x[0-9a-f]{12}/g, '')

function expectToFit(screen: string, columns: number, folders: string[]) {
  // With the known folders taken out, a path is one word.
  const isCopyable = (line: string) =>
    new RegExp(`^ *(${COMMAND}.*|\\S*/\\S*)$`).test(
      folders.reduce((rest, folder) => rest.replaceAll(folder, '/'), line),
    )
  const lines = screen.split('\n')
  expect.soft(lines.filter((line) => displayWidth(line) > columns && !isCopyable(line))).toEqual([])
  expect.soft(lines.filter((line) => /^ *[，。；：、？）”]|[（“]$/.test(line))).toEqual([])
}

test('every command is in one group of the help, with the most used first', async () => {
  expect(COMMAND_NAMES.toSorted()).toEqual([...COMMANDS.map(({ usage }) => usage.split(' ')[0]), 'help'].sort())
  const { stdout } = await cli(['--help'])
  expect(stdout.match(/^ {2}[a-z-]+(?= {2})/gm).slice(0, COMMAND_NAMES.length)).toEqual(
    COMMAND_NAMES.map((name) => `  ${name}`),
  )
  expect(stdout).toMatch(/Most used:\n {2}doctor /)
})

test.each(['en', 'zh'])(
  'in %s, the help, plan and error of every command fit 80 and 60 columns',
  async (language) => {
    const home = await crowdedHome()
    const elsewhere = path.join(path.dirname(home), 'another folder')
    const all = commandLines(home, elsewhere)
    expect(Object.keys(all).sort()).toEqual(NAMES.toSorted())
    const runs = Object.entries(all).flatMap(([name, [works, refused]]) =>
      [['--help'], ...works, refused].map((words) => ({
        argv: [...name.split(' '), ...words],
        isRefused: words === refused,
      })),
    )
    let commandsSeen = 0
    for (const { argv, isRefused } of [
      ...runs,
      ...[['--help'], ['routes', '--help']].map((argv) => ({ argv, isRefused: false })),
    ]) {
      const on = (columns?: number) => inTerminal([...argv, '--home', home, '--lang', language], [], {}, columns)
      const wide = await on(2000)
      expect.soft(wide.exit === 2, `${argv.join(' ')}: ${wide.screen}`).toBe(isRefused)
      const commands =
        wide.screen.match(new RegExp(`(?<=(?<!Usage): |(?<!用法)：|^ +)${COMMAND}.*('|<copy>|\\w)$`, 'gm')) ?? []
      const ids = wide.screen.match(/session-[0-9a-f-]{36}|\d{8}T\d{6}-\w{4}/g) ?? []
      commandsSeen += commands.length
      for (const columns of [80, 60]) {
        const { screen } = await on(columns)
        expectToFit(screen, columns, [home, elsewhere, path.dirname(home)])
        const paths = wide.screen.includes(home) ? [home] : []
        for (const whole of [...commands, ...ids, ...paths]) expect.soft(screen).toContain(whole)
        if (!TABLES.test(argv[0])) expect.soft(squeezed(screen)).toBe(squeezed(wide.screen))
      }
    }
    expect(commandsSeen).toBeGreaterThan(80)
  },
  120_000,
)

describe.each(['en', 'zh'])('in %s, after a yes', (language) => {
  test.each([
    [
      ['repair'],
      /mended .*\[frame-damage\][\s\S]*3 sessions changed/,
      /已修复 .*\[frame-damage\][\s\S]*已更改 3 个会话/,
    ],
    [['delete', LONG, '--forever'], /Deleted 1 session/, /已删除 1 个会话/],
    [['history', '--prune', '0h'], /Deleted 2 operations/, /已删除 2 个操作/],
  ])('%j says what was done, and before it does not', async (argv, en, zh) => {
    const home = await crowdedHome()
    const { screen } = await inTerminal([...argv, '--home', home, '--lang', language], ['y'], {}, 60)
    const [before, after] = screen.split('N] ')
    expect(after).toMatch({ en, zh }[language])
    expect(before).not.toMatch(/mended|Deleted|已修复|已删除/)
    expectToFit(screen, 60, [home])
  })
})

test('data keeps its bytes on a terminal, and so does a report in a pipe', async () => {
  const home = await crowdedHome()
  for (const words of [
    ['export', LONG],
    ['recall', LONG],
    ['shell-init', 'bash'],
    ['show', LONG, '--full'],
    ['doctor', '--json'],
    ['check', home, '--reporter', 'github'],
  ]) {
    const argv = [...words, '--home', home]
    expect((await inTerminal(argv, [], {}, 40)).screen).toBe((await cli(argv)).stdout)
  }
  expect((await cli(['list', '--home', home])).stdout).toMatch(
    /^SESSION +TITLE +PROJECT +FORMAT +SIZE +LAST ACTIVE +HEALTH$/m,
  )
})

test('what a repair makes up is said in turns, and in seqs with --verbose', async () => {
  const argv = ['repair', '90af', '--home', copyOfFixture('demo')]
  expect((await cli([...argv, '--dry-run'])).stdout).toContain('will add entries of its own to turn 1.')
  expect((await cli([...argv, '--dry-run', '--verbose'])).stdout).toMatch(/written by this tool: seq \d+/)
  expect((await cli(argv)).stdout).toContain('added entries of its own to turn 1.')
})

test.each([
  ['error   one two three four five', 'error   one two three\n        four five'],
  ['一二三四五六七八九十，十一', '一二三四五六七八九十，\n  十一'],
  ['一二三四五六七八九十百，千万', '一二三四五六七八九十\n  百，千万'],
  ["Run this: dsh undo --home '/a b/it'\\''s here'", "Run this:\n  dsh undo --home '/a b/it'\\''s here'"],
  ['It is in /Application Support/中文/a now', 'It is in\n  /Application Support/中文/a\n  now'],
  ['x'.repeat(30), `${'x'.repeat(22)}\n  ${'x'.repeat(8)}`],
])('%s is wrapped to 24 columns', (line, wrapped) => {
  expect(new Wrapper('dsh').wrap(line, 24)).toBe(wrapped)
})

test('width counts Chinese and emoji as two columns, and a cut keeps them whole', () => {
  expect(['中a', '👩‍👩‍👧', '\x1b[31ma\x1b[39m'].map(displayWidth)).toEqual([3, 2, 1])
  expect([cutTo('👩‍👩‍👧👩‍👩‍👧👩‍👩‍👧', 4), cutTo('𠀀𠀀𠀀', 4)]).toEqual([
    '👩‍👩‍👧…',
    expect.not.stringMatching(/\p{Cs}/u),
  ])
})

test.each(['dsh', './dsh-surgeon', '/opt/bin/dsh-surgeon'])('a coloured command of %s stays on one line', (program) => {
  const command = `${program} undo 20261230T001753-6470`
  const text = `Backed up as 20261230T001753-6470. To revert: \x1b[36m${command}\x1b[39m`
  expect(new Wrapper(program).wrap(text, 70).split('\n')).toEqual([
    'Backed up as 20261230T001753-6470. To revert:',
    `  \x1b[36m${command}\x1b[39m`,
  ])
})
