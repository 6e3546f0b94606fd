import { AutoRecall } from './auto-recall.ts'
import { registerCommand, sessionCommands, teamCommands } from './commands.ts'
import { parseConfig } from './config.ts'
import type { HostContext } from './host.ts'
import { Overrides } from './overrides.ts'
import { Surgeon } from './surgeon.ts'
import { registerTool } from './tool.ts'
import { sessionTools, teamTools } from './tools.ts'

export const name = 'dsh-surgeon'

/** Each feature waits for the services that it needs, so a profile that lacks one loses only that feature. */
export function apply(ctx: HostContext, config: unknown): void {
  const surgeon = new Surgeon(ctx, parseConfig(config))
  const overrides = new Overrides(surgeon)
  overrides.listen()
  ctx.inject(['tools', 'sessions'], (scope) => {
    for (const definition of sessionTools(surgeon)) registerTool(scope, surgeon, definition)
  })
  ctx.inject(['tools', 'agentTeams'], (scope) => {
    for (const definition of teamTools(surgeon, overrides)) registerTool(scope, surgeon, definition)
  })
  ctx.inject(['commands', 'sessions'], (scope) => {
    for (const command of sessionCommands(surgeon)) registerCommand(scope, surgeon, command)
  })
  ctx.inject(['commands', 'agentTeams'], (scope) => {
    for (const command of teamCommands(surgeon, overrides)) registerCommand(scope, surgeon, command)
  })
  if (surgeon.config.recall.enabled)
    ctx.inject(['tokenMeter', 'sessions'], (scope) => new AutoRecall(surgeon, surgeon.need('tokenMeter')).listen(scope))
}
