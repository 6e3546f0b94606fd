// conformance/plugin.check.ts starts the real hosts on what these commands leave.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { put } from '../fixtures/builder/files.ts'
import { BASE, writeOldPlugin, writeProfile } from '../fixtures/builder/home-cases.ts'
import { bundlesNamedIn } from '../src/home/bundles.ts'
import { Vault } from '../src/write/vault.ts'
import { codesOf, copyOfFixture, dsh, scratch, snapshot } from './support/harness.ts'

const COPY = 'profiles/node_modules/dsh-surgeon'
const isRoot = process.getuid?.() === 0

function webHome(): string {
  const home = copyOfFixture('demo')
  const bundles = [BASE, '@deepseek-ai/dsh-web-app']
  put(path.join(home, 'profiles/web/package.json'), { private: true, dsh: { profile: { bundles } } })
  return home
}

const everythingIn = (folder: string) => fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()

test("install leaves the user's profiles alone, and uninstall takes back the rest, undoably", async () => {
  const home = webHome()
  writeProfile(home, 'check', [])
  put(path.join(home, 'profiles/list/cordis.patch.yml'), '# Mine\n[]\n')
  const before = snapshot(home)
  await dsh(home, 'install', '--dry-run')
  expect(snapshot(home)).toEqual(before)
  const { notes } = await dsh(home, 'install')
  for (const name of ['check', 'list'])
    expect(notes).toContain(`You have a profile named ${name}, which was left alone.`)
  const web = fs.readFileSync(path.join(home, 'profiles/web/package.json'), 'utf8')
  expect(JSON.parse(web).dsh.profile.bundles.at(-1)).toBe('dsh-surgeon')
  expect((await dsh(home, 'install')).operation).toBe(null)
  const installed = snapshot(home)
  await dsh(home, 'uninstall', '--dry-run')
  expect(snapshot(home)).toEqual(installed)

  await dsh(home, 'uninstall')
  expect(snapshot(home)).toEqual(before)
  expect(fs.readdirSync(path.join(home, 'profiles')).sort()).toEqual(['check', 'list', 'node_modules', 'web'])
  expect(fs.existsSync(path.join(home, COPY))).toBe(false)

  expect((await dsh(home, 'undo')).exit).toBe(0)
  expect(snapshot(home)).toEqual(installed)
  // The copy has all that it needs, the native lock included.
  const repair = ['repair', 'b52e', '--home', home, '--json']
  const output = execFileSync(process.execPath, [path.join(home, COPY, 'bin/dsh'), ...repair], { encoding: 'utf8' })
  expect(JSON.parse(output).sessions[0].status).toBe('changed')
})

test('doctor names an earlier copy that stops an old host; an upgrade ends that, and can be undone', async () => {
  const home = webHome()
  writeOldPlugin(home)
  const onHost = async (host: string) => dsh(home, 'doctor', '--host', host)
  const { findings } = await onHost('0.1.5')
  expect(findings).toMatchObject([
    { code: 'outdated-plugin', severity: 'error', fix: expect.stringMatching(/uninstall/) },
  ])
  expect(findings[0].message).toContain(path.join(home, COPY))
  expect(codesOf(await onHost('v4'))).not.toContain('outdated-plugin')

  put(path.join(home, COPY, 'dist/retired.js'), '')
  const before = snapshot(home)
  await dsh(home, 'install')
  expect(fs.existsSync(path.join(home, COPY, 'dist/retired.js'))).toBe(false)
  expect((await onHost('0.1.5')).findings).toEqual([])
  expect((await dsh(home, 'undo')).exit).toBe(0)
  expect(snapshot(home)).toEqual(before)

  expect((await dsh(home, 'uninstall', '--host', '0.1.5')).exit).toBe(0)
  expect((await onHost('0.1.5')).findings).toEqual([])
})

test('uninstall removes from a launcher profile only what we or the host put there', async () => {
  const home = webHome()
  for (const name of ['doctor', 'repair']) {
    const dir = path.join(home, 'profiles', name)
    put(path.join(dir, 'package.json'), { dshSurgeonLauncher: 1 })
    for (const file of ['cordis.patch.yml', 'cordis.yml']) put(path.join(dir, file), '[]\n')
    fs.mkdirSync(path.join(dir, '.dsh-module-fallback/node_modules'), { recursive: true })
  }
  const repair = path.join(home, 'profiles/repair')
  for (const file of ['notes.md', 'node_modules/mine.js']) put(path.join(repair, file), 'Mine.')
  fs.mkdirSync(path.join(repair, 'drafts'))
  await dsh(home, 'uninstall')
  expect(fs.existsSync(path.join(home, 'profiles/doctor'))).toBe(false)
  expect(everythingIn(repair)).toEqual(['drafts', 'node_modules', path.join('node_modules', 'mine.js'), 'notes.md'])
})

test('neither command reaches through a link in the place of the copy', async () => {
  const [home, clone] = [webHome(), scratch()]
  put(path.join(clone, 'package.json'), { name: 'dsh-surgeon' })
  fs.mkdirSync(path.join(home, 'profiles/node_modules'))
  fs.symlinkSync(clone, path.join(home, COPY), 'junction')
  const before = snapshot(clone)
  expect((await dsh(home, 'install')).error.message).toContain('is a link')
  expect((await dsh(home, 'uninstall')).notes.join()).toContain('was left alone')
  expect(snapshot(clone)).toEqual(before)
})

