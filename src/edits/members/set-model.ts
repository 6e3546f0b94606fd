import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { type Route, sameRoute } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import { phrase } from '../../text/phrase.ts'
import type { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { diagnoseSound, editLog } from '../edit-log.ts'
import { requireResumable } from './children.ts'
import { effectiveRoute, logOf, overrideEdits, type Parent, requireAuthorised, requireRouteEvents } from './family.ts'
import { checkOffered, type ForceChoice } from './offered-route.ts'
import { briefRoute, describeRoute, forkCostsMore } from './route-words.ts'
import { parseRoute, routeEdits, withEffort } from './routes.ts'

export interface ModelChoice extends ForceChoice {
  effort?: string | undefined
  /** Copy the lead's route as it is now. */
  followLead?: boolean | undefined
}

const modelChanged = phrase<{ from: Route | null; to: Route | null }>('model/changed', ({ from, to }) => ({
  en: `The model goes from ${describeRoute(from).en} to ${describeRoute(to).en}.`,
  zh: `模型改为 ${describeRoute(to).zh}，原为：${describeRoute(from).zh}。`,
}))

const modelKept = phrase<{ route: Route | null }>('model/kept', ({ route }) => ({
  en: `The log says ${describeRoute(route).en} already.`,
  zh: `日志中已经是 ${describeRoute(route).zh}。`,
}))

const overrideChanged = phrase<{ forced: Route | null }>('model/override-changed', ({ forced }) => ({
  en: `The conductor plugin has been forcing ${describeRoute(forced).en}. Its override changes too.`,
  zh: `conductor 插件原先强制使用：${describeRoute(forced).zh}。它的覆盖设置会一并更改。`,
}))

const ownOverrideChanged = phrase<{ forced: Route | null }>('model/own-override-changed', ({ forced }) => ({
  en: `The dsh-surgeon plugin has been forcing ${describeRoute(forced).en}. Its override changes too.`,
  zh: `dsh-surgeon 插件原先强制使用：${describeRoute(forced).zh}。它的覆盖设置会一并更改。`,
}))

const appsOnly = phrase('model/apps-only', () => ({
  en: 'This holds in the web and desktop apps. An SDK client names its own model, `dsh headless` takes the default one, and an ACP client that of the last request.',
  zh: '此更改在 Web 端和桌面端生效。SDK 客户端会自行指定模型，`dsh headless` 使用默认模型，ACP 客户端则沿用上一次请求的模型。',
}))

async function parentOf(context: Context, { header }: Replay): Promise<Parent> {
  const entry = logOf(context, header.parentId ?? '', {
    en: 'the parent, which decides what routes a child may have',
    zh: '父会话，子智能体可用的模型路由由它决定',
  })
  return { entry, facts: (await context.replay(entry)).replay.facts }
}

async function routeFor(
  context: Context,
  replay: Replay,
  text: string | undefined,
  { effort, followLead }: ModelChoice,
  namedLead: SessionEntry | undefined,
): Promise<Route> {
  const { header, facts } = replay
  const current = effectiveRoute(context, header.id ?? '', facts)
  if (followLead) {
    if (!header.isChild)
      throw failure('usage', {
        en: `${header.id} has no lead. For its members, add --member <name> or --members.`,
        zh: `${header.id} 没有负责人。若要更改它的成员，请加上 --member <name> 或 --members。`,
      })
    const lead = namedLead
      ? { entry: namedLead, facts: (await context.replay(namedLead)).replay.facts }
      : await parentOf(context, replay)
    const route = effectiveRoute(context, lead.entry.id, lead.facts)
    if (!route)
      throw failure('not-found', {
        en: 'The lead has made no request and chosen no model, so it has no route to follow.',
        zh: '负责人既未发出过请求，也未选择过模型，因此没有可跟随的模型路由。',
      })
    return withEffort(route, effort)
  }
  const named = text === undefined ? current : parseRoute(text, context.home.config.subagentProviders)
  if (!named)
    throw failure('usage', {
      en: `${header.id} has no route yet. Give provider/model.`,
      zh: `${header.id} 还没有模型路由。请指定 provider/model。`,
    })
  // Efforts belong to a model, so one is kept only while the model is.
  const route = withEffort(named, effort ?? (sameRoute(named, facts.route) ? facts.route?.reasoningEffort : undefined))
  if (header.isChild && !sameRoute(route, current))
    await requireAuthorised(context, await parentOf(context, replay), route, facts.route)
  return route
}

/** `named` is the session that the user named. With `--member` it is the lead to follow, however deep the member is. */
export async function planModel(
  bench: Workbench,
  text: string | undefined,
  options: ModelChoice,
  named: SessionEntry,
): Promise<Part> {
  const { context, entry } = bench
  const before = await diagnoseSound(bench)
  const { replay } = before
  const { header, facts } = replay
  requireRouteEvents(context, replay, 'model/selection')
  const descriptor = facts.descriptors[0]?.data
  if (header.isChild && descriptor?.mode !== 'continuable') {
    throw failure('not-allowed', {
      en: `${entry.id} ${descriptor ? 'is a one-shot child' : 'lacks the record that the host needs to resume a child (its descriptor)'}, so it never makes another request.`,
      zh: `${entry.id} ${descriptor ? '是一次性子智能体' : '缺少宿主恢复子智能体所需的记录（描述符）'}，不会再发出请求。`,
    })
  }
  await requireResumable(context, replay)
  const route = await routeFor(context, replay, text, options, named.id === entry.id ? undefined : named)
  if (descriptor?.version === 2 && route.reasoningEffort) {
    throw failure('unsupported', {
      en: 'This child was recorded by an older host, in a form that cannot hold an effort. Run `repair --host v4` on the child when you upgrade.',
      zh: '该子智能体由较旧的宿主记录，这种记录无法保存推理等级。升级时请对该子智能体运行 `repair --host v4`。',
    })
  }
  const edits = routeEdits(facts, route)
  const conducted = overrideEdits(context, entry.id, entry.id, route)
  const overriding = [...conducted, ...context.home.stores.settingOwnOverride(entry.id, { ...route })]
  const to = briefRoute(route)
  const notes = [edits.length > 0 ? modelChanged({ from: briefRoute(facts.route), to }) : modelKept({ route: to })]
  const forced = briefRoute(effectiveRoute(context, entry.id, facts))
  if (overriding.length > 0) notes.push((conducted.length > 0 ? overrideChanged : ownOverrideChanged)({ forced }))
  const typed = { route: text !== undefined && !sameRoute(route, facts.route), effort: options.effort !== undefined }
  notes.push(...(await checkOffered(context, route, typed, options)))
  if (!header.isChild && !context.home.stores.override(entry.id)) notes.push(appsOnly())
  if (header.isSeeded && edits.length > 0 && !sameRoute(route, facts.route)) notes.push(forkCostsMore())
  const part = await editLog(bench, before, 'set-model', edits, notes)
  if (overriding.length > 0 && part.outcome) Object.assign(part.outcome, { status: 'changed', applied: ['set-model'] })
  return { ...part, storeEdits: [...part.storeEdits, ...overriding] }
}
