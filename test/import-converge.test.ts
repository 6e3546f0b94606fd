// Homes that import each other again and again.
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { readLog, writeLog } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { Story } from '../fixtures/builder/story.ts'
import { cli, codesOf, dsh, scratch, snapshot } from './support/harness.ts'

const MEMBER = '0b0c6c1e-52f5-4a0e-9d5e-3c1f1d2a7b10'
const SECRET = 'sk-9fQ2xLr7TbW4nZc8Hd1Vy6Km'
let clock = 1_800_000_000_000

const chat = () => new Story(4, 'session-chat').preset('workspace-write').turn('One.', 'Yes.')
const run = (home: string, ...argv: string[]) => dsh(home, ...argv, '--host', 'v4')
const results = ({ imported }: any) => imported.map(({ result }) => result)

function logsIn(home: string) {
  const files = fs.readdirSync(path.join(home, 'sessions'), { recursive: true, encoding: 'utf8' })
  return files.filter((file) => file.endsWith('.zstd')).map((file) => readLog(path.join(home, 'sessions', file)))
}

const logOf = (home: string, id: string) => logsIn(home).find(({ header }) => header.id === id) as any
const titleOf = ({ events }: any) => events.findLast(({ type }) => type === 'session/title').data.title
const promptsOf = ({ events }: any): string =>
  events
    .flatMap(({ type, data }) => (type === 'user/message' && data.source.kind === 'user' ? data.content[0].text : []))
    .join(' ')
const said = (home: string) => logsIn(home).map(promptsOf).sort()

/** Adds to a stored log, later than anything before. */
function goOn(home: string, id: string, add: string | ((story: Story) => unknown)) {
  const { header, events } = logOf(home, id)
  const turns = events.filter(({ type }) => type === 'turn/start').length
  const story = Object.assign(new Story(4, id), { header, events: [...events], turns, ids: clock })
  if (typeof add === 'string') story.turn(add, `Done: ${add}`)
  else add(story)
  for (const event of story.events.slice(events.length)) event.time = clock++
  writeLog(home, story)
}

function homesWith(count: number, ...stories: Story[]): any[] {
  const homes = Array.from({ length: count }, () => scratch())
  for (const home of homes) for (const story of stories) writeLog(home, story)
  return homes
}

function team(): Story[] {
  const lead = chat()
  const member = lead.spawn(MEMBER, 'reviewer').turn('Look.', 'Seen.')
  for (const story of [lead, member])
    story.emit('session-log-deepseek/delivery-accepted', {
      sessionId: story.header.id,
      throughSeq: 3,
      sessionFormatVersion: 4,
    })
  return [lead, member]
}

function branchesIn(home: string): string[][] {
  const logs = logsIn(home)
  const membersOf = (id: string) => logs.filter(({ header }) => header.parentSession === id).map(promptsOf)
  return logs.flatMap((log) => (log.header.origin ? [] : [[promptsOf(log), ...membersOf(log.header.id)]])).sort()
}

test.each([0, 1, 2, 3, 4, 5, 6, 7])(
  'seed %i: imports in any order end with each branch once in each home',
  async (seed) => {
    const random = new Random(seed)
    const homes = homesWith(2 + (seed % 2), ...(seed % 4 < 2 ? team() : [chat()]))
    const pairs = homes.flatMap((to) => homes.flatMap((from) => (to === from ? [] : [[to, from]])))
    const ever = new Set<string>()
    for (let step = 0; step < 16; step++) {
      const [home, from] = random.pick(pairs)
      if (random.chance(0.4)) expect((await run(home, 'import', from)).exit).toBe(0)
      else goOn(home, random.pick(logsIn(home)).header.id, `Step ${step}.`)
      for (const prompts of said(home)) ever.add(prompts)
    }
    for (let pass = 0, wrote = true; wrote; pass++) {
      expect(pass).toBeLessThan(5)
      wrote = false
      for (const [to, from] of random.shuffled(pairs)) {
        const { exit, operation } = await run(to, 'import', from)
        expect(exit).toBe(0)
        wrote ||= operation !== null
      }
    }
    const branches = branchesIn(homes[0])
    for (const prompts of ever) expect(branches.flat().some((one) => one.startsWith(prompts))).toBe(true)
    for (const branch of branches)
      expect(branches.filter((other) => branch.every((one, at) => other[at]?.startsWith(one)))).toHaveLength(1)
    for (const home of homes) {
      const titles = logsIn(home).flatMap((log) => (log.header.origin ? [] : titleOf(log)))
      expect([branchesIn(home), logsIn(home).length]).toEqual([branches, branches.flat().length])
      expect([new Set(titles).size, codesOf(await run(home, 'doctor'))]).toEqual([branches.length, []])
      for (const title of titles) expect(title).toMatch(/^(\[branch \w{4}\] )?One\.$/)
    }
  },
)

