// The host refuses a second tool or command of one name, and that stops the plugin which came second. So ours give way.
import type { Text } from '../index.ts'
import type { Agent, HostContext } from './host.ts'

type Kind = 'tools' | 'commands'

const PREFIX = { tools: 'surgeon_', commands: 'surgeon-' }
const ORIGINAL = Symbol.for('cordis.original')

interface Registry {
  register(definition: { name: string }): unknown
  [ORIGINAL]?: Registry
}

interface Claim {
  /** Registers it under a name, and returns what takes that back. */
  register(name: string): unknown
  /** Whether this agent gets another plugin's under the plain name. An agent preset can add one that hides ours. */
  isHiddenFrom(agent: Agent): boolean
}

/** The names under which the host has our tools and commands. */
export class Names {
  private readonly current = { tools: new Map<string, string>(), commands: new Map<string, string>() }
  /** For each plain name that we hold, what gives it up. */
  private readonly held = { tools: new Map<string, () => void>(), commands: new Map<string, () => void>() }
  private readonly watched = new WeakSet<Registry>()

  constructor(
    private readonly ctx: HostContext,
    private readonly warn: (what: string, error: unknown) => void,
  ) {}

  of(kind: Kind, name: string): string {
    return this.current[kind].get(name) ?? name
  }

  isOurTool(name: string): boolean {
    return [...this.current.tools.values()].includes(name)
  }

  /** Our messages are written with the plain names of our commands. This puts in those that work. */
  inText({ en, zh }: Text): Text {
    const named = (text: string): string =>
      text.replace(/(?<=^|[\s：（(`])\/([a-z][a-z-]*)(?![\w/-])/g, (_, name) => `/${this.of('commands', name)}`)
    return { en: named(en), zh: named(zh) }
  }

  claim(scope: HostContext, kind: Kind, name: string, { register, isHiddenFrom }: Claim): void {
    const [current, held] = [this.current[kind], this.held[kind]]
    const fallBack = (): void => {
      register(PREFIX[kind] + name)
      current.set(name, PREFIX[kind] + name)
    }
    scope.effect(() => () => {
      current.delete(name)
      held.delete(name)
    })
    let release: unknown
    try {
      release = register(name)
    } catch {
      // If the name was not the cause, this fails too.
      fallBack()
      return
    }
    const giveWay = (): void => {
      if (!held.delete(name)) return
      try {
        current.delete(name)
        if (typeof release === 'function') release()
        fallBack()
      } catch (error) {
        this.warn(`${name} is off`, error)
      }
    }
    current.set(name, name)
    held.set(name, giveWay)
    scope.on('agent/created', ({ agent }) => {
      if (held.has(name) && isHiddenFrom(agent)) giveWay()
    })
    this.watch(kind, scope.get(kind) as unknown as Registry)
  }

  /** No event comes before a registration, so `register` itself is wrapped. */
  private watch(kind: Kind, service: Registry): void {
    const registry = service[ORIGINAL] ?? service
    if (this.watched.has(registry)) return
    this.watched.add(registry)
    const [inner, held] = [registry.register, this.held[kind]]
    function register(this: Registry, ...args: Parameters<Registry['register']>): unknown {
      held.get(args[0]?.name)?.()
      return inner.apply(this, args)
    }
    Reflect.set(registry, 'register', register)
    // A wrapper that another plugin has put around ours stays. Ours then holds no name, and only passes calls on.
    this.ctx.effect(() => () => registry.register === register && Reflect.set(registry, 'register', inner))
  }
}
