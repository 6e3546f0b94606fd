// The host gives a plugin's tools to every agent preset, but whoever picks `minimal` wants a shell and little else.
import type { Feature } from './feature.ts'
import type { Agent, HostContext } from './host.ts'
import type { Surgeon } from './surgeon.ts'

export function isMinimal({ host }: Surgeon, agent: Agent): boolean {
  return host.find('agentPresets.composedPreset')?.(agent.ctx) === 'minimal'
}

/** It looks at each request, since a blank session can still change its preset. */
export function minimalPreset(surgeon: Surgeon): Feature & { listen(ctx: HostContext): void } {
  return {
    name: 'keeping out of the minimal preset',
    needs: () => ['agentPresets.composedPreset'],
    listen(ctx) {
      ctx.on('system-prompt/assemble', async (_assembly, { agent }, next) => {
        const assembly = await next()
        if (!agent || !assembly.tools || !isMinimal(surgeon, agent)) return assembly
        return { ...assembly, tools: assembly.tools.filter(({ name }) => !surgeon.names.isOurTool(name)) }
      })
    },
  }
}
