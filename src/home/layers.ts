import fs from 'node:fs'
import path from 'node:path'
import { ifPresent } from '../errors.ts'
import { type Dict, dict, list, names, type Path, valueAt } from '../json.ts'
import type { Phrase } from '../text/phrase.ts'
import { BadSetting } from './bad-setting.ts'
import { readJsonFile, unlessBad } from './side-file.ts'
import { excludesCurrentHosts } from './version-range.ts'
import { parseYaml, readTextFile } from './yaml-file.ts'

export const PATCH_FILE = 'cordis.patch.yml'
export const BASE_BUNDLE = '@deepseek-ai/dsh-base'
export const MINIMAL_BUNDLE = '@deepseek-ai/dsh-sdk-minimal'

/** The host writes the manifest of these profiles itself when it is missing. Their app bundles do not matter here. */
const SHIPPED_PROFILES: ReadonlyMap<string, string[]> = new Map([
  ...['acp', 'headless', 'sdk', 'web'].map((profile): [string, string[]] => [profile, [BASE_BUNDLE]]),
  ['sdk-minimal', [MINIMAL_BUNDLE]],
])
/** These always come from the host's installation, and we know what they set. */
const KNOWN_BUNDLE = /^@deepseek-ai\/dsh-(base|sdk-minimal|[\w-]+-app|headless)$/
const RELEVANT = /permission|auto-review|session-persistence|\bsessions\b|agent-team|providerName/

export interface PatchRow {
  row: Readonly<Dict>
  /** Where the row is in its file. */
  path: Path
}

/** One step of a profile's configuration: a bundle, or a patch file of the user's. */
export interface Layer {
  bundle?: string
  /** `undefined` if we cannot see what it does. */
  rows: PatchRow[] | undefined
}

export interface Profile {
  /** `undefined` stands for whichever profile is used in a home that shows none. */
  name: string | undefined
  /** In the host's order: the bundles, the profile's patch file, the home's. */
  layers: Layer[]
}

/** The rows of a patch file in order, those inside `insert` lists and groups included. */
export function patchRows(value: unknown, at: Path = []): PatchRow[] {
  return list(value).flatMap((item, index) => {
    const row = dict(item)
    const here = [...at, index]
    if (row.insert) return patchRows(row.insert, [...here, 'insert'])
    return [{ row, path: here }, ...(row.group ? patchRows(row.config, [...here, 'config']) : [])]
  })
}

export function profileDirs(home: string): string[] {
  const profiles = path.join(home, 'profiles')
  return (ifPresent(() => fs.readdirSync(profiles)) ?? [])
    .filter((entry) => entry !== 'node_modules' && !entry.startsWith('.'))
    .map((entry) => path.join(profiles, entry))
}

/** A manifest that cannot be read shows no bundles, as an empty one does. */
function manifestOf(dir: string, errors: Phrase[]): unknown {
  const file = path.join(dir, 'package.json')
  if (!fs.existsSync(file)) return undefined
  return unlessBad(() => readJsonFile(file), errors) ?? {}
}

async function readPatch(file: string, errors: Phrase[]): Promise<PatchRow[] | undefined> {
  try {
    const text = readTextFile(file)
    // Most homes patch nothing that matters here, and loading the YAML parser takes longer than a small diagnosis.
    if (!RELEVANT.test(text.text)) return []
    const { value } = await parseYaml(text)
    if (value !== null && !Array.isArray(value)) throw new BadSetting(file, { kind: 'not-a-list' })
    return patchRows(value)
  } catch (error) {
    if (!(error instanceof BadSetting)) throw error
    errors.push(error.words)
    return undefined
  }
}

/** The folder in which the host finds a bundle of a profile. */
export function bundleFolder(profile: string, bundle: string): string | undefined {
  return [profile, path.dirname(profile)].map((anchor) => path.join(anchor, 'node_modules', bundle)).find(fs.existsSync)
}

/** A fault in a bundle is not one of the user's settings. Whether it stops the host is for `stale-bundle` to say. */
async function bundleLayers(profile: string, bundle: string): Promise<Layer[]> {
  if (KNOWN_BUNDLE.test(bundle)) return [{ bundle, rows: [] }]
  const dir = bundleFolder(profile, bundle)
  // The host's optional bundles are in its installation, and none of them touches the storage of sessions.
  if (dir === undefined) return [{ bundle, rows: bundle.startsWith('@deepseek-ai/') ? [] : undefined }]
  const declared = valueAt(manifestOf(dir, []), ['dsh', 'bundle', 'patch']) ?? PATCH_FILE
  const layers: Layer[] = []
  for (const file of names([declared].flat())) layers.push({ bundle, rows: await readPatch(path.join(dir, file), []) })
  if (layers.every(({ rows }) => rows?.length === 0)) return layers
  // Current hosts skip a bundle that is for an older one, so its rows must not send us away from the usual root.
  // Only older hosts leave the fallback folder.
  const mayBeSkipped =
    fs.existsSync(path.join(profile, '../../sessions')) && !fs.existsSync(path.join(profile, '.dsh-module-fallback'))
  return mayBeSkipped && (await excludesCurrentHosts(dir, profile)) ? [{ bundle, rows: undefined }] : layers
}

async function ownLayers(profile: string, errors: Phrase[]): Promise<Layer[]> {
  const manifest = manifestOf(profile, errors)
  const bundles =
    manifest === undefined
      ? SHIPPED_PROFILES.get(path.basename(profile))
      : valueAt(manifest, ['dsh', 'profile', 'bundles'])
  const layers: Layer[] = manifest === undefined || Array.isArray(bundles) ? [] : [{ rows: undefined }]
  for (const bundle of names(bundles)) layers.push(...(await bundleLayers(profile, bundle)))
  return [...layers, { rows: await readPatch(path.join(profile, PATCH_FILE), errors) }]
}

/** Every profile of a home, as far as files show it. A `--patch` file leaves no trace. */
export async function readProfiles(home: string, errors: Phrase[]): Promise<Profile[]> {
  const shared: Layer = { rows: await readPatch(path.join(home, PATCH_FILE), errors) }
  const profiles: Profile[] = []
  for (const dir of profileDirs(home))
    profiles.push({ name: path.basename(dir), layers: [...(await ownLayers(dir, errors)), shared] })
  const uses = (bundle: string): boolean =>
    profiles.some(({ layers }) => layers.some((layer) => layer.bundle === bundle))
  // The minimal bundle writes no `storages/`, so a profile that is kept elsewhere has run here too.
  const onlyMinimal = uses(MINIMAL_BUNDLE) && !fs.existsSync(path.join(home, 'storages'))
  if (!uses(BASE_BUNDLE) && !onlyMinimal)
    profiles.push({ name: undefined, layers: [{ bundle: BASE_BUNDLE, rows: [] }, shared] })
  return profiles
}
