import {
  failure,
  type Host,
  hostHas,
  hostOfManifest,
  type Language,
  type LiveHost,
  languageOf,
  type SurgeonError,
  type Text,
  type Trait,
  textOfError,
} from '../index.ts'
import type { Config } from './config.ts'
import type { Agent, HostContext, Services } from './host.ts'
import { Names } from './names.ts'
import { HostServices, type Method } from './services.ts'
import { editStores } from './store-edits.ts'
import { type Arguments, type Operation, type OptionsOf, type Result, runOnThread, writes } from './thread.ts'

/** Who asks for something: a model through a tool, or a person through a command. */
export interface Caller {
  agent: Agent
  signal: AbortSignal
  /** Set for a command, whose arguments the person typed. */
  isPerson?: true
  /** Resolves once the person has agreed, and else throws. A person's own command needs no asking. */
  approve(question: Text): Promise<void>
}

export function refusal(text: Text): SurgeonError {
  return failure('not-allowed', text)
}

/** What `Surgeon.flush` needs. */
export const FLUSH: readonly Method[] = ['sessions.get', 'sessions.flush']

/** The host and the library, as every feature of the plugin sees them. */
export class Surgeon {
  readonly home: string
  readonly host: HostServices
  readonly names: Names
  readonly installed: Host | undefined
  private readonly stopping = new AbortController()
  /** The library takes one writer at a time in a home. */
  private lastWrite: Promise<unknown> = Promise.resolve()
  /** The backup is another home, so a slow disk there holds up no repair. */
  private lastBackup: Promise<unknown> = Promise.resolve()

  constructor(
    readonly ctx: HostContext,
    readonly config: Config,
    { home, installAnchor }: Services['profileContext'],
  ) {
    this.home = home
    this.host = new HostServices(ctx)
    this.names = new Names(ctx, (what, error) => this.warn(what, error))
    this.installed = typeof installAnchor === 'string' ? hostOfManifest(installAnchor) : undefined
    ctx.effect(() => () => {
      this.stopping.abort()
      return Promise.all([this.lastWrite, this.lastBackup])
    })
  }

  /** The config's, else the one chosen in the host's settings, else the system's. */
  get language(): Language {
    if (this.config.lang) return this.config.lang
    const chosen = [...(this.host.find('loader.entries')?.() ?? [])].find(({ options }) => options.id === 'locale')
      ?.options.config?.preference
    return languageOf(typeof chosen === 'string' ? chosen : Intl.DateTimeFormat().resolvedOptions().locale)
  }

  readonly say = (text: Text): string => text[this.language]

  /** It is false where the host does not say which release it is. */
  hostHas(trait: Trait): boolean {
    return this.installed !== undefined && hostHas(this.installed, trait)
  }

  /** For a failure that must not reach the host. */
  warn(what: string, error: unknown): void {
    this.ctx.logger.warn(`dsh-surgeon: ${what}: ${textOfError(error).en}`)
  }

  /** Before the library reads a log, the host writes out what it holds of it. */
  async flush(id: string): Promise<void> {
    const session = this.host.call('sessions.get', id)
    if (session) await this.host.call('sessions.flush', session)
  }

  run<Name extends Operation>(
    name: Name,
    args: Arguments<Name>,
    signal: AbortSignal,
    more: Partial<OptionsOf<Name>> = {},
  ): Promise<Result<Name>> {
    const common = { env: { DSH_HOME: this.home }, lang: this.language, plain: true, live: this.live() }
    const options = { ...common, ...(name === 'doctor' && { cache: true }), ...more }
    const start = (): Promise<unknown> =>
      runOnThread({ name, args, options }, AbortSignal.any([signal, this.stopping.signal]), (edits) =>
        editStores(this.ctx, edits),
      )
    const queue = name === 'backup' ? 'lastBackup' : 'lastWrite'
    const work = writes(name) ? this[queue].then(start) : start()
    if (writes(name)) this[queue] = work.catch(() => {})
    return work as Promise<Result<Name>>
  }

  private live(): LiveHost {
    const { root, compression } = this.ctx.get('sessionPersistence') ?? {}
    const resolve = this.host.find('permissionPresets.resolve')
    const meanings =
      resolve &&
      this.ctx
        .get('permissionPresets')
        ?.names?.map((name) => [name, { sandbox: resolve(name).sandbox, approval: resolve(name).approval }])
    // A build may have newer services than its number says. Its logs would then be judged for too old a host.
    const isAhead = this.host.find('subagents.rootOf') && !this.hostHas('named-children')
    return {
      release: isAhead ? undefined : this.installed?.release,
      root,
      encoding: compression === undefined ? undefined : compression === 'none' ? 'plain' : 'zstd',
      presets: meanings && Object.fromEntries(meanings),
      maxMembers: this.ctx.get('agentTeams')?.config?.maxMembers,
    }
  }
}
