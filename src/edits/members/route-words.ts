import { brief } from '../../json.ts'
import { type Route, routeName } from '../../log/replay/facts.ts'
import { phrase } from '../../text/phrase.ts'
import { type Text, verbatim } from '../../text/text.ts'

/** A route as the argument of a phrase. `null` leaves it to the host. */
export function briefRoute(route: Route | undefined): Route | null {
  if (!route) return null
  const { provider, model, reasoningEffort } = route
  return {
    provider: brief(provider),
    model: brief(model),
    ...(reasoningEffort && { reasoningEffort: brief(reasoningEffort) }),
  }
}

export function describeRoute(route: Route | null): Text {
  if (!route) return { en: "the host's default", zh: '宿主的默认模型' }
  const { reasoningEffort: effort } = route
  const named = routeName(route)
  return effort ? { en: `${named} (effort ${effort})`, zh: `${named}（推理等级 ${effort}）` } : verbatim(named)
}

export const ROUTE_PARTS = { provider: '模型提供方', model: '模型', effort: '推理等级' } as const

export const notAuthorised = phrase<{ route: string; allowed: string[]; hasList: boolean; command: string }>(
  'routes/not-authorised',
  ({ route, allowed, hasList, command }) => ({
    en: `The parent session has not authorised ${route} for its children. ${hasList ? 'Allowed' : 'It has no list, so only its own route is allowed'}: ${allowed.join(', ') || 'none'}. To authorise it: ${command}`,
    zh: `父会话未授权其子智能体使用 ${route}。${hasList ? '已授权' : '它没有列表，因此只允许它自己的模型路由'}：${allowed.join('、') || '无'}。如需授权：${command}`,
  }),
)

export const notInSettings = phrase<{ route: string; allowed: string[]; hasList: boolean; command: string }>(
  'routes/not-in-settings',
  ({ route, allowed, hasList, command }) => ({
    en: `The host's settings do not allow ${route} for children. ${hasList ? 'Allowed' : "Model selection is off, so only the parent's own route is allowed"}: ${allowed.join(', ') || 'none'}. To allow it in every session: ${command}`,
    zh: `宿主的设置不允许子智能体使用 ${route}。${hasList ? '已允许' : '模型选择未启用，因此只允许父会话自己的模型路由'}：${allowed.join('、') || '无'}。如需在所有会话中允许：${command}`,
  }),
)

export const settingUnreadable = phrase<{ route: string; cause: Text }>(
  'routes/setting-unreadable',
  ({ route, cause }) => ({
    en: `This host takes the routes of children from its settings, and what could be read of them does not allow ${route}. See \`routes settings\`. ${cause.en}`,
    zh: `此宿主从设置中读取子智能体的模型路由，而能读到的设置不允许 ${route}。参见 \`routes settings\`。${cause.zh}`,
  }),
)

export const forkCostsMore = phrase('routes/fork-costs-more', () => ({
  en: 'This session is a fork. On another route the provider cannot reuse its inherited prefix, so its next request costs more.',
  zh: '该会话是分叉而来的。换用其他模型路由后，模型提供方无法复用它继承的前缀，因此下一次请求的费用会更高。',
}))
