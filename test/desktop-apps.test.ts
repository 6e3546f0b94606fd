import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { put, writeLog } from '../fixtures/builder/files.ts'
import { chooseHome, homesBeside } from '../src/home/desktop-apps.ts'
import { cli, scratch } from './support/harness.ts'
import { leaky } from './support/scrub.ts'
import { holders, KEY } from './support/secrets.ts'

function homeAt(...place: string[]): string {
  writeLog(path.join(...place), leaky(4))
  return path.join(...place)
}

const APP_DATA = { win32: 'AppData/Roaming', darwin: 'Library/Application Support', linux: '.config' }

/** A user with the host's own home and that of an app. */
function twins() {
  const user = scratch()
  const env = { HOME: user, USERPROFILE: user, TMPDIR: scratch() }
  return { env, usual: homeAt(user, '.dsh'), app: homeAt(user, APP_DATA[process.platform], 'dsh-desktop/harness') }
}

test.each(['linux', 'darwin', 'win32'] as const)(
  'on %s the default home falls back to those of the apps',
  (platform) => {
    const user = scratch()
    const env = { HOME: user, USERPROFILE: user }
    const chosen = () => chooseHome(undefined, env, platform)
    expect(chosen()).toBe(path.join(user, '.dsh'))
    const [previousHome, beta, activeHome] = [homeAt(scratch()), homeAt(user, '.dsh-beta'), homeAt(scratch())]
    expect(chosen()).toBe(beta)
    put(path.join(user, APP_DATA[platform], 'DSH Desktop/data-directory/state.json'), { activeHome, previousHome })
    expect(chosen()).toBe(activeHome)
    const harness = homeAt(user, APP_DATA[platform], 'dsh-desktop/harness')
    fs.mkdirSync(path.join(user, '.dsh'))
    expect(chosen()).toBe(harness)
    const usual = homeAt(user, '.dsh')
    expect(chosen()).toBe(usual)
    expect(homesBeside(usual, env, platform).map(({ home }) => home)).toEqual([harness, activeHome, beta, previousHome])
    expect(chooseHome(undefined, { ...env, DSH_HOME: '~/absent' }, platform)).toBe(path.join(user, 'absent'))
  },
)

test.each([
  ['linux', 'XDG_CONFIG_HOME'],
  ['win32', 'APPDATA'],
] as const)('on %s the apps follow %s', (platform, variable) => {
  const [user, appData] = [scratch(), scratch()]
  const home = homeAt(appData, 'dsh-desktop/harness')
  expect(chooseHome(undefined, { HOME: user, USERPROFILE: user, [variable]: appData }, platform)).toBe(home)
})

test.each(['{', '[]', '{"activeHome":7}', '{"activeHome":"."}', '{"activeHome":"/a\\u0000"}'])(
  'the state %s names no home, and a link is no second home',
  (state) => {
    const user = scratch()
    const usual = homeAt(user, '.dsh')
    put(path.join(user, '.config/DSH Desktop/data-directory/state.json'), state)
    fs.symlinkSync(usual, path.join(user, '.dsh-beta'), 'junction')
    expect(homesBeside(usual, { HOME: user }, 'linux')).toEqual([])
  },
)

test('doctor names the other home with its command', async () => {
  const { env, usual, app } = twins()
  const { exit, stdout } = await cli(['doctor', '--json'], { env })
  const command = expect.stringMatching(/^dsh doctor --home .*harness/)
  expect([exit, JSON.parse(stdout)]).toMatchObject([
    0,
    { home: usual, otherHomes: [{ home: app, app: 'dataelement/dsh-desktop', command }] },
  ])
  expect((await cli(['doctor', '--home', app], { env })).stdout).toContain(
    `not examined:\n  ${usual}\n    dsh doctor --home`,
  )
})

test("scrub is not finished while an app's home is unread, unless the user named the home", async () => {
  const { env, usual, app } = twins()
  const scrub = (more: object, ...argv: string[]) =>
    cli(['scrub', '--stdin', '--yes', ...argv], { env: { ...env, ...more }, input: KEY })
  expect(await scrub({})).toMatchObject({ exit: 1, stdout: expect.stringMatching(/dsh scrub --home .*harness/) })
  expect([holders(KEY, usual).length, holders(KEY, app).length]).toEqual([0, 1])
  expect((await scrub({ DSH_HOME: usual })).exit).toBe(1)
  const named = await scrub({}, '--home', app, '--json')
  expect([named.exit, JSON.parse(named.stdout).otherHomes, holders(KEY, app)]).toMatchObject([0, [{ home: usual }], []])
  fs.rmSync(app, { recursive: true })
  expect((await scrub({ DSH_HOME: homeAt(scratch()) })).exit).toBe(0)
})
