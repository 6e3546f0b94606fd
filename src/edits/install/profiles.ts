import fs from 'node:fs'
import path from 'node:path'
import { failure } from '../../errors.ts'
import { BUNDLE_LIST, OUR_PACKAGE } from '../../home/bundles.ts'
import { currentRevision } from '../../home/file-state.ts'
import { BASE_BUNDLE, PATCH_FILE, profileDirs } from '../../home/layers.ts'
import { readJsonFile, readSideFile } from '../../home/side-file.ts'
import { type Dict, isDict, list, patched, valueAt } from '../../json.ts'
import { phrase } from '../../text/phrase.ts'
import type { Change } from '../../write/commit/commit.ts'
import { stageText } from '../../write/stage.ts'
import type { Vault } from '../../write/vault.ts'
import type { Part } from '../../write/write.ts'

const LAUNCHER = `${OUR_PACKAGE}/launcher`
const LAUNCHER_ROW = 'dsh-surgeon-launcher'
/**
 * The host adds the rows of the home's patch file to every profile, ours too. Their plugins could print before our
 * JSON, or fail and stop the command. Our own code loads too late to prevent that, but the host evaluates `disabled` of
 * our row, which is the first, before it looks at the next. So this switches off all other rows, in memory and for this
 * run only, and leaves ours on. `__jsExpr` is how the host holds a `!!js` expression.
 */
const DISABLE_OTHER_ROWS = {
  __jsExpr: `ctx[Symbol.for('cordis.entry')]?.parent?.data?.forEach((row) => { if (row.id !== '${LAUNCHER_ROW}') row.disabled = true })`,
}
const LAUNCHER_FILES = ['package.json', PATCH_FILE]
/** What the host writes for its own profiles on their first start. */
const SHIPPED_APPS = ['web', 'sdk', 'headless', 'acp']

const pluginOn = phrase<{ profiles: string[] }>('setup/plugin-on', ({ profiles }) => ({
  en: `The plugin is on in: ${profiles.join(', ')}. Restart the host to load it.`,
  zh: `已在这些 profile 中启用插件：${profiles.join('、')}。重启宿主后生效。`,
}))
const launchersOn = phrase('setup/launchers-on', () => ({
  en: "The host's own dsh now runs our commands: dsh doctor, dsh repair and the others.",
  zh: '宿主自带的 dsh 现在可以运行本工具的命令：dsh doctor、dsh repair 等。',
}))
const nameTaken = phrase<{ name: string }>('setup/name-taken', ({ name }) => ({
  en: `You have a profile named ${name}, which was left alone.`,
  zh: `你已有名为 ${name} 的 profile，未做改动。`,
}))
const removed = phrase('setup/removed', () => ({
  en: 'The plugin and its commands are removed from the host. Backups and model overrides stay in surgeon/.',
  zh: '已从宿主中移除插件及其命令。备份和模型覆盖设置仍保留在 surgeon/ 中。',
}))

export interface Profile {
  name: string
  file: string
  /** `undefined` before its first start. */
  manifest: Readonly<Dict> | undefined
}

export function profileAt(dir: string): Profile {
  const file = path.join(dir, 'package.json')
  const manifest = readJsonFile(file)
  if (manifest !== undefined && !isDict(manifest))
    throw failure('damaged', {
      en: `${file} is not a JSON object, so nothing was changed.`,
      zh: `${file} 不是 JSON 对象，因此未做任何更改。`,
    })
  return { name: path.basename(dir), file, manifest: isDict(manifest) ? manifest : undefined }
}

export function isLauncher({ manifest }: Profile): boolean {
  return manifest?.dshSurgeonLauncher === 1
}

/** A profile of the user's may have a patch file before it has a manifest. */
function isUsersOwn(profile: Profile): boolean {
  if (profile.manifest) return !isLauncher(profile)
  return fs.existsSync(path.join(path.dirname(profile.file), PATCH_FILE))
}

export function bundlesOf({ manifest }: Profile): readonly unknown[] {
  return list(valueAt(manifest, BUNDLE_LIST))
}

async function writing(vault: Vault, file: string, content: unknown): Promise<Change[]> {
  const text = `${JSON.stringify(content, undefined, 2)}\n`
  if (readSideFile(file)?.text === text) return []
  return [{ path: file, expected: currentRevision(file), staged: await stageText(vault, text) }]
}

