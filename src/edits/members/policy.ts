import type { Context } from '../../context/context.ts'
import { failure, SurgeonError } from '../../errors.ts'
import { hostHas } from '../../home/host.ts'
import { invalidSettingText, readRouteSetting } from '../../home/route-setting.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { brief } from '../../json.ts'
import { distinctRoutes, type Route, routeName, sameRoute } from '../../log/replay/facts.ts'
import { phrase } from '../../text/phrase.ts'
import type { Vault } from '../../write/vault.ts'
import { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { diagnoseSound, editLog } from '../edit-log.ts'
import { requireRouteEvents } from './family.ts'
import { POLICY, parseRoute, policyEdits } from './routes.ts'

/** How a session's list differs from today's setting, or why that cannot be said. */
export type SettingComparison =
  { file: string; enabled: boolean; onlyInSetting: Route[]; onlyInSession: Route[] } | { error: string }

const listSet = phrase<{ routes: string[]; was: string[] | null }>('routes/list-set', ({ routes, was }) => ({
  en: `Its children may now use ${routes.join(', ')} (before: ${was?.join(', ') ?? 'no list'}).`,
  zh: `它的子智能体现在可以使用 ${routes.join('、')}（之前：${was?.join('、') ?? '没有列表'}）。`,
}))

const listKept = phrase('routes/list-kept', () => ({
  en: 'It has this list already.',
  zh: '它的列表已经是这样了。',
}))

const keepsRunning = phrase<{ route: string }>('routes/keeps-running', ({ route }) => ({
  en: `It keeps running on ${route}.`,
  zh: `它仍继续使用 ${route}。`,
}))

export async function compareWithSetting(
  context: Context,
  routes: readonly Route[],
): Promise<SettingComparison | null> {
  const { home, host } = context
  const without = (all: readonly Route[], others: readonly Route[]): Route[] =>
    all.filter((route) => !others.some((other) => sameRoute(route, other)))
  if (home.dir === undefined) return null
  try {
    const setting = await readRouteSetting(home.dir, host)
    const { file, enabled, allowedModels, invalid } = setting
    if (invalid) return { error: context.say(invalidSettingText(setting, invalid)) }
    return {
      file: file.path,
      enabled,
      onlyInSetting: without(allowedModels, routes),
      onlyInSession: without(routes, allowedModels),
    }
  } catch (error) {
    if (error instanceof SurgeonError) return { error: context.say(error.text) }
    throw error
  }
}

export function parseRoutes({ home }: Context, texts: readonly string[]): Route[] {
  if (texts.length === 0)
    throw failure('usage', {
      en: 'Give at least one route, as provider/model.',
      zh: '请至少指定一条模型路由，格式为 provider/model。',
    })
  return distinctRoutes(texts.map((text) => parseRoute(text, home.config.subagentProviders)))
}

async function planPolicy(bench: Workbench, routes: readonly Route[], isRoot: boolean): Promise<Part | undefined> {
  const before = await diagnoseSound(bench)
  const { facts } = before.replay
  // A one-shot child never delegates again.
  if (!isRoot && !facts.policy && facts.descriptors[0]?.data.mode !== 'continuable') return undefined
  if (isRoot) requireRouteEvents(bench.context, before.replay, POLICY)
  const edits = policyEdits(facts, routes)
  const was = facts.allowedRoutes?.map((route) => brief(routeName(route))) ?? null
  const notes = [edits.length > 0 ? listSet({ routes: routes.map(routeName), was }) : listKept()]
  const { declaredRoute } = facts
  if (!isRoot && declaredRoute && !routes.some((route) => sameRoute(route, declaredRoute)))
    notes.push(keepsRunning({ route: brief(routeName(declaredRoute)) }))
  return editLog(bench, before, 'routes set', edits, notes)
}

/** Gives the list to a session and to all its descendants. */
export async function planPolicies(
  context: Context,
  vault: Vault,
  entry: SessionEntry,
  routes: readonly Route[],
): Promise<Part[]> {
  if (hostHas(context.host, 'routes-from-settings'))
    throw failure('unsupported', {
      en: `Release ${context.host.release} reads the routes of children from its settings at each call, so a list in the log would have no effect. \`routes settings\` changes those.`,
      zh: `${context.host.release} 版每次调用时都从设置中读取子智能体的模型路由，因此写入日志的列表不会生效。可用 \`routes settings\` 更改设置。`,
    })
  const family = new Set<SessionEntry>([entry])
  const parts: Part[] = []
  for (const member of family) {
    for (const child of context.childrenOf(member.id)) family.add(child)
    const part = await Workbench.use({ context, vault, entry: member }, (bench) =>
      planPolicy(bench, routes, member === entry),
    )
    if (part) parts.push(part)
  }
  return parts
}
