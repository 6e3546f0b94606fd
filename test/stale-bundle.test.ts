// conformance/profiles.check.ts puts the same homes before the real hosts.
import path from 'node:path'
import { expect, test } from 'vitest'
import { BASE, writeProfile } from '../fixtures/builder/home-cases.ts'
import { STALE_BUNDLES, writeStaleHome } from '../fixtures/builder/stale-homes.ts'
import { explain } from '../src/operations/explain.ts'
import { dsh, scratch, snapshot } from './support/harness.ts'

test.each(STALE_BUNDLES.map((variant) => ({ host: 'v4' as const, ...variant })))(
  '$host, a bundle $name',
  async (variant) => {
    const home = scratch()
    writeStaleHome(home, variant)
    const { findings, sessions, exit } = await dsh(home, 'doctor', '--host', variant.host)
    if (variant.outcome === 'lists') return expect([findings, sessions.length, exit]).toEqual([[], 1, 0])
    expect(findings).toMatchObject([{ code: 'stale-bundle', severity: 'error', rule: variant.finds, plugin: 'stale' }])
    expect(findings[0].message).toMatch(/^stale keeps the profile web from/)
    expect(findings[0].message).toContain(path.join(home, 'profiles/web'))
    const before = snapshot(home)
    await dsh(home, 'repair', '--yes', '--host', variant.host)
    expect(snapshot(home)).toEqual(before)
    if (variant.finds === 'old-copy') return
    writeProfile(home, 'web', [BASE, '@deepseek-ai/dsh-web-app'])
    expect((await dsh(home, 'doctor', '--host', variant.host)).findings).toEqual([])
  },
)

test('old logs alone do not make an error of what a v4 host only warns of', async () => {
  const home = scratch()
  writeStaleHome(home, { name: 'missing', host: 'v3', outcome: 'stops' })
  expect((await dsh(home, 'doctor')).findings).toEqual([])
})

test('an old host package in the profile stops 0.2.2, and not 0.2.3, which does not load it', async () => {
  const home = scratch()
  writeStaleHome(
    home,
    STALE_BUNDLES.find(({ finds }) => finds === 'old-copy'),
  )
  const exitOn = async (release: string) => (await dsh(home, 'doctor', '--host', release)).exit
  expect([await exitOn('0.2.2'), await exitOn('0.2.3')]).toEqual([1, 0])
})

const UNRESOLVED = 'Error: dsh: cannot resolve profile bundle "stale" from the dsh installation or /home/profiles/web'

test.each([
  [UNRESOLVED, 'stale-bundle'],
  [`dsh: skipping profile bundle "stale": ${UNRESOLVED}`, 'bundle-skipped'],
  ['@deepseek-ai/dsh-client-ui-sidebar: pending (waiting for service: uiWorkspace)', 'service-missing'],
  [
    'plugin tree failed to load: cannot resolve package "dsh-surgeon" from the Desktop installation or active Profile',
    'plugin-not-in-profile',
  ],
])('explain knows %s', (text, code) => {
  expect(explain(text).code).toBe(code)
})