test('a diverged lead has members of its own, and a branch grows under either id', async () => {
  const [a, b] = homesWith(2, ...team())
  goOn(a, 'session-chat', 'A.')
  goOn(b, 'session-chat', 'B.')
  const [member, lead] = (await run(a, 'import', b)).imported
  expect((await run(a, 'members', lead.id)).members).toMatchObject([{ id: member.id, resumable: true }])
  goOn(a, member.id, 'More.')
  expect((await run(b, 'import', a)).imported).toContainEqual(
    expect.objectContaining({ id: MEMBER, result: 'extended' }),
  )
  expect([promptsOf(logOf(b, MEMBER)), said(b), (await run(a, 'import', b)).operation]).toEqual([
    'Look. More.',
    said(a),
    null,
  ])
})

test('a branch that release 0.3.0 kept as a fork is known in both directions', async () => {
  const [a, b] = homesWith(2, chat())
  const theirs = chat().turn('B.', 'Yes.')
  goOn(a, 'session-chat', 'A.')
  writeLog(b, theirs)
  writeLog(a, theirs.fork('session-old', { createdAt: theirs.header.createdAt }))
  expect(results(await run(a, 'import', b))).toEqual(['already-here'])
  goOn(a, 'session-old', 'More.')
  await run(b, 'import', a)
  expect([said(b), logOf(b, 'session-chat').header, codesOf(await run(b, 'doctor'))]).toEqual([
    said(a),
    theirs.header,
    [],
  ])
})

test('a fork of that release stays in its family when the other home extends it', async () => {
  const [a, b] = homesWith(2, chat())
  const theirs = chat().turn('B.', 'Yes.')
  goOn(a, 'session-chat', 'A.')
  writeLog(b, theirs)
  writeLog(a, theirs.fork('session-old', { createdAt: theirs.header.createdAt }))
  for (const prompt of ['More.', 'Still more.']) {
    goOn(b, 'session-chat', prompt)
    expect((await run(a, 'import', b)).imported).toMatchObject([{ id: 'session-old', result: 'extended' }])
  }
  expect(codesOf(await run(a, 'doctor'))).toEqual([])
})

test('named children and their own children keep their paths in each branch', async () => {
  const lead = chat()
  const childOf = (parent: Story, id: string, name: string) => {
    const depth = parent.header.delegationDepth + 1
    const child = new Story(4, id, { parentSession: parent.header.id, origin: 'subagent', delegationDepth: depth })
    const entry = { version: 3, childId: id, childCreatedAt: child.header.createdAt, mode: 'continuable' }
    parent.emit('subagent/catalog', { ...entry, label: name, name })
    return child.descriptor(name).preset('workspace-write', 'never').turn('Look.', 'Seen.')
  }
  const reviewer = childOf(lead, MEMBER, 'reviewer')
  const [a, b] = homesWith(2, lead, reviewer, childOf(reviewer, 'checker-id', 'checker'))
  goOn(a, 'session-chat', 'A.')
  goOn(b, 'session-chat', 'B.')
  const onNewer = (...argv: string[]) => dsh(a, ...argv, '--host', '0.2.2')
  const [checker, member, branch] = (await onNewer('import', b)).imported
  expect((await onNewer('members', branch.id)).members).toMatchObject([
    { id: member.id, name: 'reviewer', resumable: true },
    { id: checker.id, name: 'reviewer/checker', resumable: true },
  ])
  expect([logsIn(a).length, (await onNewer('import', b)).operation]).toEqual([6, null])
})

test('a preset and a title that were chosen here outlast the turns that arrive', async () => {
  const [a, b] = homesWith(2, chat())
  goOn(a, 'session-chat', (story) =>
    story.preset('read-only').emit('session/title', { title: 'Mine', messageSeqs: [], source: { kind: 'user' } }),
  )
  goOn(b, 'session-chat', 'B.')
  const { imported } = await run(a, 'import', b)
  expect(imported).toMatchObject([{ result: 'extended', access: { sandbox: 'read-only', wider: false } }])
  expect([titleOf(logOf(a, 'session-chat')), (await run(a, 'import', b)).operation]).toEqual(['Mine', null])
})

