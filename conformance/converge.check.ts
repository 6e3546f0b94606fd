// Two or three homes go on with the same sessions on the real host, and import each other in any order.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { Random } from '../fixtures/builder/random.ts'
import { caseNumbers, emptyHome } from './host.ts'
import { type Report, runCommand } from './sequences/command.ts'
import { readLogs, type StoredLog } from './sequences/logs.ts'
import { copyHome } from './sequences/machines.ts'
import { promptFor, type Visit, type Visited, visitHome } from './sequences/web-host.ts'

interface Machine {
  home: string
  project: string
}

const ROUNDS = 2
/** With three homes, news can need a second pass to reach everyone, and a merged Team a third. */
const MOST_PASSES = 4

const wordsOf = ({ words }: StoredLog): string => words.map(({ marker }) => marker).join()
const leadsIn = (home: string): StoredLog[] => readLogs(home).filter(({ isChild }) => !isChild)

/** What each lead and each of its members says, with no ids, since those differ from home to home. */
function branchesIn(home: string): string[][] {
  const logs = readLogs(home)
  const membersOf = ({ id }: StoredLog): string[] => logs.filter(({ parent }) => parent === id).map(wordsOf)
  const branches = leadsIn(home).map((lead) => [wordsOf(lead), ...membersOf(lead)])
  assert.equal(branches.flat().length, logs.length, 'A member has no lead.')
  return branches.sort()
}

async function visit(home: string, visits: Visit[]): Promise<Visited> {
  const visited = await visitHome(home, visits, { teams: true })
  assert.deepEqual(visited.errors, [])
  return visited
}

async function run({ home }: Machine, ...argv: string[]): Promise<Report> {
  const { exit, report, stdout } = await runCommand({ argv }, home, path.dirname(home))
  assert.ok(report && exit === Number(Boolean(report.skipped?.length)), `${argv.join(' ')}: ${stdout}`)
  return report
}

/** Whatever else an import does, each log that was there goes on as it began. */
async function bring(to: Machine, from: Machine, ...flags: string[]): Promise<Report> {
  const before = readLogs(to.home)
  const map = to.project === from.project ? [] : ['--map', `${from.project}=${to.project}`]
  const report = await run(to, 'import', from.home, ...map, ...flags)
  const after = new Map(readLogs(to.home).map((log) => [log.id, wordsOf(log)]))
  for (const log of before) assert.ok(after.get(log.id)?.startsWith(wordsOf(log)), `${log.id} lost or changed turns.`)
  return report
}

/** The first home rewinds a turn that the second has too. No import may bring it back unasked. */
async function rewindIn(first: Machine, second: Machine): Promise<void> {
  await bring(second, first)
  const chat = leadsIn(first.home).find(({ id }) => id === 'session-chat') as StoredLog
  await run(first, 'rewind', chat.id, '--to-turn', String(chat.turns - 1))
  const { skipped = [] } = await bring(first, second)
  assert.ok(skipped.some(({ reason }) => reason === 'removed-here'))
  assert.ok(
    !readLogs(first.home)
      .map(wordsOf)
      .join()
      .includes(chat.words.at(-1)?.marker as string),
  )
}

/** The real host lists each branch under a title of its own, goes on with it, and reaches its member and no other. */
async function requireUsable({ home }: Machine): Promise<void> {
  const before = readLogs(home)
  const leads = leadsIn(home)
  const { titles = {} } = await visit(
    home,
    leads.map(({ id, members }) => ({ id, text: promptFor(`end ${id}`, members[0] ? 'send_message' : undefined) })),
  )
  for (const isTeam of [true, false]) {
    const shown = leads.filter(({ members }) => members.length > 0 === isTeam).map(({ id }) => titles[id])
    assert.ok(shown.every(Boolean) && new Set(shown).size === shown.length, `The list shows ${shown.join(', ')}`)
  }
  const after = new Map(readLogs(home).map((log) => [log.id, log.turns]))
  for (const { id, turns, isChild } of before) {
    const added = Number(after.get(id)) - turns
    assert.ok(isChild ? added === 1 : added >= 1, `${id} has ${added} more turns.`)
  }
}

