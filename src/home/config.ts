import { type Dict, dict, name } from '../json.ts'
import type { Phrase } from '../text/phrase.ts'
import { type Profile, readProfiles } from './layers.ts'
import { type Persistence, persistenceOf } from './persistence.ts'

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
/** The host's Team bundle sets the first. A row that replaces its config, or stands in for it, gets the plugin's default. */
const MAX_MEMBERS = { shipped: 8, pluginDefault: 16 }

/** What the host's patch files say, as far as it can be read from disk. */
export interface Config {
  catalog: Catalog
  persistence: Persistence[]
  maxMembers: number
  subagentProviders: string[]
  /** Files that could not be understood, each with the cause. One that profiles share can come twice. */
  errors: Phrase[]
}

/** The enabled rows of one profile. Later layers win, and replace a row's whole `config`. */
function mergedRows({ layers }: Profile): Readonly<Dict>[] {
  const rows = new Map<unknown, Readonly<Dict>>()
  if (layers.some(({ bundle }) => bundle?.includes('auto-review')))
    rows.set('auto-review', { id: 'auto-review', name: 'auto-review' })
  for (const { row } of layers.flatMap((layer) => layer.rows ?? [])) {
    const key = row.id ?? row
    rows.set(key, { ...rows.get(key), ...row })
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
  const errors: Phrase[] = []
  const all = home === undefined ? [] : await readProfiles(home, errors)
  // A profile that is only assumed must not offer presets that every profile on disk has removed.
  const seen = all.length > 1 ? all.filter((profile) => profile.name !== undefined) : all
  const profiles = home === undefined ? [[]] : seen.map(mergedRows)
  const rows = profiles.flat()
  const setting = (row: RegExp, key: string): unknown[] =>
    rows.filter(({ id, name }) => row.test(`${id} ${name}`)).flatMap(({ config }) => dict(config)[key] ?? [])
  const found: Catalog = new Map(profiles.flatMap((profile) => [...presetTable(profile)]))
  const meaning = (preset: string): Preset | undefined =>
    found.get(preset) ?? (preset === 'auto' ? AUTO : BASE_PRESETS.get(preset))
  const ownTeamRow = rows.some(
    (row) =>
      (row.id === 'agent-team' && row.config !== undefined) || name(row.name)?.endsWith('experimental-agent-team'),
  )
  return {
    catalog: presetNames ? new Map(presetNames.map((preset) => [preset, meaning(preset)])) : found,
    persistence: home === undefined ? [] : all.flatMap((profile) => persistenceOf(home, profile)),
    maxMembers: Number(setting(/agent-team/, 'maxMembers')[0]) || MAX_MEMBERS[ownTeamRow ? 'pluginDefault' : 'shipped'],
    subagentProviders: ['spawn', 'fork', ...setting(/subagent/, 'providerName').flatMap((value) => name(value) ?? [])],
    errors,
  }
}
