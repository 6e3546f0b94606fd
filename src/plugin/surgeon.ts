import {
  failure,
  type Language,
  type LiveHost,
  languageOf,
  type SurgeonError,
  type Text,
  textOfError,
} from '../index.ts'
import type { Config } from './config.ts'
import type { Agent, HostContext, Services } from './host.ts'
import { editStores } from './store-edits.ts'
import { type Arguments, type Operation, type OptionsOf, type Result, runOnThread, writes } from './thread.ts'

/** Who asks for something: a model through a tool, or a person through a command. */
export interface Caller {
  agent: Agent
  signal: AbortSignal
  /** Resolves once the person has agreed, and else throws. A person's own command needs no asking. */
  approve(question: Text): Promise<void>
}

export function refusal(text: Text): SurgeonError {
  return failure('not-allowed', text)
}

/** The host and the library, as every feature of the plugin sees them. */
export class Surgeon {
  readonly home: string
  private readonly stopping = new AbortController()
  /** The library takes one writer at a time in a home. */
  private lastWrite: Promise<unknown> = Promise.resolve()

  constructor(
    readonly ctx: HostContext,
    readonly config: Config,
  ) {
    this.home = this.need('profileContext').home
    ctx.effect(() => () => {
      this.stopping.abort()
      return this.lastWrite
    })
  }

  /** The config's, else the one chosen in the host's settings, else the system's. */
  get language(): Language {
    if (this.config.lang) return this.config.lang
    const chosen = [...(this.ctx.get('loader')?.entries() ?? [])].find(({ options }) => options.id === 'locale')
      ?.options.config?.preference
    return languageOf(typeof chosen === 'string' ? chosen : Intl.DateTimeFormat().resolvedOptions().locale)
  }

  readonly say = (text: Text): string => text[this.language]

  need<Name extends keyof Services>(name: Name): Services[Name] {
    const service = this.ctx.get(name)
    if (service) return service
    throw failure('unsupported', { en: `This profile has no ${name} service.`, zh: `当前 profile 没有 ${name} 服务。` })
  }

  /** For a failure that must not reach the host. */
  warn(what: string, error: unknown): void {
    this.ctx.logger.warn(`dsh-surgeon: ${what}: ${textOfError(error).en}`)
  }

  /** Before the library reads a log, the host writes out what it holds of it. */
  async flush(id: string): Promise<void> {
    const sessions = this.need('sessions')
    const session = sessions.get(id)
    if (session) await sessions.flush(session)
  }

  run<Name extends Operation>(
    name: Name,
    args: Arguments<Name>,
    signal: AbortSignal,
    more: Partial<OptionsOf<Name>> = {},
  ): Promise<Result<Name>> {
    const options = { env: { DSH_HOME: this.home }, lang: this.language, plain: true, live: this.live(), ...more }
    const start = (): Promise<unknown> =>
      runOnThread({ name, args, options }, AbortSignal.any([signal, this.stopping.signal]), (edits) =>
        editStores(this.ctx, edits),
      )
    const work = writes(name) ? this.lastWrite.then(start) : start()
    if (writes(name)) this.lastWrite = work.catch(() => {})
    return work as Promise<Result<Name>>
  }

  private live(): LiveHost {
    const { root, compression } = this.ctx.get('sessionPersistence') ?? {}
    const table = this.ctx.get('permissionPresets')
    const meanings = table?.names.map((name) => [
      name,
      { sandbox: table.resolve(name).sandbox, approval: table.resolve(name).approval },
    ])
    return {
      root,
      encoding: compression === undefined ? undefined : compression === 'none' ? 'plain' : 'zstd',
      presets: meanings && Object.fromEntries(meanings),
      maxMembers: this.ctx.get('agentTeams')?.config?.maxMembers,
    }
  }
}
