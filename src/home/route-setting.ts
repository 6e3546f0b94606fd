import path from 'node:path'
import { failure, SurgeonError } from '../errors.ts'
import { dict, isDict, list, name, type Path, valueAt } from '../json.ts'
import type { Text } from '../text/text.ts'
import { BadSetting } from './bad-setting.ts'
import type { Home } from './home.ts'
import type { Host } from './host.ts'
import { PATCH_FILE, patchRows, profileDirs } from './layers.ts'
import { isPageProfile } from './offer-files.ts'
import { Expression, parseYaml, printYaml, readTextFile, type TextFile } from './yaml-file.ts'

const SECTION = 'subagent-model-selection'
const ROW_ID = 'subagent-model-selection-settings'
const WEB = 'web'

export interface RouteSettingValue {
  enabled: boolean
  allowedModels: { provider: string; model: string }[]
}

const FAULTS = {
  expression: {
    en: 'it is a !!js expression, which only the host can evaluate',
    zh: '它是 !!js 表达式，只有宿主才能求值',
  },
  'not-a-mapping': {
    en: 'it must be a mapping with enabled and allowedModels',
    zh: '它必须是包含 enabled 和 allowedModels 的映射',
  },
  'not-a-list': { en: 'allowedModels must be a list of routes', zh: 'allowedModels 必须是模型路由的列表' },
  'bad-route': {
    en: 'every route needs a provider and a model, both as text',
    zh: '每条模型路由都需要 provider 和 model，且两者都必须是文本',
  },
  'repeated-route': { en: 'a route is listed twice', zh: '有一条模型路由重复列出' },
  'no-route': { en: 'it is enabled but allows no route', zh: '它已启用，却没有允许任何模型路由' },
} satisfies Record<string, Text>

/** `found` is the value of `enabled`, as JSON. */
export type RouteSettingFault = { kind: keyof typeof FAULTS } | { kind: 'not-a-boolean'; found: string }

export function routeFaultText(fault: RouteSettingFault): Text {
  if (fault.kind !== 'not-a-boolean') return FAULTS[fault.kind]
  return {
    en: `enabled must be true or false, not ${fault.found}`,
    zh: `enabled 必须是 true 或 false，而不是 ${fault.found}`,
  }
}

/** The host setting that new sessions take their route policy from. */
export interface RouteSetting extends RouteSettingValue {
  file: TextFile
  /** Where the two fields are in the file; `undefined` if the file has no place for them yet. */
  at: Path | undefined
  /** Why the host would reject it, as data and in words. */
  fault: RouteSettingFault | undefined
  invalid: Text | undefined
  /** All that the user wrote was understood, so writing it anew loses nothing. */
  rewritable: boolean
  /** The file gives it a value. */
  isSet: boolean
  /** It is in the home's own patch file, which beats every profile's, so the host's settings page cannot save it. */
  shadowsPage?: boolean
  /** A file with an older form of the setting, which this host drops. */
  discarded?: string
  /** No profile has it yet, and each of these could. */
  candidates?: string[]
}