async function play(seed: number, start: Machine): Promise<string> {
  const random = new Random(seed)
  const machines = [{ ...start, home: copyHome(start.home, emptyHome(`home-${seed}-0`)) }]
  for (let index = 1; index < 2 + (seed % 2); index++) {
    const project = index === 1 && seed % 4 !== 2 ? emptyHome(`project-${seed}`) : start.project
    const home = emptyHome(`home-${seed}-${index}`)
    fs.mkdirSync(path.join(home, 'sessions'))
    machines.push({ home, project })
    await bring(machines[index] as Machine, start, '--host', 'v4')
  }
  const pairs = machines.flatMap((to) => machines.flatMap((from) => (to === from ? [] : { to, from })))
  const said = new Set<string>()
  const rewinds = seed % 3 === 0
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, { home }] of machines.entries()) {
      // In the first round every session diverges. Later, any branch may go on, under whichever id it has there.
      const chosen = leadsIn(home).filter(({ id }) => round === 0 || id === 'session-chat' || random.chance(0.5))
      const visits = chosen.map(({ id, members }, at) => {
        const tool = members[0] && random.chance(0.7) ? 'send_message' : undefined
        return { id, text: promptFor(`${seed} ${round} ${index} ${at}`, tool) }
      })
      await visit(home, visits)
      for (const log of readLogs(home)) said.add(wordsOf(log))
    }
    if (round === 0 && rewinds) await rewindIn(machines[0] as Machine, machines[1] as Machine)
    for (const { to, from } of random.shuffled(pairs).slice(0, random.int(2, 4))) await bring(to, from)
  }
  for (let pass = 0, wrote = true; wrote; pass++) {
    assert.ok(pass < MOST_PASSES, 'The imports do not come to rest.')
    wrote = false
    for (const { to, from } of random.shuffled(pairs))
      if ((await bring(to, from, ...(rewinds ? ['--bring-back'] : []))).operation) wrote = true
  }
  const [branches = [], ...others] = machines.map(({ home }) => branchesIn(home))
  for (const other of others) assert.deepEqual(other, branches)
  const all = branches.flat()
  for (const words of said)
    assert.ok(
      all.some((one) => one.startsWith(words)),
      'A turn was lost.',
    )
  for (const branch of branches) {
    const holders = branches.filter((other) => branch.every((words, at) => other[at]?.startsWith(words)))
    assert.equal(holders.length, 1, 'A branch is there twice.')
  }
  for (const machine of machines) await requireUsable(machine)
  return `${machines.length} homes agree on ${branches.length} branches in ${all.length} logs`
}

test('homes that import each other end with the same branches, and the host goes on with each', async (t) => {
  const start = { home: emptyHome('start'), project: fs.realpathSync(emptyHome('project')) }
  await visit(start.home, [
    { id: 'session-chat', folder: start.project, text: promptFor('chat 1', 'bash') },
    { id: 'session-lead', folder: start.project, text: promptFor('lead 1', 'spawn_teammate') },
  ])
  for (const seed of caseNumbers(1))
    await t.test(`case ${seed}`, async (one) => one.diagnostic(await play(seed, start)))
})

test('each branch of a parent reaches its own subagent by the id in its history', async () => {
  const project = fs.realpathSync(emptyHome('parent-project'))
  const say = async (home: string, visits: Visit[]) => assert.deepEqual((await visitHome(home, visits)).errors, [])
  const here = emptyHome('parent-here')
  await say(here, [{ id: 'session-parent', folder: project, text: promptFor('parent', 'subagent') }])
  const there = copyHome(here, emptyHome('parent-there'))
  await Promise.all([here, there].map((home) => say(home, [{ id: 'session-parent', text: promptFor(home) }])))
  await bring({ home: here, project }, { home: there, project })
  await say(
    here,
    leadsIn(here).map(({ id }) => ({ id, text: promptFor(id, 'send_message') })),
  )
  assert.deepEqual(
    readLogs(here).flatMap(({ isChild, turns }) => (isChild ? turns : [])),
    [2, 2],
  )
})
