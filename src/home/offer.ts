import { SurgeonError } from '../errors.ts'
import { type Dict, dict, isDict, list, name, names } from '../json.ts'
import type { Home } from './home.ts'
import type { Host } from './host.ts'
import { patchRows } from './layers.ts'
import { type OfferFiles, readOfferFiles } from './offer-files.ts'
import { Expression, parseYaml, type TextFile } from './yaml-file.ts'

const PRESET = '@deepseek-ai/dsh-agent-preset'
const PI_AI = '@deepseek-ai/dsh-llm-pi-ai'
/** Each of these serves one provider, and passes any model name on. */
const ADAPTERS: ReadonlyMap<unknown, string> = new Map([
  ['@deepseek-ai/dsh-llm-deepseek', 'deepseek-official'],
  ['@deepseek-ai/dsh-llm-deepseek-api-key', 'deepseek-official'],
  ['@deepseek-ai/dsh-llm-deepseek-account', 'deepseek-account'],
])
const ADAPTER_EFFORTS = ['off', 'low', 'high', 'max']
/** A model of pi-ai's has some of these. Which ones, only its settings or pi-ai's own catalogue say. */
const PI_AI_EFFORTS = ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']
const SHIPPED_ROWS: readonly Readonly<Dict>[] = [
  { id: 'llm-deepseek', name: '@deepseek-ai/dsh-llm-deepseek-api-key' },
  { id: 'llm-deepseek-account', name: '@deepseek-ai/dsh-llm-deepseek-account' },
  { id: 'llm-pi-ai', name: PI_AI },
  ...['standard', 'minimal', 'ptc', 'cordis'].map((id) => ({ id: `preset-${id}`, name: PRESET, config: { id } })),
]
/** Loading the YAML parser takes longer than a small diagnosis, and most homes do not need it. */
const RELEVANT = /preset-|llm-|insert/
const HOST_PACKAGE = /^(@deepseek-ai\/|cordis:)/

/** Why the host may have more than a home shows. */
export type Doubt = 'unreadable' | 'plugin' | 'copy' | 'no-web-app' | 'no-home' | 'old-host'

/**
 * The providers and agent presets that a home's files show. A log does not name its profile, so those of every profile
 * count.
 */
export interface Offer {
  presets: Set<string>
  /** Each with its models, or `undefined` if the files do not limit them. */
  providers: Map<string, Set<string> | undefined>
  /** The efforts that may work, by `provider/model` where the files list the model, and else by provider. */
  efforts: Map<string, Set<string>>
  presetFolders: string[]
  /** Logs from the first builds name this provider. Clients that bring a route go on with them, and only the apps fail. */
  earlyProvider: string
  doubt: Doubt | undefined
}

/** An offer as a redacted copy stores it. */
export interface StoredOffer {
  presets: string[]
  providers: Record<string, string[] | null>
  presetFolders: string[]
  earlyProvider: string
  inDoubt: boolean
}

async function valueIn(file: TextFile | undefined, offer: Offer): Promise<unknown> {
  try {
    if (file) return RELEVANT.test(file.text) ? (await parseYaml(file)).value : undefined
  } catch (error) {
    if (!(error instanceof SurgeonError)) throw error
  }
  offer.doubt ??= 'unreadable'
  return undefined
}

function addEfforts({ efforts }: Offer, key: string, levels: readonly string[]): void {
  efforts.set(key, new Set([...(efforts.get(key) ?? []), ...levels]))
}

function declaredEfforts(declared: unknown): readonly string[] {
  if (declared === false) return []
  return isDict(declared) && !(declared instanceof Expression) ? Object.keys(declared) : PI_AI_EFFORTS
}

