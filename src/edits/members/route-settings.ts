import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import { hostHas } from '../../home/host.ts'
import {
  type RouteSetting,
  type RouteSettingValue,
  readRouteSetting,
  withRouteSetting,
} from '../../home/route-setting.ts'
import { sameJson } from '../../json.ts'
import { distinctRoutes, type Route, routeName, sameRoute } from '../../log/replay/facts.ts'
import { phrase } from '../../text/phrase.ts'
import { stageText } from '../../write/stage.ts'
import type { Vault } from '../../write/vault.ts'
import type { Proposal } from '../../write/write.ts'
import { parseRoute } from './routes.ts'

export type SettingAction = 'enable' | 'disable' | 'allow' | 'remove'

const forNewSessions = phrase('routes/for-new-sessions', () => ({
  en: 'New sessions start from this. One that exists keeps its recorded list: see `routes set`.',
  zh: '新会话将采用此设置。已有会话仍沿用自己记录的列表，参见 `routes set`。',
}))

const forAllSessions = phrase('routes/for-all-sessions', () => ({
  en: 'This holds for every child that any session starts from here on. A child that exists keeps its route: see `set-model`.',
  zh: '此后任何会话启动的子智能体都以此为准。已有的子智能体仍沿用自己的模型路由，参见 `set-model`。',
}))

const shadowsPage = phrase<{ file: string }>('routes/shadows-page', ({ file }) => ({
  en: `The setting is in ${file}, which overrides every profile, so the host's settings page cannot save it. To use that page, move the row to the profile's own patch file.`,
  zh: `该设置位于 ${file}，它会覆盖所有 profile，因此宿主的设置页面无法保存这项设置。如需使用设置页面，请把这一项移到 profile 自己的补丁文件中。`,
}))

const sectionDiscarded = phrase<{ file: string }>('routes/section-discarded', ({ file }) => ({
  en: `${file} has an older form of this setting, which this host discards. Its routes are not carried over.`,
  zh: `${file} 中有这项设置的旧写法，此宿主会丢弃它。其中的模型路由不会沿用。`,
}))

export function readSetting({ home, host }: Context, profile: string | undefined): Promise<RouteSetting> {
  if (home.dir === undefined)
    throw failure('usage', {
      en: 'A log outside a home has no settings. Name a home with --home.',
      zh: '不在主目录中的日志没有设置。请用 --home 指定一个主目录。',
    })
  return readRouteSetting(home.dir, host, profile)
}

function applyAction(
  { enabled, allowedModels }: RouteSettingValue,
  action: SettingAction,
  routes: readonly Route[],
): RouteSettingValue {
  if (action === 'disable' && routes.length > 0)
    throw failure('usage', {
      en: '`disable` takes no route: it keeps the list.',
      zh: '`disable` 不接受模型路由：它会保留现有列表。',
    })
  if (action !== 'disable' && action !== 'enable' && routes.length === 0)
    throw failure('usage', {
      en: `\`${action}\` needs at least one provider/model.`,
      zh: `\`${action}\` 至少需要一个 provider/model。`,
    })
  const absent = routes.find((route) => action === 'remove' && !allowedModels.some((other) => sameRoute(route, other)))
  if (absent)
    throw failure('not-found', {
      en: `${routeName(absent)} is not in the setting.`,
      zh: `设置中没有 ${routeName(absent)}。`,
    })
  const value = {
    enabled: action === 'enable' || (action !== 'disable' && enabled),
    allowedModels:
      action === 'remove'
        ? allowedModels.filter((other) => !routes.some((route) => sameRoute(route, other)))
        : distinctRoutes([...allowedModels, ...routes]),
  }
  if (!value.enabled || value.allowedModels.length > 0) return value
  const cure =
    action === 'remove'
      ? { en: 'Disable it first', zh: '请先停用它' }
      : {
          en: 'Give one: routes settings enable provider/model',
          zh: '请指定一个：routes settings enable provider/model',
        }
  throw failure('not-allowed', {
    en: `Model selection cannot be enabled with no route. ${cure.en}.`,
    zh: `启用模型选择时至少要有一条模型路由。${cure.zh}。`,
  })
}

/** Both fields are saved in one write, which fails if the file has changed since it was read. */
export async function planSetting(
  context: Context,
  vault: Vault,
  setting: RouteSetting,
  action: SettingAction,
  texts: readonly string[],
): Promise<Proposal<RouteSettingValue & { file: string }>> {
  const { file, enabled, allowedModels, invalid } = setting
  if (invalid && !setting.rewritable)
    throw failure('damaged', {
      en: `The setting in ${file.path} is invalid: ${invalid.en}. Correct it there first, so that nothing in it is lost.`,
      zh: `${file.path} 中的设置无效：${invalid.zh}。请先在该文件中改正，以免丢失其中的内容。`,
    })
  const routes = texts.map((text) => parseRoute(text, context.home.config.subagentProviders))
  const value = applyAction(setting, action, routes)
  const extra = { file: file.path, ...value }
  if (!invalid && sameJson(value, { enabled, allowedModels })) return { parts: [], extra }
  if (setting.candidates)
    throw failure('ambiguous', {
      en: `Each profile keeps this setting for itself. Choose with --profile: ${setting.candidates.join(', ')}.`,
      zh: `每个 profile 各自保存这项设置。请用 --profile 选择：${setting.candidates.join('、')}。`,
    })
  const notes = [
    hostHas(context.host, 'routes-from-settings') ? forAllSessions() : forNewSessions(),
    ...(setting.shadowsPage ? [shadowsPage({ file: file.path })] : []),
    ...(setting.discarded ? [sectionDiscarded({ file: setting.discarded })] : []),
  ]
  const staged = await stageText(vault, await withRouteSetting(setting, value))
  const changes = [{ path: file.path, expected: file.revision, staged }]
  return { parts: [{ changes, storeEdits: [], notes }], extra }
}
