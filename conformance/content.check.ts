// trim, compact, scrub, import and clean on logs that real hosts wrote, judged by what the real host then sends its model.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { cli, dsh, snapshot } from '../test/support/run.ts'
import { holders, KEY } from '../test/support/secrets.ts'
import { copyOf, emptyHome, logsIn, readWithHost } from './host.ts'
import { insideWeb, promptWeb } from './host-apps.ts'
import { type JudgeOptions, judgeHome } from './real-host.ts'
import { folderOf, recordingOf, testOn } from './real-logs.ts'
import { driveHost } from './tools/drive.ts'
import { startModel } from './tools/mock-model.ts'

const V4_HOMES = ['recorded/v4', 'corpus/host-v4'] as const
const V0_HOMES = ['recorded/v0', 'corpus/host-v0']

async function run(home: string, ...argv: string[]): Promise<any> {
  // Other checks run hosts of their own, on other homes.
  const report = await dsh(home, ...argv, '--host', 'v4', '--host-stopped')
  assert.equal(report.exit, 0, `${argv.join(' ')}: ${JSON.stringify(report.error ?? report.sessions)}`)
  return report
}

/** Every session has to continue. Returns the messages of the request that answered each. */
async function sent(home: string, options?: JudgeOptions): Promise<Map<string, string>> {
  const { root, sessions, requests } = await judgeHome(home, options)
  assert.ok(root.list && sessions.length > 0, root.error)
  for (const { id, continues, replayed, error } of sessions)
    assert.deepEqual([continues, replayed], [true, 0], `${id}: ${error}`)
  const texts = requests
    .filter(({ tools }) => tools)
    .map(({ messages }) =>
      // Each run of the judge works in a folder of its own.
      JSON.stringify(messages).replace(/dsh-judge-\w+/g, ''),
    )
  return new Map(sessions.map(({ id }) => [id, texts.findLast((text) => text.includes(`go on with ${id}`)) as string]))
}

const lastRound = async (home: string, id: string): Promise<any> =>
  (await run(home, 'recall', id, '--rounds', '1')).rounds[0]

/** Both requests say the same from the prompt of the last stored turn on. */
async function keepsLastTurn(home: string, id: string, requests: Map<string, string>[]): Promise<void> {
  const round = await lastRound(home, id)
  if (round.turn === 1) return
  const [old, now] = requests.map((all) => {
    const blocks = JSON.parse(all.get(id) as string).flatMap(({ content }) => content)
    const start = blocks.findLastIndex(({ text }) => text?.startsWith(round.user.slice(0, 20)))
    assert.ok(start >= 0, `${id}: ${round.user}`)
    // The host says these again when their last copy is hidden.
    return blocks.slice(start).filter(({ text }) => !/^(Current runtime context|<system-reminder>)/.test(text))
  })
  assert.deepEqual(now, old, id)
}

async function repairedCopy(name: string): Promise<{ home: string; sessions: any[] }> {
  const home = copyOf(folderOf(name), emptyHome('repaired'))
  await run(home, 'repair', '--yes')
  return { home, sessions: (await run(home, 'doctor')).sessions }
}

