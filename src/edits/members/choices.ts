// The user's choices for a repair: checked once, and then put to each session that needs them.

import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import { lacking, offerOf } from '../../home/offer.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { brief, sameJson } from '../../json.ts'
import { type Route, routeName, sameRoute } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Choices } from '../../rules/problem.ts'
import { choicesText } from '../../rules/support/going-on.ts'
import { type Phrase, phrase } from '../../text/phrase.ts'
import { grantOf, judgeRoute, knowsRouteEvents } from './family.ts'
import { presetMeaning } from './presets.ts'
import { ROUTE_PARTS } from './route-words.ts'
import { authorise, isPlaceholder, parseRoute, routeEdits } from './routes.ts'

const selectionUnknown = phrase('choices/selection-unknown', () => ({
  en: 'This host may not know the event model/selection, so the model stays. If yours is newer, name it with --host.',
  zh: '此宿主可能不认识事件 model/selection，因此模型保持不变。如果你的宿主更新，请用 --host 指定。',
  plain: {
    en: 'This host may be too old for a change of model, so the model stays. If yours is newer, name it with --host.',
    zh: '此宿主可能太旧，不支持切换模型，因此模型保持不变。如果你的宿主更新，请用 --host 指定。',
  },
}))

const modelForced = phrase('choices/model-forced', () => ({
  en: 'The conductor plugin forces the model. `set-model` changes its override too.',
  zh: 'conductor 插件强制指定了模型。`set-model` 会一并更改它的覆盖设置。',
}))

export interface ChoiceOptions {
  /** The preset for a session whose own is gone. */
  preset?: string | undefined
  /** The agent preset for a session whose own is gone. */
  agentPreset?: string | undefined
  /** `provider/model`, for a session whose own is gone. */
  model?: string | undefined
}

/** Refuses a choice that would leave the session as stuck as it is. */
export async function checkChoices(
  { home, host }: Context,
  { preset, agentPreset, model }: ChoiceOptions,
): Promise<void> {
  if (preset !== undefined) presetMeaning(home.config.catalog, preset)
  if (agentPreset === undefined && model === undefined) return
  const offer = await offerOf(home, host)
  if (agentPreset !== undefined && !offer.presets.has(agentPreset)) {
    if (!offer.doubt || agentPreset.trim() === '' || isPlaceholder(agentPreset)) {
      const known = choicesText(offer.presets)
      throw failure('usage', {
        en: `This home has no agent preset "${brief(agentPreset)}". Choose from: ${known.en}.`,
        zh: `此主目录没有 Agent 预设“${brief(agentPreset)}”。可选：${known.zh}。`,
      })
    }
  }
  const route = model === undefined ? undefined : parseRoute(model, home.config.subagentProviders)
  const gone = route && !offer.doubt && lacking(offer, route)
  if (route && gone) {
    const known = choicesText(offer.providers.get(route.provider) ?? offer.providers.keys())
    throw failure('usage', {
      en: `This home has no ${gone} for ${brief(routeName(route))}. It has: ${known.en}. \`set-model --force\` takes any route.`,
      zh: `此主目录没有 ${brief(routeName(route))} 所需的${ROUTE_PARTS[gone]}。现有：${known.zh}。\`set-model --force\` 可以使用任意模型路由。`,
    })
  }
}

/** Why the parent does not let its child have this route, as `set-model` would say. */
async function parentsRefusal(
  context: Context,
  { header }: Replay,
  route: Route,
  repaired: readonly SessionEntry[],
): Promise<Phrase | undefined> {
  const entry = header.isChild ? context.session(header.parentId ?? '') : undefined
  if (!entry) return undefined
  const { facts } = (await context.replay(entry)).replay
  const grant = await grantOf(context, entry, facts)
  // A parent that this repair moves to the route passes it on.
  const moves =
    repaired.includes(entry) && grant.route && lacking(await offerOf(context.home, context.host), grant.route)
  if (moves && authorise({ ...grant, route }, route).allowed) return undefined
  return (await judgeRoute(context, { entry, facts }, route)).refusal
}

/** `declined` gets the reason why a session that needs the chosen route cannot have it, each reason once. */
export function choicesFor(
  context: Context,
  { preset, agentPreset, model }: ChoiceOptions,
  repaired: readonly SessionEntry[],
  declined: Phrase[],
): Choices {
  if (model === undefined) return { preset, agentPreset }
  const route = parseRoute(model, context.home.config.subagentProviders)
  const obstacle = async (replay: Replay): Promise<Phrase | undefined> => {
    if (!knowsRouteEvents(context, replay)) return selectionUnknown()
    if (context.home.stores.override(replay.header.id ?? '')) return modelForced()
    return parentsRefusal(context, replay, route, repaired)
  }
  return {
    preset,
    agentPreset,
    async reroute(replay, current) {
      if (sameRoute(current, route)) return undefined
      const reason = await obstacle(replay)
      if (reason && !declined.some((other) => sameJson(other, reason))) declined.push(reason)
      return reason ? undefined : { route, edits: routeEdits(replay.facts, route) }
    },
  }
}
