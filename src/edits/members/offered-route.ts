// A log takes any route, and the host finds out only at the next prompt that it cannot serve it.

import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import { lacking, type Offer, offerOf } from '../../home/offer.ts'
import { brief } from '../../json.ts'
import { type Route, routeName } from '../../log/replay/facts.ts'
import { choicesText } from '../../rules/support/going-on.ts'
import { type Phrase, phrase } from '../../text/phrase.ts'
import { ROUTE_PARTS } from './route-words.ts'

export interface ForceChoice {
  /** Take a provider, model or effort that the home does not show. The host may have it from a `--patch` file. */
  force?: boolean | undefined
}

type RoutePart = keyof typeof ROUTE_PARTS

const notOffered = phrase<{ gone: RoutePart }>('model/not-offered', ({ gone }) => ({
  en: `This home shows no such ${gone}. Unless the host has it from elsewhere, every prompt will fail.`,
  zh: `此主目录中找不到该${ROUTE_PARTS[gone]}。除非宿主能从别处获得它，否则每次提问都会失败。`,
}))

function missingPart(offer: Offer, route: Route): { gone: RoutePart; value: string; known: string[] } | undefined {
  const { provider, reasoningEffort } = route
  const gone = lacking(offer, route)
  if (gone) return { gone, value: route[gone], known: [...(offer.providers.get(provider) ?? offer.providers.keys())] }
  const efforts = offer.efforts.get(routeName(route)) ?? offer.efforts.get(provider)
  if (reasoningEffort === undefined || !efforts || efforts.has(reasoningEffort)) return undefined
  return { gone: 'effort', value: reasoningEffort, known: [...efforts] }
}

/**
 * Refuses a route that the home is known to lack, and warns of one that it may lack. `typed` says which parts the user
 * has just chosen: what a session has already, or inherits, is never refused.
 */
export async function checkOffered(
  { home, host, options }: Context,
  route: Route,
  typed: { route: boolean; effort: boolean },
  { force }: ForceChoice,
): Promise<Phrase[]> {
  const offer = await offerOf(home, host)
  const missing = missingPart(offer, route)
  if (!missing) return []
  const { gone, value } = missing
  // A running host knows better than its files.
  if (force || offer.doubt || options.live || !typed[gone === 'effort' ? 'effort' : 'route'])
    return [notOffered({ gone })]
  const known = missing.known.length > 0 ? choicesText(missing.known) : { en: 'none', zh: '无' }
  throw failure('usage', {
    en: `This home has no ${gone} "${brief(value)}" for ${brief(routeName(route))}, so every prompt would fail. It has: ${known.en}. If the host gets it from a --patch file, add --force.`,
    zh: `此主目录没有 ${brief(routeName(route))} 所需的${ROUTE_PARTS[gone]}“${brief(value)}”，每次提问都会失败。现有：${known.zh}。如果宿主通过 --patch 文件获得它，请加上 --force。`,
  })
}
