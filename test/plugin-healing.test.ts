// What the real host cannot easily be made to do. conformance/healing.check.ts has the rest.
import fs from 'node:fs'
import path from 'node:path'
import { expect, test, vi } from 'vitest'
import { writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { backup, Notebook } from '../src/index.ts'
import { healedOperations, markSeen, recordHealed } from '../src/plugin/healed.ts'
import { writeReleased } from '../src/plugin/release.ts'
import { HostServices } from '../src/plugin/services.ts'
import { scratch } from './support/harness.ts'
import { contextWith, plugin } from './support/plugin-host.ts'

const ORIGINAL = Symbol.for('cordis.original')
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000 })
const REFUSAL = new Error('unknown to this harness')

/** A host whose web app holds the sessions that it opens. `refuses` says whether it fails to load one. */
function hostWith({ hasHooks = true, refuses = (_home: string): boolean => false } = {}) {
  const home = scratch()
  const log = new Story(4, 'one').preset('workspace-write').turn('Hello.', 'Yes.')
  log.emit('cost/tick', {})
  const file = writeLog(home, log)
  const [open, effects, warnings, steps] = [new Map(), new Set(), [] as string[], [] as string[]]
  const services: Record<string, any> = {
    profileContext: { home },
    sessions: { get: (id: string) => open.get(id)?.session, flush: async () => {} },
    agents: {
      get: (id: string) => open.get(id),
      async resume({ resumeSessionId: id }) {
        if (refuses(home)) throw REFUSAL
        if (open.has(id)) return
        steps.push('open')
        open.set(id, { id, status: 'idle', session: { id, header: {} }, whenIdle: async () => {} })
        const end = () => effects.delete(end) && close(id)
        effects.add(Object.assign(end, { [Symbol.for('cordis.effect')]: { label: `agentLoop.lifecycle(${id})` } }))
      },
    },
    loader: {
      entries: () => [
        {
          options: { name: '@deepseek-ai/dsh-api-session-controller' },
          fiber: hasHooks ? { _disposables: effects } : {},
        },
      ],
    },
    sessionController: {
      resolveAgent: (id: string) => services.agents.resume({ resumeSessionId: id }),
    },
  }
  if (hasHooks) for (const service of Object.values(services)) service[ORIGINAL] = service
  const ctx = contextWith(services, warnings)
  function close(id: string) {
    steps.push('close')
    open.delete(id)
    ctx.emit('session/disposed', { id })
  }
  return {
    ...{ home, file, open, effects, warnings, steps, ctx, close },
    surgeon: { home, ctx, host: new HostServices(ctx as any) } as any,
    resume: () => services.sessionController.resolveAgent('one'),
    endTurn: (kind: string) =>
      ctx.emit('session/event', { id: 'one' }, { type: 'turn/end', data: { reason: { kind } } }),
  }
}

const untilHealed = (home: string) => !new Notebook(home, 'healed').read('one')

test('a session is closed for a write, and an open waits until the write is done', async () => {
  const host = hostWith()
  await host.resume()
  const answer = await writeReleased(host.surgeon, ['one'], async () => {
    void host.resume()
    await new Promise(setImmediate)
    return host.steps.push('write')
  })
  expect([answer, host.steps]).toEqual([{ result: 3 }, ['open', 'close', 'write', 'open']])
})

test('a session is opened again after a write that failed', async () => {
  const host = hostWith()
  await host.resume()
  await expect(writeReleased(host.surgeon, ['one'], () => Promise.reject(new Error('full')))).rejects.toThrow('full')
  expect(host.steps).toEqual(['open', 'close', 'open'])
})

test.each([{ status: 'running' }, { phase: { kind: 'maintenance' } }])(
  'an agent with %j is not closed',
  async (state) => {
    const host = hostWith()
    await host.resume()
    Object.assign(host.open.get('one'), state)
    await expect(writeReleased(host.surgeon, ['one'], async () => host.steps.push('write'))).rejects.toThrow('at work')
    expect(host.steps).toEqual(['open'])
  },
)

test('without the hooks, a closed session is written at once and an open one when it has closed', async () => {
  const host = hostWith({ hasHooks: false })
  const write = async () => host.steps.push('write')
  expect(await writeReleased(host.surgeon, ['one'], write)).toEqual({ result: 1 })
  await host.resume()
  expect(await writeReleased(host.surgeon, ['one'], write)).toEqual({ isPending: true })
  host.close('one')
  await eventually(() => expect(host.steps).toEqual(['write', 'open', 'close', 'write']))
})

test('what was healed is unseen until it is marked, and a damaged page hides no other', () => {
  const { surgeon, home } = hostWith()
  recordHealed(surgeon, 'a/b', 'op-1')
  markSeen(surgeon, 'a/b')
  recordHealed(surgeon, 'a/b', 'op-2')
  fs.writeFileSync(path.join(home, 'surgeon/plugin/healed/torn.json'), '{')
  expect(healedOperations(surgeon)).toEqual([
    { operation: 'op-1', session: 'a/b', isSeen: true },
    { operation: 'op-2', session: 'a/b', isSeen: false },
  ])
})

test.each([
  ['the hook is gone', false, {}, [expect.stringContaining('healing is off')]],
  ['healing is turned off', true, { heal: { enabled: false } }, []],
])('where %s, the host gives its own error', async (_name, hasHooks, config, warnings) => {
  const host = hostWith({ hasHooks, refuses: untilHealed })
  plugin.apply(host.ctx, config)
  await expect(host.resume()).rejects.toBe(REFUSAL)
  expect(host.warnings).toEqual(warnings)
})

test('a repair that fails gives the host’s own error', async () => {
  const host = hostWith({ refuses: () => true })
  fs.rmSync(host.file)
  plugin.apply(host.ctx, {})
  await expect(host.resume()).rejects.toBe(REFUSAL)
  expect(host.warnings).toEqual([expect.stringContaining('one was not healed')])
})

test('a session that cannot be closed is healed at its next open', async () => {
  const host = hostWith()
  plugin.apply(host.ctx, {})
  await host.resume()
  host.effects.clear()
  const before = fs.readFileSync(host.file)
  host.endTurn('error')
  await eventually(() => expect(new Notebook(host.home, 'heal-at-open').read('one')).toEqual({}))
  expect(fs.readFileSync(host.file)).toEqual(before)
  host.close('one')
  await host.resume()
  expect([healedOperations(host.surgeon).length, host.warnings]).toEqual([1, []])
})

test('a backup whose disk is gone costs a burst of turns one warning', async () => {
  const host = hostWith()
  const dir = path.join(scratch(), 'copy')
  await backup(dir, { home: host.home, host: '0.2.1' })
  fs.rmSync(dir, { recursive: true })
  plugin.apply(host.ctx, {})
  for (let turn = 0; turn < 20; turn++) host.endTurn('completed')
  await eventually(() => expect(host.warnings).toEqual([expect.stringContaining('the backup is behind')]))
  expect(fs.existsSync(dir)).toBe(false)
})
