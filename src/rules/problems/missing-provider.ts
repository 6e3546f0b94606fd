import { lacking, offerOf } from '../../home/offer.ts'
import { brief } from '../../json.ts'
import { routeName, routeOf, sameRoute } from '../../log/replay/facts.ts'
import { phrase } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'
import { problem } from '../problem.ts'
import { type Effect, rule, UNUSABLE, WARNING } from '../rule.ts'
import { lastFailure, watchFailures } from '../support/failures.ts'
import {
  choicesText,
  lackWording,
  type Reservation,
  shortlist,
  THIS_SESSION,
  takesPrompts,
} from '../support/going-on.ts'

const NO_PROVIDER = /no adapter registered for provider|adapter does not own provider|\bNO_ADAPTER\b/
const NO_MODEL = /has no configured model|\bUNKNOWN_MODEL\b|\bmodel_not_found\b|\bModel Not Exist/i

interface GoneRoute {
  provider: string
  model: string
  doubt: Reservation | undefined
  /** What the home has instead. */
  others: { are: 'providers' | 'models'; names: string[] }
  /** The error of the failed turn, where only that shows it. */
  recordedError: string | undefined
}

function effect({ doubt }: GoneRoute): Effect {
  return doubt ? WARNING : UNUSABLE
}

function othersText({ are, names }: GoneRoute['others']): Text {
  const { en, zh } = choicesText(names)
  return are === 'models'
    ? { en: `Its models: ${en}`, zh: `它的模型有：${zh}` }
    : { en: `Providers: ${en}`, zh: `现有的模型提供方：${zh}` }
}

const noProvider = rule<GoneRoute>({
  id: 'missing-provider/provider',
  effect,
  hostError: ({ provider }) => `no adapter registered for provider "${provider}"`,
  message: ({ provider, doubt, others }) =>
    lackWording(
      { en: `The provider "${provider}" is not in this home`, zh: `这个主目录中没有模型提供方“${provider}”` },
      doubt,
      othersText(others),
    ),
})

const noModel = rule<GoneRoute>({
  id: 'missing-provider/model',
  effect,
  hostError: ({ provider, model, recordedError }) =>
    recordedError ?? `pi-ai provider "${provider}" has no configured model "${model}"`,
  message: ({ provider, model, doubt, others }) =>
    lackWording(
      { en: `The provider "${provider}" has no model "${model}"`, zh: `模型提供方“${provider}”没有模型“${model}”` },
      doubt,
      othersText(others),
    ),
})

const modelChanges = phrase<{ from: string; to: string }>('missing-provider/changed', ({ from, to }) => ({
  en: `The model goes from ${from} to ${to}.`,
  zh: `模型由 ${from} 改为 ${to}。`,
}))

export const missingProvider = problem({
  code: 'missing-provider',
  title: { en: "The session's provider or model is gone", zh: '会话使用的模型提供方或模型已不存在' },
  cause: {
    en:
      'A session goes on with the route that it last chose or used. That provider or model has left the settings, or ' +
      'its plugin was removed.',
    zh: '会话会沿用它最后选择或使用的模型路由。该模型提供方或模型已从设置中删除，或者对应的插件已被移除。',
  },
  cost: { en: 'Every prompt in the web and desktop apps fails.', zh: '在 Web 端和桌面端，每次提问都会失败。' },
  remedy: {
    en:
      'Configure it again, or choose another with `set-model <session> <provider/model>`. ' +
      '`repair --model <provider/model>` does that for every session with this problem, and for no other.',
    zh: '重新配置它，或用 `set-model <session> <provider/model>` 另选一个。`repair --model <provider/model>` 会为所有存在此问题的会话更换模型，不影响其他会话。',
  },
  needsDiagnosis: true,
  isAboutSettings: true,
  hostErrors: [NO_PROVIDER, NO_MODEL],
  stage: 'tail',
  needsChoice: true,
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
    const doubt = proven ? undefined : (offer.doubt ?? (early ? 'apps-only' : undefined))
    const models = offer.providers.get(route.provider)
    const args: GoneRoute = {
      provider: brief(route.provider),
      model: brief(route.model),
      doubt,
      others: { are: models ? 'models' : 'providers', names: shortlist(models ?? offer.providers.keys()) },
      recordedError: lacks ? undefined : brief(failure?.message),
    }
    const rerouted = await reroute?.(replay, route)
    report(gone === 'provider' ? noProvider : noModel, args, {
      place: header.isChild ? facts.descriptors[0]?.place : facts.routeAt,
      fix: ['set-model', THIS_SESSION, '<provider/model>'],
      ...(rerouted && {
        note: modelChanges({ from: brief(routeName(route)), to: routeName(rerouted.route) }),
        mend: () => rerouted.edits,
      }),
    })
  },
})
