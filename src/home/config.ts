import fs from 'node:fs'
import path from 'node:path'
import { ifPresent, SurgeonError } from '../errors.ts'
import type { Encoding } from '../frames/read.ts'
import { type Dict, dict, list, name, type Path, parseJson, valueAt } from '../json.ts'
import { badSetting, parseYaml, readTextFile } from './yaml-file.ts'

export interface Preset {
  sandbox: string
  approval: string
}

/** Preset names that the host knows. `undefined` marks one whose meaning we cannot see. */
export type Catalog = Map<string, Preset | undefined>

export const FULL_ACCESS = 'danger-full-access'
export const BASE_PRESETS: ReadonlyMap<string, Preset> = new Map([
  ['read-only', { sandbox: 'read-only', approval: 'ask' }],
  ['workspace-write', { sandbox: 'workspace-write', approval: 'ask' }],
  [FULL_ACCESS, { sandbox: FULL_ACCESS, approval: 'never' }],
])
const AUTO: Preset = { sandbox: FULL_ACCESS, approval: 'ask' }
const DEFAULT_MAX_MEMBERS = 16

/** What the host's patch files say, as far as it can be read from disk. */
export interface Config {
  catalog: Catalog
  encoding: Encoding | undefined
  root: string | undefined
  usesSqlite: boolean
  maxMembers: number
  subagentProviders: string[]
  /** Files that could not be understood, each with the cause. */
  errors: string[]
}

export interface PatchRow {
  row: Readonly<Dict>
  /** Where the row is in its file. */
  path: Path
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

export const PATCH_FILE = 'cordis.patch.yml'

export function profileDirs(home: string): string[] {
  const profiles = path.join(home, 'profiles')
  return (ifPresent(() => fs.readdirSync(profiles)) ?? [])
    .filter((entry) => entry !== 'node_modules' && !entry.startsWith('.'))
    .map((entry) => path.join(profiles, entry))
}

const RELEVANT = /permission|auto-review|session-persistence|agent-team|providerName/

async function readLayer(file: string, errors: Set<string>): Promise<PatchRow[]> {
  try {
    const text = readTextFile(file)
    // Most homes patch nothing that matters here, and loading the YAML parser takes longer than a small diagnosis.
    if (!RELEVANT.test(text.text)) return []
    const { value } = await parseYaml(text)
    if (value !== null && !Array.isArray(value)) throw badSetting(file, 'must hold a YAML list of patch rows')
    return patchRows(value)
  } catch (error) {
    if (!(error instanceof SurgeonError)) throw error
    errors.add(error.message)
    return []
  }
}

/** The enabled rows of one profile. Later layers win, and replace a row's whole `config`. */
async function mergedRows(home: string, profile: string | undefined, errors: Set<string>): Promise<Readonly<Dict>[]> {
  const manifest =
    profile && parseJson(ifPresent(() => fs.readFileSync(path.join(profile, 'package.json'), 'utf8')) ?? '')
  const bundles = list(valueAt(manifest, ['dsh', 'profile', 'bundles'])).flatMap((bundle) => name(bundle) ?? [])
  const rows = new Map<unknown, Readonly<Dict>>()
  if (bundles.some((bundle) => bundle.includes('auto-review')))
    rows.set('auto-review', { id: 'auto-review', name: 'auto-review' })
  const added = bundles.filter((bundle) => !/^@deepseek-ai\/dsh-(base|[\w-]+-app|headless)$/.test(bundle))
  const modules = profile ? [path.join(home, 'profiles', 'node_modules'), path.join(profile, 'node_modules')] : []
  const layers = [
    ...added.flatMap((bundle) => modules.map((dir) => path.join(dir, bundle))),
    ...(profile ? [profile] : []),
    home,
  ]
  for (const layer of layers) {
    for (const { row } of await readLayer(path.join(layer, PATCH_FILE), errors)) {
      const key = row.id ?? row
      rows.set(key, { ...rows.get(key), ...row })
    }
  }
  return [...rows.values()].filter((row) => row.disabled !== true)
}

function presetTable(rows: readonly Readonly<Dict>[]): Catalog {
  const permission = rows.find((row) => row.id === 'permission')
  const table = dict(permission?.config).presets
  const catalog: Catalog = new Map(table === undefined ? BASE_PRESETS : [])
  // A patch that gives the row a config with no table leaves the plugin's own, which has no read-only.
  if (permission?.config !== undefined && table === undefined) catalog.delete('read-only')
  for (const [preset, value] of Object.entries(dict(table))) {
    const [sandbox, approval] = [name(dict(value).sandbox), name(dict(value).approval)]
    const understood = sandbox && BASE_PRESETS.has(sandbox) && (approval === 'ask' || approval === 'never')
    catalog.set(preset, understood ? { sandbox, approval } : undefined)
  }
  if (rows.some((row) => `${row.id} ${row.name}`.includes('auto-review'))) catalog.set('auto', AUTO)
  return catalog
}

/** A log does not say which profile wrote it, so what any profile offers counts as offered. */
export async function readConfig(home: string | undefined, presetNames?: readonly string[]): Promise<Config> {
  const errors = new Set<string>()
  const profiles: Readonly<Dict>[][] = home === undefined ? [[]] : []
  if (home !== undefined) {
    const dirs = profileDirs(home)
    for (const dir of dirs.length > 0 ? dirs : [undefined]) profiles.push(await mergedRows(home, dir, errors))
  }
  const rows = profiles.flat()
  const setting = (row: RegExp, key: string): unknown[] =>
    rows.filter(({ id, name }) => row.test(`${id} ${name}`)).flatMap(({ config }) => dict(config)[key] ?? [])
  const found: Catalog = new Map(profiles.flatMap((profile) => [...presetTable(profile)]))
  const meaning = (preset: string): Preset | undefined =>
    found.get(preset) ?? (preset === 'auto' ? AUTO : BASE_PRESETS.get(preset))
  const [compression] = setting(/session-persistence-jsonl/, 'compression')
  const root = name(setting(/session-persistence-jsonl/, 'root')[0])
  return {
    catalog: presetNames ? new Map(presetNames.map((preset) => [preset, meaning(preset)])) : found,
    encoding: compression === 'none' ? 'plain' : compression === 'zstd' ? 'zstd' : undefined,
    root: root && path.isAbsolute(root) ? root : undefined,
    usesSqlite: rows.some((row) => `${row.id} ${row.name}`.includes('session-persistence-sqlite')),
    maxMembers: Number(setting(/agent-team/, 'maxMembers')[0]) || DEFAULT_MAX_MEMBERS,
    subagentProviders: ['spawn', 'fork', ...setting(/subagent/, 'providerName').flatMap((value) => name(value) ?? [])],
    errors: [...errors],
  }
}
