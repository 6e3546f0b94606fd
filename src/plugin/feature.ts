import type { HostContext } from './host.ts'
import { type Method, serviceOf } from './services.ts'
import type { Surgeon } from './surgeon.ts'

/** A tool, a command or a hook. */
export interface Feature {
  name: string
  /** The methods that it cannot do without. It is a function, since that depends on how the host keeps members. */
  needs(): readonly Method[]
}

/**
 * Starts a feature for as long as the profile has its services. If it cannot start, that is logged and costs no other
 * feature anything. `registry` is the method that `start` registers a tool or a command with. Those stay listed when
 * another method is missing, and refuse with its name. A hook has nobody to tell, so it stays off.
 */
export function offer(
  surgeon: Surgeon,
  feature: Feature,
  start: (scope: HostContext) => void,
  registry?: 'tools.register' | 'commands.register',
): void {
  const methods = [...(registry ? [registry] : []), ...feature.needs()]
  surgeon.ctx.inject([...new Set(methods.map(serviceOf))], (scope) => {
    try {
      surgeon.host.require(registry ? [registry] : methods)
      start(scope)
    } catch (error) {
      surgeon.warn(`${feature.name} is off`, error)
    }
  })
}
