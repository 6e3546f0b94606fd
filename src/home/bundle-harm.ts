// Finds the bundles that keep a profile from starting, or from listing its sessions. Harm that would show only by
// running a bundle's code is not reported.

import fs from 'node:fs'
import path from 'node:path'
import { orNothing } from '../errors.ts'
import { type Dict, dict, name } from '../json.ts'
import {
  type BundleFault,
  bundlesOf,
  HOST_SCOPE,
  isGone,
  type LoadedBundle,
  loadBundle,
  type PatchFile,
  readPatchFile,
} from './bundle-loading.ts'
import { folderInProfile, OUR_PACKAGE, WEB_BUNDLE } from './bundles.ts'
import { type Host, hostHas } from './host.ts'
import { manifestIn } from './host-traces.ts'
import { BASE_BUNDLE, PATCH_FILE } from './layers.ts'
import { parseLogName } from './names.ts'
import { defaultRoot, persistenceOf } from './persistence.ts'
import { excludesHost, skipsBundles } from './version-range.ts'
import { Expression } from './yaml-file.ts'

export interface BundleHarm {
  kind: BundleFault | 'plugin-gone' | 'row-off' | 'no-root' | 'other-root' | 'old-copy'
  bundle: string
  /** The plugin, the row or the folder that it is about. */
  subject: string
  stops: 'start' | 'list'
}

/** A row of the host's that it cannot do without. `topic` marks the rows of other bundles that may stand in for it. */
interface VitalRow {
  id: string
  plugin: string
  stops: BundleHarm['stops']
  topic: RegExp
}

const STORAGE_ROW = 'session-persistence-jsonl'

function vital(id: string, stops: VitalRow['stops'], topic: RegExp, plugin = id): VitalRow {
  return { id, plugin: `${HOST_SCOPE}dsh-${plugin}`, stops, topic }
}

const BASE_ROWS = [
  vital('session', 'start', /session/),
  vital('session-projection', 'start', /projection/),
  vital('agent', 'start', /agent/),
]
/** The other apps have no list, and start without these. */
const WEB_ROWS = [
  vital('webserver', 'start', /server/, 'host-webserver'),
  vital(STORAGE_ROW, 'list', /persist/),
  vital('session-query-sqlite', 'list', /query/),
  vital('storage', 'list', /storage/),
  vital('storage-json', 'list', /storage/),
  vital('storage-domain', 'list', /storage/),
  vital('workspace', 'list', /workspace/),
]

/**
 * A row after all patches. The `…By` members name the last bundle that did each thing, and are `undefined` if it was
 * one of the user's own patch files.
 */
export interface Row {
  options: Readonly<Dict>
  /** The patch file that inserted it, unless it is the host's. */
  file?: string
  insertedBy?: string | undefined
  disabledBy?: string | undefined
  configuredBy?: string | undefined
}

export function compose(
  shipped: readonly VitalRow[],
  layers: { name?: string; patches: PatchFile[] }[],
): Map<unknown, Row> {
  const rows = new Map<unknown, Row>(shipped.map(({ id, plugin }) => [id, { options: { id, name: plugin } }]))
  for (const { name: bundle, patches } of layers) {
    for (const { file, rows: patchRows } of patches) {
      for (const { row: options, path: at } of patchRows) {
        const target = rows.get(options.id)
        if (at.length > 1) {
          rows.set(options.id ?? options, { options, file, insertedBy: bundle, disabledBy: bundle })
        } else if (target && (!options.name || options.name === target.options.name)) {
          target.options = { ...target.options, ...options }
          if ('disabled' in options) target.disabledBy = bundle
          if ('config' in options) target.configuredBy = bundle
        }
      }
    }
  }
  return rows
}

function isPluginGone({ options, file }: Row, profileDir: string): boolean {
  const plugin = name(options.name)
  return file !== undefined && plugin !== undefined && isGone(plugin, file, profileDir)
}

function holdsLogs(root: string): boolean {
  const inside = (dir: string): string[] =>
    (orNothing(() => fs.readdirSync(dir)) ?? []).map((entry) => path.join(dir, entry))
  return inside(root).some((project) =>
    inside(project).some((session) => inside(session).some((file) => parseLogName(path.basename(file)))),
  )
}