for (const name of [...V0_HOMES, 'recorded/v3', ...V4_HOMES]) {
  testOn([name], `${name}: after trim the model gets stand-ins and the later turns`, async () => {
    const { home, sessions } = await repairedCopy(name)
    const before = await sent(home)
    const changed: string[] = []
    for (const { id } of sessions) if ((await run(home, 'trim', id, '--turn', '1')).operation) changed.push(id)
    assert.ok(changed.length >= sessions.length - 3)
    const after = await sent(home)
    for (const id of changed) {
      const [old, now] = [before, after].map((all) => JSON.parse(all.get(id) as string))
      assert.match(after.get(id) as string, /dsh-surgeon removed/, id)
      assert.equal(now.length, old.length, id)
      await keepsLastTurn(home, id, [before, after])
    }
  })

  testOn([name], `${name}: after compact the model gets the excerpts and the last turn`, async () => {
    const { home, sessions } = await repairedCopy(name)
    const before = await sent(home)
    const changed: string[] = []
    for (const { id, turns } of sessions) {
      // A child's report can start turns after the last prompt.
      const { turn } = await lastRound(home, id)
      const keep = turn > 1 ? turns - turn + 1 : 0
      if ((await run(home, 'compact', id, '--keep-turns', String(keep))).operation) changed.push(id)
    }
    assert.ok(changed.length >= sessions.length - 3)
    const after = await sent(home)
    for (const id of changed) {
      const [old, now] = [before, after].map((all) => JSON.parse(all.get(id) as string))
      assert.match(JSON.stringify(now[0]), /No model wrote this summary/, id)
      assert.ok(now.length < old.length, id)
      assert.match(after.get(id) as string, /Current runtime context/, id)
      await keepsLastTurn(home, id, [before, after])
    }
  })
}

for (const name of V4_HOMES)
  testOn([name], `${name}: an image is trimmed, and the page opens after trim and compact`, async () => {
    const { home } = await repairedCopy(name)
    const { ids } = recordingOf(name)
    const [pictured, long, compacted] = [ids['jobs-image-move'], ids['long-coding'], ids.compaction]
    const { events } = await run(home, 'show', pictured, '--type', 'tool/result')
    const { seq } = events.find((event) => JSON.stringify(event).includes('attachmentId'))
    assert.equal((await run(home, 'trim', pictured, '--seq', String(seq))).trimmed[0].attachments, 1)
    fs.rmSync(path.join(home, 'attachments'), { recursive: true })
    await run(home, 'trim', long, '--over', '1000')
    for (const id of [long, compacted]) await run(home, 'compact', id, '--keep-turns', '0')
    const after = await sent(home, { web: true, ids: [pictured, long, compacted] })
    assert.match(after.get(pictured) as string, /removed an image/)
  })

test('a key that went through the real host is in no file and no request after scrub', async (t) => {
  const [home, temporary, project] = ['leak', 'temporary', 'project'].map((name) => emptyHome(name)) as [
    string,
    string,
    string,
  ]
  const command = `for n in $(seq 4000); do echo "line $n of a long output, with ${KEY}"; done`
  const model = await startModel(({ messages, tools }: any) =>
    tools && JSON.stringify(messages.at(-1)).includes('Print it')
      ? [{ thinking: `So ${KEY} it is.` }, { tool: 'bash', input: { description: 'print', command } }]
      : [{ text: `I have noted ${KEY} as your key.` }],
  )
  t.after(() => model.close())
  const host = await driveHost({
    home,
    cwd: project,
    modelUrl: model.url,
    env: { TMPDIR: temporary, DSH_PERMISSION_MODE: 'danger-full-access' },
  })
  try {
    for (const text of [`Here is the key: ${KEY}`, 'Print it.', 'Thanks.']) await host.say('session-leak', text)
    // The host deletes some of these when it ends in good order.
    fs.cpSync(temporary, `${temporary}-kept`, { recursive: true })
  } finally {
    await host.stop()
  }
  fs.cpSync(`${temporary}-kept`, temporary, { recursive: true })
  await run(home, 'compact', 'leak', '--keep-turns', '2')
  await run(home, 'list')
  const kinds = new Set(
    holders(KEY, home, temporary).map(
      (file) => /storages|operations|sessions|dsh-spill|dsh-subprocess|cache/.exec(file)?.[0],
    ),
  )
  t.diagnostic([...kinds].join())
  for (const kind of ['sessions', 'storages', 'operations', 'dsh-spill']) assert.ok(kinds.has(kind), kind)
  assert.ok((await sent(home)).get('session-leak')?.includes(KEY))

  const argv = ['scrub', '--stdin', '--yes', '--home', home, '--host-stopped']
  const { exit, stdout } = await cli(argv, { input: KEY, env: { TMPDIR: temporary } })
  assert.equal(exit, 0, stdout)
  assert.deepEqual(holders(KEY, home, temporary), [])
  const request = (await sent(home, { web: true })).get('session-leak') as string
  assert.deepEqual(
    [request.includes(KEY.slice(3, 11)), request.includes(`noted ${'*'.repeat(KEY.length)} as`)],
    [false, true],
  )
})

