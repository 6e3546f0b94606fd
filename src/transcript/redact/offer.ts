import type { Offer, StoredOffer } from '../../home/offer.ts'
import type { Redactor } from './values.ts'

/** What the home offers, in the copy's names. Without it every provider and preset of the copy would be missing. */
export function redactedOffer(offer: Offer, hasOldLogs: boolean, redactor: Redactor): StoredOffer {
  const tokens = (names: Iterable<string>): string[] => Array.from(names, (text) => redactor.token(text))
  // Migration turns `code` into `ptc`, but knows nothing of its token.
  const renamed = hasOldLogs && offer.presets.has('ptc') ? ['code'] : []
  return {
    presets: tokens([...offer.presets, ...renamed]),
    providers: Object.fromEntries(
      Array.from(offer.providers, ([provider, models]) => [redactor.token(provider), models ? tokens(models) : null]),
    ),
    presetFolders: tokens(offer.presetFolders),
    earlyProvider: redactor.token(offer.earlyProvider),
    inDoubt: offer.doubt !== undefined,
  }
}
