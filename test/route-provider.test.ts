// Two providers can serve a model of one name, at another price and under another contract.
import { expect, test } from 'vitest'
import { team } from '../fixtures/builder/cases.ts'
import { readLog } from '../fixtures/builder/files.ts'
import { ROUTE } from '../fixtures/builder/story.ts'
import { dsh, scratch, snapshot } from './support/harness.ts'

const TWIN = { provider: 'reseller', model: ROUTE.model }
const [OWN_NAME, TWIN_NAME] = [ROUTE, TWIN].map(({ provider, model }) => `${provider}/${model}`) as [string, string]

test.each([
  ['with no list', []],
  ['with a list', [OWN_NAME]],
])('a lead %s has not authorised its own model from another provider', async (_what, listed) => {
  const home = scratch()
  team(home, 4)
  if (listed.length > 0) await dsh(home, 'routes', 'set', 'lead', ...listed)
  const before = snapshot(home)
  const exits = [
    await dsh(home, 'routes', 'check', 'lead', OWN_NAME),
    await dsh(home, 'routes', 'check', 'lead', TWIN_NAME),
    await dsh(home, 'set-model', 'lead', TWIN_NAME, '--member', 'reviewer'),
    await dsh(home, 'add-member', 'lead', 'tester', '--description', 'Tests', '--model', TWIN_NAME),
    await dsh(home, 'rename-member', 'lead', 'reviewer', 'auditor', '--model', TWIN_NAME),
  ].map(({ exit }) => exit)
  expect([exits, snapshot(home)]).toEqual([[0, 1, 2, 2, 2], before])
})

test('a list holds both, and a switch of the provider alone reaches the descriptor and the selection', async () => {
  const home = scratch()
  const { member } = team(home, 4)
  await dsh(home, 'routes', 'set', 'lead', OWN_NAME, TWIN_NAME)
  expect((await dsh(home, 'routes', 'show', 'lead')).routes).toEqual([ROUTE, TWIN])
  await dsh(home, 'set-model', 'lead', TWIN_NAME, '--member', 'reviewer', '--force')
  const dataOf = (wanted: string) => readLog(member).events.findLast(({ type }) => type === wanted).data
  expect([dataOf('subagent/descriptor').agentProvider, dataOf('model/selection')]).toEqual([TWIN.provider, TWIN])
})

test('the setting removes the route of one provider only', async () => {
  const home = scratch()
  team(home, 0)
  await dsh(home, 'routes', 'settings', 'enable', OWN_NAME, TWIN_NAME)
  expect((await dsh(home, 'routes', 'settings', 'remove', TWIN_NAME)).allowedModels).toEqual([ROUTE])
})
