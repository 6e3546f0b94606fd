import type { Context, Options } from '../context/context.ts'
import { openContext } from '../context/targets.ts'
import { SurgeonError } from '../errors.ts'
import { type RouteSetting, type RouteSettingValue, readRouteSetting, withRouteSetting } from '../home/route-setting.ts'
import { sameJson } from '../json.ts'
import { distinctRoutes, type Route, routeName, sameRoute } from '../log/replay/facts.ts'
import { stageText } from '../surgery/stage-stores.ts'
import { type WriteOptions, type WriteReport, write } from '../write/write.ts'
import { parseRoute } from './routes.ts'

export type SettingAction = 'enable' | 'disable' | 'allow' | 'remove'

export interface SettingOptions {
  /** The profile whose patch file holds the setting, where several do. */
  profile?: string | undefined
}

export interface SettingReport extends RouteSettingValue {
  schemaVersion: 1
  file: string
  /** Why the host would reject it. */
  invalid?: string
}

function read({ home, host }: Context, profile: string | undefined): Promise<RouteSetting> {
  if (home.dir === undefined) throw new SurgeonError('usage', 'A stray log has no settings. Name a home.')
  return readRouteSetting(home.dir, host, profile)
}

/** The host setting that new sessions take their list of routes from. */
export async function routeSettings(options: Options & SettingOptions = {}): Promise<SettingReport> {
  const { file, enabled, allowedModels, invalid } = await read(await openContext(options), options.profile)
  return { schemaVersion: 1, file: file.path, enabled, allowedModels, ...(invalid && { invalid }) }
}

function edited(
  { enabled, allowedModels }: RouteSettingValue,
  action: SettingAction,
  routes: readonly Route[],
): RouteSettingValue {
  if (action === 'disable' ? routes.length > 0 : action !== 'enable' && routes.length === 0) {
    throw new SurgeonError(
      'usage',
      action === 'disable'
        ? '`disable` takes no route: it keeps the list.'
        : `\`${action}\` needs at least one provider/model.`,
    )
  }
  const absent = routes.find((route) => action === 'remove' && !allowedModels.some((other) => sameRoute(route, other)))
  if (absent) throw new SurgeonError('not-found', `${routeName(absent)} is not in the setting.`)
  const value = {
    enabled: action === 'enable' || (action !== 'disable' && enabled),
    allowedModels:
      action === 'remove'
        ? allowedModels.filter((other) => !routes.some((route) => sameRoute(route, other)))
        : distinctRoutes([...allowedModels, ...routes]),
  }
  if (!value.enabled || value.allowedModels.length > 0) return value
  const cure = action === 'remove' ? 'Disable it first' : 'Give one: routes settings enable provider/model'
  throw new SurgeonError('not-allowed', `Model selection cannot be enabled with no route. ${cure}.`)
}

/** Edits that setting. Both fields are saved in one write, which fails if the file has changed since it was read. */
export async function editRouteSettings(
  action: SettingAction,
  texts: readonly string[],
  options: WriteOptions & SettingOptions = {},
): Promise<WriteReport & SettingReport> {
  return write({ command: 'routes settings', args: [action, ...texts] }, options, async ({ context }, vault) => {
    const setting = await read(context, options.profile)
    const { file, enabled, allowedModels, invalid } = setting
    if (invalid && !setting.rewritable)
      throw new SurgeonError(
        'damaged',
        `The setting in ${file.path} is invalid: ${invalid}. Correct it there first, so that nothing in it is lost.`,
      )
    const value = edited(
      setting,
      action,
      texts.map((text) => parseRoute(text, context.home.config.subagentProviders)),
    )
    const extra = { file: file.path, ...value }
    if (!invalid && sameJson(value, { enabled, allowedModels })) return { parts: [], extra }
    const staged = await stageText(vault, await withRouteSetting(setting, value))
    const notes = ['New sessions start from this. One that exists keeps its recorded list: see `routes set`.']
    return {
      parts: [{ changes: [{ path: file.path, expected: file.revision, staged }], storeEdits: [], notes }],
      extra,
    }
  })
}
