import { lacking, type Offer, offerOf } from '../../home/offer.ts'
import { brief } from '../../json.ts'
import { type Route, routeName, routeOf, sameRoute } from '../../log/replay/facts.ts'
import { problem } from '../problem.ts'
import { lastFailure, watchFailures } from '../support/failures.ts'
import { choices, THIS_SESSION, takesPrompts } from '../support/going-on.ts'

const NO_PROVIDER = /no adapter registered for provider|adapter does not own provider|\bNO_ADAPTER\b/
const NO_MODEL = /has no configured model|\bUNKNOWN_MODEL\b|\bmodel_not_found\b|\bModel Not Exist/i

function wordsFor(gone: 'provider' | 'model', route: Route, { providers }: Offer): [string, string, string] {
  const [provider, model] = [brief(route.provider), brief(route.model)]
  if (gone === 'provider') {
    return [
      `The provider "${provider}" is not in this home`,
      `Providers: ${choices(providers.keys())}`,
      `no adapter registered for provider "${provider}"`,
    ]
  }
  const models = providers.get(route.provider)
  return [
    `The provider "${provider}" has no model "${model}"`,
    models ? `Its models: ${choices(models)}` : `Providers: ${choices(providers.keys())}`,
    `pi-ai provider "${provider}" has no configured model "${model}"`,
  ]
}

export const missingProvider = problem({
  code: 'missing-provider',
  title: "The session's provider or model is gone",
  cause:
    'A session goes on with the route that it last chose or used. That provider or model has left the settings, or ' +
    'its plugin was removed.',
  cost: 'Every prompt in the web and desktop apps fails.',
  remedy:
    'Configure it again, or choose another with `set-model <session> <provider/model>`. ' +
    '`repair --model <provider/model>` does that for every session with this problem, and for no other.',
  hostErrors: [NO_PROVIDER, NO_MODEL],
  phase: 'tail',
  watch: watchFailures,
  async relate({ home, host, entry, replay, format, reroute }, report) {
    const { header, facts } = replay
    const forced = routeOf(home.stores.override(entry.id))
    // A child resumes from its descriptor alone.
    const route = header.isChild ? facts.declaredRoute : (facts.pendingRoute ?? facts.lastRoute)
    // An override that contradicts the log is a problem of its own, and takes the log's route out of use.
    if (!route || !takesPrompts(replay) || (forced && !sameRoute(forced, route))) return
    const offer = await offerOf(home, host)
    const last = lastFailure(replay)
    const failure = sameRoute(last?.route, route) ? last : undefined
    const failedWith = (pattern: RegExp): boolean => pattern.test(`${failure?.code} ${failure?.message}`)
    const lacks = lacking(offer, route)
    // Where no file lists a provider's models, only a failed turn can show that one is gone.
    const gone = lacks ?? (failedWith(NO_MODEL) && !offer.providers.get(route.provider) ? 'model' : undefined)
    if (!gone) return
    const proven = failedWith(gone === 'provider' ? NO_PROVIDER : NO_MODEL)
    const early = route.provider === offer.earlyProvider && format === 0 && gone === 'provider'
    const doubt = proven ? undefined : (offer.doubt ?? (early ? 'only the web and desktop apps need it' : undefined))
    const [fact, advice, hostError] = wordsFor(gone, route, offer)
    const rerouted = await reroute?.(replay, route)
    report({
      rule: gone,
      effect: doubt ? 'warning' : 'unusable',
      message: `${fact}${doubt ? `, though ${doubt}` : ''}. ${advice}`,
      hostError: lacks ? hostError : brief(failure?.message),
      place: header.isChild ? facts.descriptors[0]?.place : facts.routeAt,
      fix: ['set-model', THIS_SESSION, '<provider/model>'],
      ...(rerouted && {
        note: `The model goes from ${brief(routeName(route))} to ${routeName(rerouted.route)}.`,
        mend: () => rerouted.edits,
      }),
    })
  },
})