/** A patch replaces the whole config of a row, so one that was written for other defaults can lose the root. */
function storageHarms(home: string, row: Row | undefined): BundleHarm[] {
  const bundle = row?.configuredBy
  if (!row || bundle === undefined || row.file || row.options.disabled) return []
  const { config } = row.options
  if (config instanceof Expression) return []
  if (dict(config).root === undefined) return [{ kind: 'no-root', bundle, subject: STORAGE_ROW, stops: 'list' }]
  const layers = [{ bundle: BASE_BUNDLE, rows: [{ row: row.options, path: [0] }] }]
  const root = persistenceOf(home, { name: undefined, layers })[0]?.root
  const hidesAll = root !== undefined && !holdsLogs(root) && holdsLogs(defaultRoot(home))
  return hidesAll ? [{ kind: 'other-root', bundle, subject: root, stops: 'list' }] : []
}

class ProfileCheck {
  constructor(
    private readonly dir: string,
    private readonly host: Host,
    private readonly bundles: readonly LoadedBundle[],
    private readonly rows: ReadonlyMap<unknown, Row>,
  ) {}

  /** Before v4, any bundle or plugin that does not load stops the host. */
  onOlderHost(): BundleHarm[] {
    const faults = this.bundles.flatMap(({ name: bundle, fault, folder = '' }): BundleHarm[] =>
      fault ? [{ kind: fault, bundle, subject: folder, stops: 'start' }] : [],
    )
    const all = [...this.rows.values()]
    // A row inside a group that is off is never loaded.
    if (all.some(({ options }) => options.group && options.disabled)) return faults
    const gone = all.flatMap((row): BundleHarm[] =>
      row.insertedBy !== undefined && !row.options.disabled && isPluginGone(row, this.dir)
        ? [{ kind: 'plugin-gone', bundle: row.insertedBy, subject: String(row.options.name), stops: 'start' }]
        : [],
    )
    return [...faults, ...gone]
  }

  async ofVitalRow({ id, plugin, stops, topic }: VitalRow): Promise<BundleHarm[]> {
    const row = this.rows.get(id) as Row
    if (this.isDead(row)) {
      const bundle = row.options.disabled === true ? row.disabledBy : row.insertedBy
      const mayStandIn = (other: Row): boolean =>
        other.file !== undefined &&
        (other.insertedBy === bundle || topic.test(`${other.options.id} ${other.options.name}`)) &&
        !this.isDead(other)
      if (bundle === undefined || [...this.rows.values()].some(mayStandIn)) return []
      return [{ kind: 'row-off', bundle, subject: id, stops }]
    }
    // The profile's copy of a package comes before the host's. From 0.2.3 on, a row loads its own bundle's copy.
    const copy = folderInProfile(this.dir, plugin)
    const loadsCopy = !row.file && !row.options.disabled && !hostHas(this.host, 'loads-own-packages')
    if (!loadsCopy || !(await excludesHost(copy, this.dir, this.host))) return []
    const bringer = this.bundles.find(({ folder }) => folder && plugin in dict(manifestIn(folder).dependencies))
    return [{ kind: 'old-copy', bundle: bringer?.name ?? plugin, subject: copy, stops }]
  }

  private isDead(row: Row): boolean {
    return row.options.disabled === true || isPluginGone(row, this.dir)
  }
}

export async function bundleHarms(home: string, dir: string, host: Host): Promise<BundleHarm[]> {
  const isOlder = !skipsBundles(host)
  // Old logs alone do not show that the host is old, and a v4 host only warns of what stops an older one.
  if (isOlder && host.origin === 'guess') return []
  const listed = bundlesOf(dir)
  const shipped = listed.includes(BASE_BUNDLE) ? [...BASE_ROWS, ...(listed.includes(WEB_BUNDLE) ? WEB_ROWS : [])] : []
  // Our own bundle changes no row of the host's, and `outdated-plugin` knows when it stops one.
  const added = listed.filter((bundle) => !bundle.startsWith(HOST_SCOPE) && bundle !== OUR_PACKAGE)
  if (added.length === 0 && !fs.existsSync(folderInProfile(dir, HOST_SCOPE))) return []
  const bundles = await Promise.all(added.map((bundle) => loadBundle(dir, bundle, host)))
  const own = await Promise.all([dir, home].map((folder) => readPatchFile(path.join(folder, PATCH_FILE))))
  const rows = compose(shipped, [...bundles, { patches: own.flatMap((patch) => patch ?? []) }])
  const check = new ProfileCheck(dir, host, bundles, rows)
  if (isOlder) return check.onOlderHost()
  const harms = await Promise.all(shipped.map((row) => check.ofVitalRow(row)))
  return [...harms.flat(), ...storageHarms(home, rows.get(STORAGE_ROW))]
}