const OWN_COPY = 'profiles/web/node_modules/dsh-surgeon'
const manifestIn = (folder: string) => JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'))

test('install upgrades the copy that `dsh plugin add` made, and not the store behind it', async () => {
  const [home, store] = [webHome(), scratch()]
  const web = path.join(home, 'profiles/web')
  put(path.join(web, 'package.json'), { ...manifestIn(web), dependencies: { 'dsh-surgeon': '0.2.0' } })
  put(path.join(store, 'manifest'), { name: 'dsh-surgeon', version: '0.2.0' })
  put(path.join(home, OWN_COPY, 'notes.md'), 'Mine.')
  fs.linkSync(path.join(store, 'manifest'), path.join(home, OWN_COPY, 'package.json'))
  const [before, stored] = [snapshot(home), snapshot(store)]
  expect((await dsh(home, 'install')).notes.join()).toContain('was upgraded too')
  expect(manifestIn(path.join(home, OWN_COPY))).toEqual(manifestIn(path.join(home, COPY)))
  expect(fs.existsSync(path.join(home, OWN_COPY, 'notes.md'))).toBe(true)
  expect(snapshot(store)).toEqual(stored)

  const upgraded = snapshot(path.join(home, OWN_COPY))
  expect((await dsh(home, 'uninstall')).notes.join()).toContain('only switched off')
  expect(manifestIn(web).dsh.profile.bundles).not.toContain('dsh-surgeon')
  expect(snapshot(path.join(home, OWN_COPY))).toEqual(upgraded)
  for (const _ of ['uninstall', 'install']) expect((await dsh(home, 'undo')).exit).toBe(0)
  expect([snapshot(home), snapshot(store)]).toEqual([before, stored])
})

test('the profiles that a desktop app can run get a copy of their own', async () => {
  const home = webHome()
  writeProfile(home, 'desktop', [BASE, '@deepseek-ai/dsh-web-app'])
  writeProfile(home, 'sdk', [BASE, '@deepseek-ai/dsh-sdk-app'])
  const withCopy = () =>
    ['desktop', 'sdk', 'web'].filter((name) => fs.existsSync(path.join(home, OWN_COPY.replace('web', name))))
  await dsh(home, 'install')
  expect(withCopy()).toEqual(['desktop', 'web'])
  expect(snapshot(path.join(home, OWN_COPY))).toEqual(snapshot(path.join(home, COPY)))
  // Even an empty folder would hide the home's copy from Node.
  await dsh(home, 'undo')
  expect(withCopy()).toEqual([])

  await dsh(home, 'install', '--profile', 'web')
  for (const copy of [COPY, OWN_COPY]) put(path.join(home, copy, 'notes.md'), 'Mine.')
  await dsh(home, 'uninstall')
  for (const copy of [COPY, OWN_COPY]) expect(Object.keys(snapshot(path.join(home, copy)))).toEqual(['notes.md'])
})

test.each([OWN_COPY, path.dirname(OWN_COPY)])(
  'a link at %s to another copy is named, and never followed',
  async (link) => {
    const [home, store] = [webHome(), scratch()]
    put(path.join(store, path.relative(link, OWN_COPY), 'package.json'), { name: 'dsh-surgeon' })
    fs.mkdirSync(path.dirname(path.join(home, link)), { recursive: true })
    fs.symlinkSync(store, path.join(home, link), 'junction')
    const before = snapshot(store)
    expect((await dsh(home, 'install')).error.message).toContain(`${path.join(home, link)}, which is a link`)
    expect((await dsh(home, 'install', '--profile', 'sdk')).exit).toBe(0)
    expect((await dsh(home, 'uninstall')).notes.join()).toContain('was left as it is')
    expect(snapshot(store)).toEqual(before)
  },
)

test.runIf(isRoot)("under sudo, every file and folder that we make belongs to the home's owner", async () => {
  const home = webHome()
  const OWNER = 4321
  const ofOthers = () =>
    everythingIn(home).filter((name) => {
      const { uid, gid } = fs.lstatSync(path.join(home, name))
      return uid !== OWNER || gid !== OWNER
    })
  for (const name of ['.', ...everythingIn(home)]) fs.chownSync(path.join(home, name), OWNER, OWNER)
  expect((await dsh(home, 'install')).exit).toBe(0)
  expect(ofOthers()).toEqual([])

  // What a run would leave if it were killed.
  const vault = new Vault({ base: home, dir: home, root: home, vault: path.join(home, 'surgeon') }, false)
  await vault.open()
  const whileOpen = ofOthers()
  vault.close()
  expect(whileOpen).toEqual([])
})

test('a manifest names its bundles, and a launcher names our package', () => {
  const dir = path.resolve('/home/profiles/web')
  const nearest = (manifest: object) =>
    bundlesNamedIn(JSON.stringify(manifest), dir).map(({ name, folders }) => [name, ...folders.slice(0, 2)])
  const ours = ['dsh-surgeon', path.join(dir, 'node_modules/dsh-surgeon'), path.resolve('/home', COPY)]
  expect(nearest({ dsh: { profile: { bundles: ['dsh-surgeon', 7] } } })).toEqual([ours])
  expect(nearest({ dshSurgeonLauncher: 1 })).toEqual([ours])
  expect(bundlesNamedIn('{"dsh":', dir)).toEqual([])
})