async function lookIn(filePath: string): Promise<RouteSetting> {
  const file = readTextFile(filePath)
  const isPatch = filePath.endsWith(PATCH_FILE)
  const blank = /^\s*(\[\]\s*)?$/.test(file.text.replace(/#.*/g, ''))
  const { value } = blank ? { value: null } : await parseYaml(file)
  if (value !== null && !(isPatch ? Array.isArray(value) : isDict(value))) {
    throw new BadSetting(filePath, { kind: isPatch ? 'not-a-list' : 'not-a-mapping' })
  }
  const rows = patchRows(value).filter(
    ({ row }) => row.id === ROW_ID || name(row.name)?.endsWith('model-selection-settings'),
  )
  const row = rows.findLast((found) => found.row.config !== undefined) ?? rows.at(-1)
  const at = isPatch ? row && [...row.path, 'config'] : SECTION in dict(value) ? [SECTION] : undefined
  return { file, at, ...interpret(at && valueAt(value, at)) }
}

function distinctOf(routes: RouteSettingValue['allowedModels']): RouteSettingValue['allowedModels'] {
  return [...new Map(routes.map((route) => [JSON.stringify(route), route])).values()]
}

function interpret(stored: unknown): Omit<RouteSetting, 'file' | 'at'> {
  const { enabled = false, allowedModels = [] } = dict(stored)
  const routes = list(allowedModels).flatMap((item) => {
    const [provider, model] = [name(dict(item).provider), name(dict(item).model)]
    return provider && model ? [{ provider, model }] : []
  })
  const distinct = distinctOf(routes)
  const faults: [boolean, RouteSettingFault][] = [
    [[stored, enabled, allowedModels].some((value) => value instanceof Expression), { kind: 'expression' }],
    [stored != null && !isDict(stored), { kind: 'not-a-mapping' }],
    [typeof enabled !== 'boolean', { kind: 'not-a-boolean', found: JSON.stringify(enabled) }],
    [!Array.isArray(allowedModels), { kind: 'not-a-list' }],
    [routes.length < list(allowedModels).length, { kind: 'bad-route' }],
  ]
  const rewritable = !faults.some(([holds]) => holds)
  faults.push(
    [distinct.length < routes.length, { kind: 'repeated-route' }],
    [enabled === true && routes.length === 0, { kind: 'no-route' }],
  )
  const fault = faults.find(([holds]) => holds)?.[1]
  return {
    rewritable,
    isSet: stored !== undefined,
    enabled: enabled === true,
    allowedModels: distinct,
    fault,
    invalid: fault && routeFaultText(fault),
  }
}

/** The profile's own patch file, which is where the settings page of a v4 host saves. */
async function inProfile(home: string, profile: string | undefined): Promise<RouteSetting> {
  const web = path.join(home, 'profiles', WEB)
  const dirs = profileDirs(home).filter((dir) => profile === undefined || path.basename(dir) === profile)
  if (profile !== undefined && profile !== WEB && dirs.length === 0)
    throw failure('not-found', { en: `There is no profile "${profile}".`, zh: `没有名为“${profile}”的 profile。` })
  const settings = await Promise.all(dirs.map((dir) => lookIn(path.join(dir, PATCH_FILE))))
  const [first, second] = settings.filter((setting) => setting.at)
  if (first && second) {
    throw failure('ambiguous', {
      en: `The setting is in ${first.file.path} and in ${second.file.path}. Choose with --profile.`,
      zh: `${first.file.path} 和 ${second.file.path} 中都有这项设置。请用 --profile 选择。`,
    })
  }
  if (first) return first
  const pages = dirs.filter(isPageProfile)
  if (profile !== undefined && dirs.length > 0 && pages.length === 0)
    throw failure('not-allowed', {
      en: `The profile "${profile}" has no such setting: only the web and desktop apps do. For one session, use \`routes set\`.`,
      zh: `profile“${profile}”没有这项设置，只有 Web 端和桌面端才有。如需设置单个会话，请用 \`routes set\`。`,
    })
  // The host completes a profile of which only the patch file exists.
  const unset = await lookIn(path.join(pages[0] ?? web, PATCH_FILE))
  return pages.length > 1 ? { ...unset, candidates: pages.map((dir) => path.basename(dir)) } : unset
}

/** Finds the setting where this host reads it: `settings.yaml` through v3, a patch row from v4. */
export async function readRouteSetting(home: string, host: Host, profile?: string): Promise<RouteSetting> {
  const legacy = await lookIn(path.join(home, 'settings.yaml'))
  const oldHost = host.format < 4
  if (oldHost && (legacy.at || host.origin !== 'guess')) return legacy
  const shared = await lookIn(path.join(home, PATCH_FILE))
  const found = shared.isSet ? { ...shared, shadowsPage: true } : await inProfile(home, profile)
  if (oldHost && !found.at && profile === undefined) return legacy
  // A v4 host imports each section into the row of the same name, and this section's name is not its row's.
  return legacy.isSet ? { ...found, discarded: legacy.file.path } : found
}

/** What a host allows that reads the setting at each call. */
export interface RoutesInSettings {
  /** `undefined` if the setting is off, which leaves a session its own route. */
  allowedRoutes: RouteSettingValue['allowedModels'] | undefined
  /** The files that have the setting. */
  files: string[]
  /** Why a part of it could not be read. That part allows nothing. */
  unreadable: Text | undefined
}

export function invalidSettingText({ file }: RouteSetting, invalid: Text): Text {
  return { en: `The setting in ${file.path} is invalid: ${invalid.en}`, zh: `${file.path} 中的设置无效：${invalid.zh}` }
}

async function readRoutesInSettings(home: string | undefined): Promise<RoutesInSettings> {
  const unread = (unreadable: Text): RoutesInSettings => ({ allowedRoutes: [], files: [], unreadable })
  if (home === undefined) return unread({ en: 'A stray log has no settings', zh: '游离的日志没有设置' })
  try {
    const shared = await lookIn(path.join(home, PATCH_FILE))
    const settings = shared.isSet
      ? [shared]
      : await Promise.all(profileDirs(home).map((dir) => lookIn(path.join(dir, PATCH_FILE))))
    const enabled = settings.filter((setting) => setting.enabled && !setting.invalid)
    const [unreadable] = settings.flatMap((setting) =>
      setting.invalid ? invalidSettingText(setting, setting.invalid) : [],
    )
    const routes = distinctOf(enabled.flatMap(({ allowedModels }) => allowedModels))
    return {
      allowedRoutes: routes.length > 0 || unreadable ? routes : undefined,
      files: settings.filter(({ isSet }) => isSet).map(({ file }) => file.path),
      unreadable,
    }
  } catch (error) {
    if (error instanceof SurgeonError) return unread(error.text)
    throw error
  }
}

const routesByHome = new WeakMap<Home, Promise<RoutesInSettings>>()

/** A log does not say which profile wrote it, so what the user has allowed in any profile counts. */
export function routesInSettings(home: Home): Promise<RoutesInSettings> {
  const routes = routesByHome.get(home) ?? readRoutesInSettings(home.dir)
  routesByHome.set(home, routes)
  return routes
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
