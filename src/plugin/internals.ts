import type { Agent, HostContext, Services } from './host.ts'

// What the plugin uses of the host that is not official. Each function tests for it, and returns `undefined` where it is gone.

type Call = (...args: unknown[]) => Promise<unknown>
type Effect = (() => unknown) & Record<symbol, { label?: string } | undefined>

const SESSION_CONTROLLER = '@deepseek-ai/dsh-api-session-controller'

/** The service itself. The host hands each plugin a proxy of it. */
function originalOf(ctx: HostContext, service: keyof Services): Record<string, unknown> | undefined {
  return (ctx.get(service) as Record<symbol, Record<string, unknown>> | undefined)?.[Symbol.for('cordis.original')]
}

/** Puts `around` in the way of every call of a service's method, and returns the function that takes it out again. */
export function intercept(
  ctx: HostContext,
  [service, method]: readonly [keyof Services, string],
  around: (firstArgument: unknown, proceed: () => Promise<unknown>) => Promise<unknown>,
): (() => void) | undefined {
  const target = originalOf(ctx, service)
  const inner = target?.[method]
  if (!target || typeof inner !== 'function') return undefined
  const wasOwn = Object.hasOwn(target, method)
  let isOn = true
  // The receiver is passed on, since it tells the host which plugin is calling.
  function wrapper(this: unknown, ...args: unknown[]): Promise<unknown> {
    const proceed = (): Promise<unknown> => (inner as Call).apply(this, args)
    return isOn ? around(args[0], proceed) : proceed()
  }
  if (!Reflect.set(target, method, wrapper)) return undefined
  return () => {
    isOn = false
    // Another wrapper may have been put around ours. Then ours stays, and only passes calls on.
    if (target[method] !== wrapper) return
    if (wasOwn) target[method] = inner
    else delete target[method]
  }
}

/** The id that `agents.resume` was asked for. */
export function resumedId(request: unknown): string {
  return String((request as { resumeSessionId?: unknown } | undefined)?.resumeSessionId)
}

/**
 * The function that closes an agent of the web app. The app drops the handle of each agent that it opens, but the
 * agent's life is a labelled effect of the app's session controller, and ending that effect is the host's own teardown.
 * An agent that something else has opened has an owner who still counts on it, so it gets no closer.
 */
export function closerOf(ctx: HostContext, agent: Agent): (() => Promise<void>) | undefined {
  // The loader leads there too, so closing does not stand or fall with the hook that healing needs.
  const row = [...(ctx.get('loader')?.entries?.() ?? [])].find(({ options }) => options.name === SESSION_CONTROLLER)
  const effects = (row as { fiber?: { _disposables?: Iterable<Effect> } } | undefined)?.fiber?._disposables
  if (typeof effects?.[Symbol.iterator] !== 'function') return undefined
  const label = `agentLoop.lifecycle(${agent.id})`
  const end = [...effects].find((effect) => effect[Symbol.for('cordis.effect')]?.label === label)
  if (!end) return undefined
  return async () => {
    // The teardown would cancel the prompts that wait in the queue.
    const cancel = agent.cancel?.bind(agent)
    Reflect.set(agent, 'cancel', (cause: unknown) => cancel?.(cause, { keepInbox: true }))
    await end()
  }
}
