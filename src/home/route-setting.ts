import path from 'node:path'
import { SurgeonError } from '../errors.ts'
import { dict, isDict, list, name, type Path, valueAt } from '../json.ts'
import type { Host } from './host.ts'
import { PATCH_FILE, patchRows, profileDirs } from './layers.ts'
import { badSetting, Expression, parseYaml, printYaml, readTextFile, type TextFile } from './yaml-file.ts'

const SECTION = 'subagent-model-selection'
const ROW_ID = 'subagent-model-selection-settings'

export interface RouteSettingValue {
  enabled: boolean
  allowedModels: { provider: string; model: string }[]
}

/** The host setting that new sessions take their route policy from. */
export interface RouteSetting extends RouteSettingValue {
  file: TextFile
  /** Where the two fields are in the file; `undefined` if the file has no place for them yet. */
  at: Path | undefined
  /** Why the host would reject it. */
  invalid: string | undefined
  /** All that the user wrote was understood, so writing it anew loses nothing. */
  rewritable: boolean
}

async function lookIn(filePath: string): Promise<RouteSetting> {
  const file = readTextFile(filePath)
  const isPatch = filePath.endsWith(PATCH_FILE)
  const blank = /^\s*(\[\]\s*)?$/.test(file.text.replace(/#.*/g, ''))
  const { value } = blank ? { value: null } : await parseYaml(file)
  if (value !== null && !(isPatch ? Array.isArray(value) : isDict(value))) {
    throw badSetting(filePath, `must hold a YAML ${isPatch ? 'list of patch rows' : 'mapping of sections'}`)
  }
  const rows = patchRows(value).filter(
    ({ row }) => row.id === ROW_ID || name(row.name)?.endsWith('model-selection-settings'),
  )
  const row = rows.findLast((found) => found.row.config !== undefined) ?? rows.at(-1)
  const at = isPatch ? row && [...row.path, 'config'] : SECTION in dict(value) ? [SECTION] : undefined
  return { file, at, ...interpret(at && valueAt(value, at)) }
}

function interpret(stored: unknown): Omit<RouteSetting, 'file' | 'at'> {
  const { enabled = false, allowedModels = [] } = dict(stored)
  const routes = list(allowedModels).flatMap((item) => {
    const [provider, model] = [name(dict(item).provider), name(dict(item).model)]
    return provider && model ? [{ provider, model }] : []
  })
  const distinct = [...new Map(routes.map((route) => [JSON.stringify(route), route])).values()]
  const faults: [boolean, string][] = [
    [
      [stored, enabled, allowedModels].some((value) => value instanceof Expression),
      'it is a !!js expression, which only the host can evaluate',
    ],
    [stored != null && !isDict(stored), 'it must be a mapping with enabled and allowedModels'],
    [typeof enabled !== 'boolean', `enabled must be true or false, not ${JSON.stringify(enabled)}`],
    [!Array.isArray(allowedModels), 'allowedModels must be a list of routes'],
    [routes.length < list(allowedModels).length, 'every route needs a provider and a model, both as text'],
  ]
  const rewritable = !faults.some(([holds]) => holds)
  faults.push(
    [distinct.length < routes.length, 'a route is listed twice'],
    [enabled === true && routes.length === 0, 'it is enabled but allows no route'],
  )
  return {
    rewritable,
    enabled: enabled === true,
    allowedModels: distinct,
    invalid: faults.find(([holds]) => holds)?.[1],
  }
}

/** Finds the setting where this host reads it: `settings.yaml` through v3, a patch row from v4. */
export async function readRouteSetting(home: string, host: Host, profile?: string): Promise<RouteSetting> {
  const legacy = await lookIn(path.join(home, 'settings.yaml'))
  const oldHost = host.format < 4
  if (oldHost && (legacy.at || host.origin !== 'guess')) return legacy
  const dirs = profileDirs(home).filter((dir) => profile === undefined || path.basename(dir) === profile)
  if (profile !== undefined && dirs.length === 0)
    throw new SurgeonError('not-found', `There is no profile "${profile}".`)
  // A v4 host imports an old settings.yaml at its next start.
  if (legacy.at) return legacy
  const shared = await lookIn(path.join(home, PATCH_FILE))
  if (shared.at) return shared
  const inProfiles = await Promise.all(dirs.map((dir) => lookIn(path.join(dir, PATCH_FILE))))
  const [first, second] = inProfiles.filter((setting) => setting.at)
  if (first && second) {
    throw new SurgeonError(
      'ambiguous',
      `The setting is in ${first.file.path} and in ${second.file.path}. Choose with --profile.`,
    )
  }
  return first ?? (profile === undefined ? undefined : inProfiles[0]) ?? (oldHost ? legacy : shared)
}

/** The file's new text. Comments and other keys stay, and so do the routes that stay. */
export async function withRouteSetting(setting: RouteSetting, value: RouteSettingValue): Promise<string> {
  const { document, value: old } = await parseYaml(setting.file)
  const { isCollection, isMap, isSeq } = await import('yaml')
  const { at } = setting
  if (!isCollection(document.contents))
    document.contents = document.createNode(setting.file.path.endsWith(PATCH_FILE) ? [] : {})
  if (isSeq(document.contents) && document.contents.items.length === 0) document.contents.flow = false
  if (!at && isSeq(document.contents)) document.add(document.createNode({ id: ROW_ID, config: value }))
  else if (!at || !isMap(document.getIn(at, true)))
    document.setIn(at ?? [SECTION], document.createNode({ ...dict(at && valueAt(old, at)), ...value }))
  else {
    const routes = document.getIn([...at, 'allowedModels'], true)
    const stored = list(valueAt(old, [...at, 'allowedModels'])).map(dict)
    const nodes = value.allowedModels.map((route) => {
      const index = stored.findIndex(({ provider, model }) => provider === route.provider && model === route.model)
      return (isSeq(routes) && routes.items[index]) || document.createNode(route)
    })
    document.setIn([...at, 'enabled'], value.enabled)
    if (isSeq(routes)) Object.assign(routes, { items: nodes, flow: routes.flow && stored.length > 0 })
    else document.setIn([...at, 'allowedModels'], document.createNode(value.allowedModels))
  }
  return printYaml(document, setting.file)
}
