// conformance/split.check.ts shows on the real host that the session and its archives keep their state and go on.
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { logPath, readLog, wordsOf, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { oversizedStory } from '../fixtures/builder/oversized.ts'
import { Random } from '../fixtures/builder/random.ts'
import { PROJECT, ROUTE, randomStory, Story, text } from '../fixtures/builder/story.ts'
import { compact } from '../src/index.ts'
import { cli, codesOf, dsh, scratch, snapshot } from './support/harness.ts'

const ID = 'session-long'

function goOn(story: Story, first: number, last: number, word = 'Prompt'): Story {
  for (let turn = first; turn <= last; turn++) story.turn(`${word} ${turn}.`, `Reply ${turn}.`, { calls: [1] })
  return story
}

function story(turns: number, format = 4): Story {
  const start = goOn(new Story(format, ID).preset('read-only'), 1, 1)
  start.emit('session/title', { title: 'Cart', messageSeqs: [], source: { kind: 'user' } })
  return goOn(start, 2, turns)
}

function homeWith(...logs: Story[]) {
  const home = scratch()
  for (const log of logs) writeLog(home, log)
  writeWorkspace(home, PROJECT, [ID])
  const file = (id: string) => logPath(home, { ...logs[0]?.header, id })
  const events = (id = ID) => readLog(file(id)).events
  const ids = () => fs.readdirSync(path.dirname(path.dirname(file(ID))))
  const archives = () =>
    ids()
      .filter((id) => id.startsWith('archive-'))
      .sort((a, b) => Number(a.split('-')[1]) - Number(b.split('-')[1]))
  const run = (...argv: string[]) => dsh(home, ...argv, '--host', 'v4')
  return {
    home,
    file,
    events,
    ids,
    archives,
    run,
    split: (keep: number, ...flags: string[]) => run('compact', ID, '--keep-turns', String(keep), '--split', ...flags),
    /** All that was said, in the archives and then in the session. */
    said: () => [...archives(), ID].flatMap((id) => wordsOf(events(id))),
    problems: async () => codesOf(await run('doctor')),
    summary: () => events().find(({ data }) => data.id?.includes('split-summary'))?.data.content[0].text,
  }
}

const typesOf = (events: any[]) => events.map(({ type }) => type)
const saidIn = ({ events }: Story) => wordsOf(events)

describe.each([0, 1, 2, 3, 4])('in v%i', (format) => {
  test('the turns move to an archive as the plan said, and undo restores every byte', async () => {
    const here = homeWith(story(5, format))
    const before = snapshot(here.home)
    const plan = await here.split(2, '--dry-run')
    expect(snapshot(here.home)).toEqual(before)
    const { split, sessions } = await here.split(2)
    expect([split, sessions]).toEqual([plan.split, plan.sessions])
    expect(split).toMatchObject({ turns: [1, 3], archived: true, archives: [{ title: '[turns 1-3] Cart' }] })
    expect(wordsOf(here.events())).toEqual(saidIn(story(5)).slice(saidIn(story(3)).length))
    expect(here.said()).toEqual(saidIn(story(5)))
    expect(here.summary()).toMatch(/Turn 1, User: "Prompt 1\.".*Turn 3, Assistant: "Reply 3\."$/s)
    const store = JSON.parse(fs.readFileSync(path.join(here.home, 'storages/workspace.json'), 'utf8'))
    expect(store.global.archivedSessionIds).toEqual(here.archives())
    expect(await here.problems()).toEqual([])
    expect((await here.split(2)).operation).toBeNull()
    await here.run('undo')
    expect(snapshot(here.home)).toEqual(before)
  })

  test('random logs keep every word once through a compaction and two splits into parts', async () => {
    for (let seed = 0; seed < 3; seed++) {
      const log = randomStory(new Random(seed), format, 7)
      log.header.id = ID
      const here = homeWith(log)
      const known = await here.problems()
      if (seed % 2) await here.run('compact', ID, '--keep-turns', String(seed))
      for (const keep of [4, seed % 3])
        await compact(ID, keep, { home: here.home, host: 'v4', split: true, archiveSize: 1 })
      expect(here.archives()).toHaveLength(7 - (seed % 3))
      expect(here.said()).toEqual(saidIn(log))
      expect(await here.problems()).toEqual(known)
    }
  })

  test('a lead keeps its Team and its queue, a forked member its start, and no archive has any of them', async () => {
    const lead = story(2, format)
    const member = goOn(lead.spawn('member-1', 'reviewer', true), 3, 5, 'Task')
    goOn(lead, 3, 3)
    // This prompt is queued before the turn ends, so the split has to carry it over.
    const end = lead.events.pop()
    lead.queue('Still to do.')
    lead.emit(end.type, end.data)
    const here = homeWith(lead, member)
    const members = async () => (await here.run('members', ID)).members
    const [before, known] = [await members(), await here.problems()]
    expect(before).toHaveLength(1)
    await here.split(0)
    expect((await here.run('compact', 'member-1', '--keep-turns', '1', '--split')).split.turns).toEqual([1, 4])
    expect(await members()).toEqual(before)
    expect(here.events().at(-1).data.inserted[0].content).toEqual(text('Still to do.'))
    for (const id of here.archives()) {
      expect(typesOf(here.events(id)).filter((type) => /^(team|subagent)\//.test(type))).toEqual([])
      const splices = here.events(id).filter(({ type }) => type === 'agent/inbox/spliced')
      expect(splices.reduce((sum, { data }) => sum + data.inserted.length - (data.removedCount ?? 0), 0)).toBe(0)
    }
    expect(await here.problems()).toEqual(known)
  })
})

test('an archive ends with the access that the session has now', async () => {
  const here = homeWith(goOn(goOn(new Story(4, ID).preset('danger-full-access'), 1, 3).preset('read-only'), 4, 4))
  await here.split(2)
  for (const id of here.ids())
    expect(here.events(id).findLast(({ type }) => type === 'sandbox/mode').data.mode).toBe('read-only')
})

test("a model's summary of the moved turns stays whole, wherever its compaction lies", async () => {
  const summary = 'The gist. '.repeat(2000)
  for (const keep of [0, 1, 2]) {
    const here = homeWith(goOn(story(3).compact(summary), 4, 4).compact(`${summary}And more.`))
    await here.split(keep)
    expect(JSON.stringify(here.events())).toContain(`${summary}And more.`)
    expect(await here.problems()).toEqual([])
  }
  const here = homeWith(goOn(story(3).compact(summary), 4, 5))
  await here.split(1)
  expect(here.summary()).toMatch(/An earlier summary: "The gist\..*Prompt 4/s)
})

test('a rewind and a later compaction keep what the model knows of the moved turns', async () => {
  const here = homeWith(story(6))
  await here.split(3)
  await here.run('rewind', ID, '--to-turn', '3')
  expect(here.said()).toEqual(saidIn(story(5)))
  expect((await here.run('compact', ID, '--keep-turns', '2')).operation).toBeNull()
  await here.run('compact', ID, '--keep-turns', '0')
  expect(here.events().at(-2).data.content[0].text).toMatch(/Prompt 1.*Reply 3.*Reply 5/s)
})

test('search and export find the moved turns, and clean spares their images', async () => {
  const log = story(3)
  log.events.find(({ type }) => type === 'user/message').data.content.push(IMAGE)
  const here = homeWith(log)
  const image = writeImage(here.home)
  fs.utimesSync(image, 0, 0)
  await here.split(1)
  const [archive] = here.archives() as [string]
  const { matches } = await here.run('search', 'Prompt 2.')
  expect(matches.map(({ session, turn }) => [session, turn])).toEqual([[archive, 2]])
  expect((await cli(['export', archive, '--home', here.home])).stdout).toMatch(/Prompt 1.*Reply 2/s)
  await here.run('history', '--prune', '0s', '--force')
  expect((await here.run('clean', '--yes')).exit).toBe(0)
  expect(fs.existsSync(image)).toBe(true)
})

test('an archive goes on although its image is gone, and the summary of a very long log quotes its two ends', async () => {
  const log = story(1)
  log.events.find(({ type }) => type === 'user/message').data.content.push(IMAGE)
  for (let turn = 2; turn <= 1100; turn++) log.turn(`Prompt ${turn}.`, 'Yes.')
  const here = homeWith(log)
  await here.split(1)
  expect(await here.problems()).toEqual([])
  const [, first, gap, ...latest] = here.summary().split('\n')
  expect([first, latest.at(-2)]).toEqual(['Turn 1, User: "Prompt 1."', 'Turn 1099, User: "Prompt 1099."'])
  expect(Number(gap.replace(/\D/g, '')) + latest.length + 1).toBe(2 * 1099)
})

test('the title still names the session, and a fault of its settings does not stop the split', async () => {
  const log = story(3)
  log.emit('permission/preset', { preset: 'auto' })
  const here = homeWith(log)
  expect((await here.split(1)).split.turns).toEqual([1, 2])
  expect((await here.run('doctor', 'Cart')).sessions.map(({ id }) => id)).toEqual([ID])
})

test("a child's own agent preset stays ahead of its descriptor, where alone the host heeds it", async () => {
  const child = new Story(4, ID, { parentSession: 'session-lead', origin: 'subagent', delegationDepth: 1 })
  child.emit('agent-preset/selected', { agentPreset: 'minimal' })
  const here = homeWith(goOn(child.descriptor('Helper').preset('read-only', 'never'), 1, 3))
  await here.split(1)
  expect(typesOf(here.events()).slice(0, 2)).toEqual(['agent-preset/selected', 'subagent/descriptor'])
})

test('delete takes the archives with the session, and --forever leaves no file with a moved turn', async () => {
  const here = homeWith(story(4))
  await here.split(1)
  const before = snapshot(here.home)
  expect((await here.run('delete', ID, '--yes')).deleted).toHaveLength(2)
  await here.run('undo')
  expect(snapshot(here.home)).toEqual(before)
  await here.run('delete', ID, '--yes')
  await here.run('delete', ID, '--forever', '--yes')
  expect(fs.readdirSync(here.home, { recursive: true }).filter((name) => name.includes('.jsonl'))).toEqual([])
})

test('the session keeps its todo list, chosen model, later system messages and the events of plugins', async () => {
  const log = story(3)
  const [stepEnd, turnEnd] = log.events.splice(-2)
  const change = { id: 'change', role: 'system', content: text('Be brief.'), source: { kind: 'system-prompt' } }
  log.emit('system/message', { ...stepEnd.data, message: change }, { surfaceOp: 'append' })
  log.emit('todo/write', { todos: [{ content: 'Ship it', status: 'pending' }] })
  log.emit('model/selection', { ...ROUTE, model: 'deepseek-v4-pro' })
  log.emit('plugin:worktree/created', { path: '/tmp/tree' }, { ignorable: true })
  for (const { type, data } of [stepEnd, turnEnd]) log.emit(type, data)
  const here = homeWith(log)
  await here.split(0)
  const order = typesOf(here.events()).filter((type) => /^(system|todo|model|request\/header|turn|plugin)/.test(type))
  // A todo list ends with the next start of a turn, and a choice of model is pending only after the last request.
  expect(order.join(' ')).toBe(
    'plugin:worktree/created turn/start system/message system/message request/header todo/write turn/end model/selection',
  )
  expect(typesOf(here.events(here.archives()[0]))).not.toContain('plugin:worktree/created')
})

test('the last reply loses the token count by which the host would take the session for full', async () => {
  const counts = (events: any[]) =>
    events.filter(({ type }) => type === 'assistant/message').map(({ data }) => 'usage' in data)
  const here = homeWith(story(3))
  await here.split(1)
  expect(counts(here.events())).toEqual([true, false])
})

test('undo refuses to lose later turns, and cannot take an archive alone', async () => {
  const here = homeWith(story(4))
  await here.split(1)
  expect((await here.run('undo', '--session', here.archives()[0] as string)).exit).toBe(2)
  await here.run('import', homeWith(story(5)).home)
  const [first] = (await here.run('history')).operations.filter(({ command }) => command === 'compact')
  expect((await here.run('undo', first.id)).exit).toBe(2)
  expect(here.said()).toEqual(saidIn(story(5)))
})

test('a stray file, a damaged log and one with events of an unknown host are refused', async () => {
  const here = homeWith(story(4))
  const stray = path.join(scratch(), 'copy.jsonl.zstd')
  fs.copyFileSync(here.file(ID), stray)
  expect((await here.run('compact', stray, '--keep-turns', '1', '--split')).error.code).toBe('usage')
  writeLog(here.home, { ...story(4), events: story(4).events.toSpliced(20, 5) })
  expect((await here.split(1)).error.code).toBe('damaged')
  const newer = story(4)
  newer.emit('session/from-the-future', { at: 3 })
  writeLog(here.home, newer)
  expect((await here.split(1)).exit).toBe(2)
  expect(here.archives()).toEqual([])
})

test('doctor offers a split for a log that is too large for the host', { timeout: 120_000 }, async () => {
  const { run } = homeWith(oversizedStory(201))
  const [{ findings }] = (await run('doctor')).sessions
  expect(findings).toMatchObject([
    { code: 'oversized-log', severity: 'warning', fix: expect.stringMatching(/compact \S+ --keep-turns 19 --split/) },
  ])
  expect(findings[0].action).toEqual({ command: 'compact', keepTurns: 19, split: true })
})

describe('copies of a split session', () => {
  async function splitHome(turns: number, keep: number) {
    const here = homeWith(story(turns))
    await here.split(keep)
    return here
  }

  test('the backup follows the split, and takes the archive', async () => {
    const here = homeWith(story(5))
    const backup = path.join(scratch(), 'backup')
    await here.run('backup', backup)
    await here.split(2)
    expect((await here.run('repair', '--yes')).operation).toBeNull()
    expect((await here.run('backup')).exit).toBe(0)
    expect(snapshot(path.join(backup, 'sessions'))).toEqual(snapshot(path.join(here.home, 'sessions')))
  })

  test.each([2, 3, 5])('an unsplit copy with %i turns brings nothing', async (turns) => {
    const here = await splitHome(5, 2)
    const { home } = homeWith(story(turns))
    for (const argv of [
      ['import', home],
      ['repair', ID, '--from', home],
    ]) {
      const { exit, operation, sessions } = await here.run(...argv)
      expect([exit, operation, sessions.flatMap(({ lost }) => lost)]).toEqual([0, null, []])
    }
  })

  test.each([['import'], ['repair', ID, '--from']])('%s takes only the new turns of a longer copy', async (...argv) => {
    for (const keep of [0, 2]) {
      const here = await splitHome(5, keep)
      const there = homeWith(story(7))
      expect((await here.run(...argv, there.home)).exit).toBe(0)
      expect([here.said(), here.ids().length, await here.problems()]).toEqual([saidIn(story(7)), 2, []])
      expect((await here.run(...argv, there.home)).operation).toBeNull()
      expect((await there.run('import', here.home)).operation).toBeNull()
    }
  })

  test.each([4, 5])('repair fills a hole in the old turn %i from an unsplit copy', async (turn) => {
    const here = await splitHome(6, 3)
    const { header, events } = readLog(here.file(ID))
    const prompt = events.findIndex((event) => wordsOf([event])[0] === `Prompt ${turn}.`)
    writeLog(here.home, { header, events: events.toSpliced(prompt - 4, 7) })
    const { sessions } = await here.run('repair', ID, '--from', homeWith(story(6)).home)
    expect([sessions[0].lost, here.said(), await here.problems()]).toEqual([[], saidIn(story(6)), []])
    expect(here.summary()).toContain('Prompt 1.')
  })

  test('repair continues an unsplit log from a split copy', async () => {
    const here = homeWith(story(5))
    await here.run('repair', ID, '--from', (await splitHome(7, 4)).home)
    expect([here.said(), await here.problems()]).toEqual([saidIn(story(7)), []])
  })

  test('a longer copy that was split comes with its archive, also by name, and what was trimmed here stays out', async () => {
    const there = await splitHome(7, 3)
    const [named, trimmed] = [homeWith(story(2)), homeWith(story(5))]
    const { sessions } = await named.run('import', there.home, ID)
    expect([named.said(), sessions.flatMap(({ dropped }) => dropped)]).toEqual([saidIn(story(7)), []])
    await trimmed.run('trim', ID, '--turn', '2')
    await trimmed.run('import', there.home)
    expect(trimmed.said().filter((words) => /^Prompt/.test(words))).toEqual(
      [1, 3, 4, 5, 6, 7].map((n) => `Prompt ${n}.`),
    )
  })

  test('a split copy does not bring back turns that were rewound here', async () => {
    const here = homeWith(story(5))
    await here.run('rewind', ID, '--to-turn', '2')
    const { skipped } = await here.run('import', (await splitHome(6, 1)).home)
    expect([skipped.map(({ reason }) => reason), here.ids()]).toEqual([['removed-here'], [ID]])
  })

  test('a split log without its archive never replaces the log that has those turns', async () => {
    const [here, there] = [homeWith(story(5)), await splitHome(7, 3)]
    fs.rmSync(path.dirname(there.file(there.archives()[0] as string)), { recursive: true })
    expect((await here.run('import', there.home)).imported).toMatchObject([{ result: 'beside' }])
    expect(here.said()).toEqual(saidIn(story(5)))
  })

  test('a copy that went another way in the moved turns is a branch, and a lost archive comes back', async () => {
    const here = await splitHome(5, 1)
    const { imported } = await here.run('import', homeWith(goOn(story(2), 3, 3, 'Other')).home)
    expect(wordsOf(here.events(imported[0].id))).toEqual(saidIn(goOn(story(2), 3, 3, 'Other')))
    fs.rmSync(path.dirname(here.file(here.archives()[0] as string)), { recursive: true })
    await here.run('import', (await splitHome(5, 1)).home)
    expect(here.said()).toEqual(saidIn(story(5)))
  })
})
