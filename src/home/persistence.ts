import path from 'node:path'
import type { Encoding } from '../frames/read.ts'
import { type Dict, dict, name } from '../json.ts'
import { BASE_BUNDLE, MINIMAL_BUNDLE, type Profile } from './layers.ts'
import { Expression } from './yaml-file.ts'

/** Where and how one profile stores its logs. `undefined` marks what cannot be read from disk. */
export interface Persistence {
  profile: string | undefined
  root: string | undefined
  encoding: Encoding | undefined
  /** A layer names the encoding. Otherwise it is the host's default. */
  stated: boolean
}

const PLUGIN = '@deepseek-ai/dsh-session-persistence-jsonl'
/** The SQLite plugin takes the same settings, and reads the logs in its root until it has imported them. */
const PLUGINS: readonly unknown[] = [PLUGIN, '@deepseek-ai/dsh-session-persistence-sqlite']

/** The ids differ, so a patch that is meant for one of these rows misses the other. */
const SHIPPED_ROWS: ReadonlyMap<string | undefined, Readonly<Dict>> = new Map([
  [BASE_BUNDLE, { id: 'session-persistence-jsonl', name: PLUGIN, config: {} }],
  [MINIMAL_BUNDLE, { id: 'sessions', name: PLUGIN, config: { compression: 'none' } }],
])
const ENCODINGS: ReadonlyMap<unknown, Encoding> = new Map([
  ['none', 'plain'],
  ['zstd', 'zstd'],
])
/** Stands for a config that a layer which we cannot see may have replaced. */
const UNSEEN = new Expression('')
const IN_HOME = /^\s*dshHomePath\(\s*(['"])([\w./-]+)\1\s*\)\s*$/

export function defaultRoot(home: string): string {
  return path.join(home, 'sessions')
}

/** The rows of the storage plugin. As in the host, a patch changes only a row that is there, and replaces its whole config. */
function storageRows({ layers }: Profile): Readonly<Dict>[] {
  const rows = new Map<unknown, Readonly<Dict>>()
  for (const layer of layers) {
    const shipped = SHIPPED_ROWS.get(layer.bundle)
    if (shipped) rows.set(shipped.id, shipped)
    if (!layer.rows) {
      if (rows.size === 0) rows.set(UNSEEN, {})
      for (const [id, row] of rows) rows.set(id, { ...row, config: UNSEEN })
    }
    for (const { row, path: at } of layer.rows ?? []) {
      const [inserted, target] = [at.length > 1, rows.get(row.id)]
      if (inserted && PLUGINS.includes(row.name)) rows.set(row.id ?? row, row)
      else if (!inserted && target && (!row.name || row.name === (target.name ?? PLUGIN)))
        rows.set(row.id, { ...target, ...row })
    }
  }
  return [...rows.values()].filter((row) => row.disabled !== true)
}

function rootOf(home: string, root: unknown): string | undefined {
  if (root === undefined) return defaultRoot(home)
  const folder = root instanceof Expression ? IN_HOME.exec(root.source)?.[2] : undefined
  if (folder !== undefined) return path.resolve(path.join(home, folder))
  const literal = name(root)
  return literal && path.isAbsolute(literal) ? path.resolve(literal) : undefined
}

export function persistenceOf(home: string, profile: Profile): Persistence[] {
  return storageRows(profile).map(({ config, disabled }) => {
    if (config instanceof Expression)
      return { profile: profile.name, root: undefined, encoding: undefined, stated: false }
    const { root, compression } = dict(config)
    return {
      profile: profile.name,
      root: rootOf(home, root),
      encoding: ENCODINGS.get(compression ?? 'zstd'),
      stated: ENCODINGS.has(compression) && !disabled,
    }
  })
}