function addRoutes(offer: Offer, config: unknown): void {
  const { providers } = dict(config)
  if (config instanceof Expression || providers instanceof Expression) {
    offer.doubt ??= 'unreadable'
    return
  }
  for (const [provider, settings] of Object.entries(dict(providers))) {
    const listed = list(dict(settings).models).map((model) => name(dict(model).id))
    const earlier = offer.providers.has(provider) ? offer.providers.get(provider) : []
    const ids = listed.flatMap((id) => id ?? [])
    const limited = earlier && ids.length > 0 && ids.length === listed.length
    offer.providers.set(provider, limited ? new Set([...earlier, ...ids]) : undefined)
    addEfforts(offer, provider, PI_AI_EFFORTS)
    for (const { id, reasoningEfforts } of list(dict(settings).models).map(dict))
      addEfforts(offer, `${provider}/${name(id)}`, declaredEfforts(reasoningEfforts))
  }
}

function addRow(offer: Offer, { name: plugin, config }: Readonly<Dict>): void {
  const provider = ADAPTERS.get(plugin)
  if (provider) {
    offer.providers.set(provider, undefined)
    addEfforts(offer, provider, ADAPTER_EFFORTS)
  } else if (plugin === PI_AI) addRoutes(offer, config)
  else if (plugin === PRESET) {
    const id = name(dict(config).id)
    if (id) offer.presets.add(id)
    else offer.doubt ??= 'unreadable'
  } else if (plugin !== undefined && !HOST_PACKAGE.test(String(plugin))) offer.doubt ??= 'plugin'
}

function offerFromStored(stored: Readonly<Dict>): Offer {
  const providers = Object.entries(dict(stored.providers))
  return {
    presets: new Set(names(stored.presets)),
    providers: new Map(providers.map(([id, models]) => [id, models ? new Set(names(models)) : undefined])),
    efforts: new Map(),
    presetFolders: names(stored.presetFolders),
    earlyProvider: name(stored.earlyProvider) ?? '',
    doubt: stored.inDoubt ? 'copy' : undefined,
  }
}

async function offerIn(files: OfferFiles): Promise<Offer> {
  if (isDict(files.redacted)) return offerFromStored(files.redacted)
  const offer: Offer = {
    presets: new Set(),
    providers: new Map(),
    efforts: new Map(),
    presetFolders: files.presetFolders,
    earlyProvider: 'deepseek',
    doubt: undefined,
  }
  for (const { patches } of files.profiles) {
    const rows = new Map<unknown, Readonly<Dict>>(SHIPPED_ROWS.map((row) => [row.id, row]))
    for (const file of patches) {
      // As in the host, a later row replaces the whole config of the one with its id.
      for (const { row } of patchRows(await valueIn(file, offer)))
        rows.set(row.id ?? row, { ...rows.get(row.id), ...row })
    }
    for (const row of rows.values()) if (row.disabled !== true) addRow(offer, row)
  }
  addRoutes(offer, dict(await valueIn(files.settings, offer))['llm-pi-ai'])
  if (!files.profiles.some(({ hasPage }) => hasPage)) offer.doubt ??= 'no-web-app'
  return offer
}

const offers = new WeakMap<Home, Promise<Offer>>()

/** Read once for a home, and only when something asks. */
export async function offerOf(home: Home, host: Host): Promise<Offer> {
  const assumed = { profiles: [{ hasPage: true, patches: [] }], settings: undefined, presetFolders: [] }
  const read = offers.get(home) ?? offerIn(home.dir === undefined ? assumed : readOfferFiles(home.dir))
  offers.set(home, read)
  const offer = await read
  if (home.dir === undefined) return { ...offer, doubt: 'no-home' }
  if (host.format >= 4) return offer
  const presets = [...offer.presets].map((preset) => (preset === 'ptc' && host.format < 3 ? 'code' : preset))
  return {
    ...offer,
    presets: new Set([...presets, ...offer.presetFolders]),
    efforts: new Map(),
    doubt: 'old-host',
  }
}

/** Which half of a route the home lacks, if any. */
export function lacking(
  { providers }: Offer,
  { provider, model }: { provider: string; model: string },
): 'provider' | 'model' | undefined {
  if (!providers.has(provider)) return 'provider'
  return providers.get(provider)?.has(model) === false ? 'model' : undefined
}
