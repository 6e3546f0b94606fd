// The user's choices for a repair: checked once, and then put to each session that needs them.

import type { Context } from '../context/context.ts'
import { SurgeonError } from '../errors.ts'
import { lacking, offerOf } from '../home/offer.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { brief } from '../json.ts'
import { type Route, routeName, sameRoute } from '../log/replay/facts.ts'
import type { Replay } from '../log/replay/index.ts'
import type { Choices } from '../rules/problem.ts'
import { choices } from '../rules/support/going-on.ts'
import { grantOf, judgeRoute, knowsRouteEvents } from './family.ts'
import { presetMeaning } from './presets.ts'
import { authorise, isPlaceholder, parseRoute, settingRoute } from './routes.ts'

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
      const known = choices(offer.presets)
      throw new SurgeonError('usage', `This home has no agent preset "${brief(agentPreset)}". Choose from: ${known}.`)
    }
  }
  const route = model === undefined ? undefined : parseRoute(model, home.config.subagentProviders)
  if (route && !offer.doubt && lacking(offer, route)) {
    const known = choices(offer.providers.get(route.provider) ?? offer.providers.keys())
    throw new SurgeonError(
      'usage',
      `This home has no ${lacking(offer, route)} for ${brief(routeName(route))}. It has: ${known}. \`set-model\` takes any route.`,
    )
  }
}

/** Why the parent does not let its child have this route, as `set-model` would say. */
async function parentsRefusal(
  context: Context,
  { header }: Replay,
  route: Route,
  repaired: readonly SessionEntry[],
): Promise<string | undefined> {
  const entry = header.isChild ? context.session(header.parentId ?? '') : undefined
  if (!entry) return undefined
  const { facts } = (await context.replay(entry)).replay
  const grant = await grantOf(context, entry, facts)
  // A parent that this repair moves to the route passes it on.
  const moves =
    repaired.includes(entry) && grant.route && lacking(await offerOf(context.home, context.host), grant.route)
  if (moves && authorise({ ...grant, route }, route).allowed) return undefined
  return (await judgeRoute(context, { entry, facts }, route)).message
}

/** `declined` gets the reason why a session that needs the chosen route cannot have it. */
export function choicesFor(
  context: Context,
  { preset, agentPreset, model }: ChoiceOptions,
  repaired: readonly SessionEntry[],
  declined: Set<string>,
): Choices {
  if (model === undefined) return { preset, agentPreset }
  const route = parseRoute(model, context.home.config.subagentProviders)
  const obstacle = async (replay: Replay): Promise<string | undefined> => {
    if (!knowsRouteEvents(context, replay))
      return 'This host may not know the event model/selection, so the model stays. If yours is newer, name it with --host.'
    if (context.home.stores.override(replay.header.id ?? ''))
      return 'The conductor plugin forces the model. `set-model` changes its override too.'
    return parentsRefusal(context, replay, route, repaired)
  }
  return {
    preset,
    agentPreset,
    async reroute(replay, current) {
      if (sameRoute(current, route)) return undefined
      const reason = await obstacle(replay)
      if (reason) declined.add(reason)
      return reason ? undefined : { route, edits: settingRoute(replay.facts, route) }
    },
  }
}
