import { AutoRecall } from './auto-recall.ts'
import { registerCommand, sessionCommands, teamCommands } from './commands.ts'
import { parseConfig } from './config.ts'
import type { HostContext } from './host.ts'
import { Overrides } from './overrides.ts'
import { Surgeon } from './surgeon.ts'
import { hasRoster } from './team.ts'
import { registerTool } from './tool.ts'
import { sessionTools, teamTools } from './tools.ts'

export const name = 'dsh-surgeon'

/** Each feature waits for the services that it needs, so a profile that lacks one loses only that feature. */
export function apply(ctx: HostContext, config: unknown): void {
  // Hosts before v4 lack this service, and do not start if a plugin throws. Every feature needs the home that it names.
  // `dshSurgeon.idlesOnOlderHosts` in package.json tells `doctor` that an installed copy has this check.
  if (!ctx.get('profileContext')) {
    ctx.logger.warn(
      'dsh-surgeon: the plugin needs a v4 host, so it is off here. The dsh-surgeon command still works. (插件需要 v4 宿主，已在此停用；dsh-surgeon 命令仍可使用。)',
    )
    return
  }
  const surgeon = new Surgeon(ctx, parseConfig(config))
  const overrides = new Overrides(surgeon)
  overrides.listen()
  ctx.inject(['tools', 'sessions'], (scope) => {
    for (const definition of sessionTools(surgeon)) registerTool(scope, surgeon, definition)
  })
  ctx.inject(['tools', 'agentTeams'], (scope) => {
    if (!hasRoster(surgeon)) return
    for (const definition of teamTools(surgeon, overrides)) registerTool(scope, surgeon, definition)
  })
  ctx.inject(['commands', 'sessions'], (scope) => {
    for (const command of sessionCommands(surgeon)) registerCommand(scope, surgeon, command)
  })
  ctx.inject(['commands', 'agentTeams'], (scope) => {
    if (!hasRoster(surgeon)) return
    for (const command of teamCommands(surgeon, overrides)) registerCommand(scope, surgeon, command)
  })
  if (surgeon.config.recall.enabled)
    ctx.inject(['tokenMeter', 'sessions'], (scope) => new AutoRecall(surgeon, surgeon.need('tokenMeter')).listen(scope))
}
