import { failure, releaseThat, type Text } from '../index.ts'
import type { HostContext, Services } from './host.ts'

type MethodsOf<Service> = {
  [Key in keyof Service & string]: Service[Key] extends (...args: never[]) => unknown ? Key : never
}[keyof Service & string]

/** A method of one of the host's services, such as `sessions.flush`. */
export type Method = { [Name in keyof Services]: `${Name}.${MethodsOf<Services[Name]>}` }[keyof Services]

type Signature<Name extends Method> = Name extends `${infer Service extends keyof Services}.${infer Key}`
  ? Extract<Services[Service][Key & keyof Services[Service]], (...args: never[]) => unknown>
  : never

export function serviceOf(method: Method): keyof Services {
  return method.split('.')[0] as keyof Services
}

/** The one way to the host's methods. Releases add and drop them, so each is asked for before it is called. */
export class HostServices {
  constructor(private readonly ctx: HostContext) {}

  /** For a method that the caller can do without. */
  find<Name extends Method>(method: Name): Signature<Name> | undefined {
    const service = this.ctx.get(serviceOf(method)) as Record<string, unknown> | undefined
    const found = service?.[method.split('.')[1] as string]
    if (typeof found !== 'function') return undefined
    return ((...args: unknown[]) => found.apply(service, args)) as Signature<Name>
  }

  call<Name extends Method>(method: Name, ...args: Parameters<Signature<Name>>): ReturnType<Signature<Name>> {
    this.require([method])
    return (this.find(method) as (...given: unknown[]) => never)(...args)
  }

  /** Throws an error that names all that is missing. */
  require(methods: readonly Method[]): void {
    const missing = [...new Set(methods)].filter((method) => !this.find(method)).map((method) => this.described(method))
    if (missing.length === 0) return
    throw failure('unsupported', {
      en: `This needs what this host does not offer: ${missing.map(({ en }) => en).join(', ')}.`,
      zh: `此功能需要当前宿主没有提供的接口：${missing.map(({ zh }) => zh).join('、')}。`,
    })
  }

  private described(method: Method): Text {
    const service = serviceOf(method)
    const [dropped, added] = [releaseThat('drops', method), releaseThat('adds', method)]
    if (!this.ctx.get(service))
      return {
        en: `${method} (this profile has no ${service} service)`,
        zh: `${method}（当前 profile 没有 ${service} 服务）`,
      }
    if (dropped) return { en: `${method} (release ${dropped} dropped it)`, zh: `${method}（${dropped} 版已将其移除）` }
    if (added) return { en: `${method} (it came with release ${added})`, zh: `${method}（自 ${added} 版起提供）` }
    return { en: method, zh: method }
  }
}