function manifestFor(name: string, bundles: readonly unknown[]): Dict {
  return { name: `dsh-profile-${name}`, private: true, dependencies: {}, dsh: { profile: { bundles } } }
}

function switchingOn(vault: Vault, profile: Profile): Promise<Change[]> | Change[] {
  const { name, file, manifest } = profile
  if (bundlesOf(profile).includes(OUR_PACKAGE)) return []
  if (Array.isArray(valueAt(manifest, BUNDLE_LIST)))
    return writing(vault, file, patched(manifest, [{ path: BUNDLE_LIST, value: [...bundlesOf(profile), OUR_PACKAGE] }]))
  if (manifest || !SHIPPED_APPS.includes(name))
    throw failure('not-found', {
      en: `The profile ${name} has no list of bundles. Start it once first.`,
      zh: `profile ${name} 没有 bundle 列表。请先启动它一次。`,
    })
  return writing(
    vault,
    file,
    manifestFor(name, [BASE_BUNDLE, `@deepseek-ai/dsh-${name === 'headless' ? name : `${name}-app`}`, OUR_PACKAGE]),
  )
}

/** The host's launcher takes the first word for a profile. Each of these loads nothing but our command of that name. */
async function addingLauncher(vault: Vault, { name, file }: Profile): Promise<Change[]> {
  const rows = [
    { insert: [{ id: LAUNCHER_ROW, name: LAUNCHER, disabled: DISABLE_OTHER_ROWS, config: { command: name } }] },
  ]
  return [
    ...(await writing(vault, path.join(path.dirname(file), PATCH_FILE), rows)),
    ...(await writing(vault, file, { ...manifestFor(name, []), dshSurgeonLauncher: 1 })),
  ]
}

function profileNamed(home: string, name: string): Profile {
  if (!/^[\w-][\w.-]*$/.test(name))
    throw failure('usage', { en: `"${name}" is not the name of a profile.`, zh: `“${name}”不是 profile 的名称。` })
  return profileAt(path.join(home, 'profiles', name))
}

/** With no `names`: every profile that runs agents, and `web` even before its first start. */
export function chooseProfiles(home: string, names: readonly string[] | undefined): Profile[] {
  const running = profileDirs(home)
    .map(profileAt)
    .filter((profile) => profile.name !== 'web' && bundlesOf(profile).includes(BASE_BUNDLE))
  return names ? [...new Set(names)].map((name) => profileNamed(home, name)) : [profileNamed(home, 'web'), ...running]
}

export async function planInstall(
  vault: Vault,
  home: string,
  profiles: readonly Profile[],
  commands: readonly string[],
): Promise<Part> {
  const part = {
    changes: [] as Change[],
    storeEdits: [],
    notes: [pluginOn({ profiles: profiles.map(({ name }) => name) })],
  }
  for (const profile of profiles) part.changes.push(...(await switchingOn(vault, profile)))
  for (const profile of commands.map((name) => profileNamed(home, name))) {
    if (isUsersOwn(profile)) part.notes.push(nameTaken({ name: profile.name }))
    else part.changes.push(...(await addingLauncher(vault, profile)))
  }
  if (commands.length > 0) part.notes.push(launchersOn())
  return part
}

/** Only our own files go, and what the host generates. Anything else in the folder is the user's. */
function removingLauncher(vault: Vault, dir: string): Change[] {
  vault.retireProfileOnClose(dir)
  return LAUNCHER_FILES.map((name) => path.join(dir, name))
    .filter((file) => fs.existsSync(file))
    .map((file) => ({ path: file, expected: currentRevision(file) }))
}

export async function planUninstall(vault: Vault, home: string): Promise<Part> {
  const changes: Change[] = []
  for (const profile of profileDirs(home).map(profileAt)) {
    const { file, manifest } = profile
    if (isLauncher(profile)) {
      changes.push(...removingLauncher(vault, path.dirname(file)))
      continue
    }
    const others = bundlesOf(profile).filter((bundle) => bundle !== OUR_PACKAGE)
    if (others.length < bundlesOf(profile).length)
      changes.push(...(await writing(vault, file, patched(manifest, [{ path: BUNDLE_LIST, value: others }]))))
  }
  return { changes, storeEdits: [], notes: [removed()] }
}