for (const source of V4_HOMES)
  testOn(
    [source],
    `${source}: imported sessions are listed with titles in their workspace, and go on; so do a longer and a diverged copy`,
    async () => {
      const { ids, project } = recordingOf(source)
      const [here, shop, mine] = ['here', 'shop', 'mine'].map((name) => emptyHome(name)) as [string, string, string]
      assert.equal(
        (await promptWeb({ home: here, profile: 'web', prompt: 'Hello' }, [{ id: 'session-mine', folder: mine }]))
          .error,
        undefined,
      )
      const there = copyOf(folderOf(source), emptyHome('there'))
      const untouched = snapshot(there)
      const { imported, sessions } = await run(here, 'import', there, '--map', `${project}=${shop}`)
      assert.deepEqual(snapshot(there), untouched)
      const value = { enabled: true, allowedModels: [{ provider: 'deepseek-official', model: 'saved' }] }
      const { error, seen } = await insideWeb({ home: here, profile: 'web' }, 'web-after-plugin.mjs', { value })
      assert.equal(error, undefined)
      assert.deepEqual(seen.workspaces[shop].toSorted(), Object.values(ids).toSorted())
      for (const { id, title } of sessions) assert.equal(seen.titles[id], title)
      assert.equal((await sent(here)).size, imported.length + 1)

      // Both machines go on with some sessions.
      const [grown, own] = [emptyHome('grown'), emptyHome('own')]
      const diverging = [ids.children, ids['killed-in-tool']]
      await judgeHome(there, { keep: grown, ids: [ids.chat] })
      const model = await startModel(() => [{ text: 'Said over there.' }])
      const host = await driveHost({ home: grown, modelUrl: model.url, cwd: own })
      try {
        await host.call('session/resume', { sessionId: ids.chat })
        await host.say(ids.chat, 'Only there.')
      } finally {
        await host.stop()
        model.close()
      }
      for (const id of diverging) await run(here, 'trim', id, '--turn', '1')
      const second = await run(here, 'import', grown, '--bring-back', '--map', `${project}=${shop}`)
      const beside = second.imported.filter(({ result }) => result === 'beside')
      // A session that has diverged comes with copies of its children.
      const children = [...logsIn(grown)].filter(([, file]) => {
        const { origin, parentSession } = readWithHost(file).header
        return origin === 'subagent' && parentSession === ids.children
      })
      const expected = [...diverging, ...children.map(([id]) => id)]
      assert.deepEqual(beside.map(({ source: id }) => id).toSorted(), expected.toSorted())
      const forks = beside.filter(({ source: id }) => diverging.includes(id))
      const after = await sent(here, { web: true, ids: [ids.chat, ...diverging, ...forks.map(({ id }) => id)] })
      assert.match(after.get(ids.chat) as string, /Only there.*Said over there/)
      for (const { id } of forks) assert.doesNotMatch(after.get(id) as string, /dsh-surgeon removed/)
    },
  )

for (const name of V0_HOMES)
  testOn(
    [name],
    `${name}: after the host has upgraded a home, clean frees the old generations and the model gets the same`,
    async (t) => {
      const { home: old } = await repairedCopy(name)
      const home = emptyHome('upgraded')
      await judgeHome(old, { keep: home })
      const before = await sent(home)
      const { bytes } = await run(home, 'usage')
      const { freed, kept } = await run(home, 'clean', '--yes')
      assert.deepEqual([freed.length, kept, logsIn(home).size], [before.size, [], before.size])
      t.diagnostic(`${bytes} bytes became ${(await run(home, 'usage')).bytes}`)
      assert.deepEqual(await sent(home), before)
    },
  )