test.each([
  ['quarantine', []],
  ['rewind', ['--to-turn', '1']],
])('what %s took stays out, after a prune too, until it is asked for', async (command, flags) => {
  const [a, b] = homesWith(2, chat().turn('Two.', 'Yes.'))
  await run(a, command, 'session-chat', ...flags)
  await run(a, 'undo')
  goOn(b, 'session-chat', 'Three.')
  expect(results(await run(a, 'import', b))).toEqual(['extended'])
  await run(a, command, 'session-chat', ...flags)
  expect((await dsh(a, 'history', '--prune', '0s', '--force', '--yes')).operations).toEqual([])
  const skipping = { exit: 1, operation: null, skipped: [{ reason: 'removed-here' }] }
  expect(await run(a, 'import', b)).toMatchObject(skipping)
  await run(a, 'import', b, '--bring-back')
  expect(said(a)).toEqual(said(b))
  await run(a, 'undo')
  expect(await run(a, 'import', b)).toMatchObject(skipping)
  await run(a, 'import', path.join(b, 'sessions/--tmp--/session-chat'))
  expect([said(a), (await run(a, 'import', b)).exit]).toEqual([said(b), 0])
})

test('a quarantine that only the journal knows of counts too, and a damaged record is an error', async () => {
  const [a, b] = homesWith(2, chat())
  await run(a, 'quarantine', 'session-chat')
  const folder = path.join(a, 'surgeon/removed')
  const record = path.join(folder, fs.readdirSync(folder)[0] as string)
  fs.writeFileSync(record, '{')
  expect(await run(a, 'import', b)).toMatchObject({ exit: 2, error: { message: expect.stringContaining(record) } })
  fs.rmSync(record)
  expect(await run(a, 'import', b)).toMatchObject({ exit: 1, operation: null })
})

test('a quarantined branch stays out under its other id, and its sibling goes on arriving', async () => {
  const [a, b] = homesWith(2, chat())
  goOn(a, 'session-chat', 'A.')
  goOn(b, 'session-chat', 'B.')
  await run(a, 'import', b)
  await run(b, 'import', a)
  await run(a, 'quarantine', 'session-chat')
  goOn(b, 'session-chat', 'More.')
  expect([(await run(a, 'import', b)).skipped.length, said(a)]).toEqual([1, ['One. B. More.']])
})

test.each([false, true])('a scrubbed secret stays out of the turns that arrive (diverged: %s)', async (diverges) => {
  const [a, b] = homesWith(2, chat().turn(`Use ${SECRET}.`, `I use ${SECRET}.`, { calls: [1], output: SECRET }))
  expect((await cli(['scrub', '--stdin', '--yes', '--home', a], { input: SECRET })).exit).toBe(0)
  const before = snapshot(a)
  expect([(await run(a, 'import', b)).notes.join(), snapshot(a)]).toEqual([
    expect.stringContaining('scrubbed here'),
    before,
  ])
  if (diverges) goOn(a, 'session-chat', 'A.')
  goOn(b, 'session-chat', 'B.')
  expect(results(await run(a, 'import', b))).toEqual([diverges ? 'beside' : 'extended'])
  expect(JSON.stringify(logsIn(a))).not.toContain(SECRET.slice(3, 9))
  expect([codesOf(await run(a, 'doctor')), (await run(a, 'import', b)).operation]).toEqual([[], null])
  await run(a, 'import', b, '--bring-back')
  expect([JSON.stringify(logsIn(a)).includes(SECRET), (await run(a, 'import', b, '--bring-back')).operation]).toEqual([
    true,
    null,
  ])
})

test('a trimmed turn stays trimmed here and whole there, while both take the new turns', async () => {
  const long = 'Many words. '.repeat(200)
  const [a, b] = homesWith(2, chat().turn(long, long, { calls: [1], output: long }))
  await run(a, 'trim', 'session-chat', '--turn', '2')
  goOn(b, 'session-chat', 'B.')
  expect(results(await run(a, 'import', b))).toEqual(['extended'])
  goOn(a, 'session-chat', 'A.')
  expect(results(await run(b, 'import', a))).toEqual(['extended'])
  expect(JSON.stringify(logsIn(a))).not.toContain(long)
  expect([said(b), codesOf(await run(a, 'doctor')), codesOf(await run(b, 'doctor'))]).toEqual([
    [`One. ${long} B. A.`],
    [],
    [],
  ])
})
