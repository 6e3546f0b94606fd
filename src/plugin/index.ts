import { AutoRecall } from './auto-recall.ts'
import { registerCommand, sessionCommands, teamCommands } from './commands.ts'
import { parseConfig } from './config.ts'
import { offer } from './feature.ts'
import { Healing } from './healing.ts'
import type { HostContext } from './host.ts'
import { minimalPreset } from './minimal-preset.ts'
import { Overrides } from './overrides.ts'
import { pageChannel, servePage } from './page/channel.ts'
import { Surgeon } from './surgeon.ts'
import { registerTool } from './tool.ts'
import { sessionTools, teamTools } from './tools.ts'
import { TurnBackup } from './turn-backup.ts'
import { Witness } from './witness.ts'

export const name = 'dsh-surgeon'

/** Each feature says what it needs, so a host that lacks a service or a method loses only the features that use it. */
export function apply(ctx: HostContext, config: unknown): void {
  // Hosts before v4 lack this service, and do not start if a plugin throws. Every feature needs the home that it names.
  // `dshSurgeon.idlesOnOlderHosts` in package.json tells `doctor` that an installed copy has this check.
  const profile = ctx.get('profileContext')
  if (!profile) {
    ctx.logger.warn(
      'dsh-surgeon: the plugin needs a v4 host, so it is off here. The dsh-surgeon command still works. (插件需要 v4 宿主，已在此停用；dsh-surgeon 命令仍可使用。)',
    )
    return
  }
  const surgeon = new Surgeon(ctx, parseConfig(config), profile)
  const witness = new Witness(surgeon)
  if (surgeon.config.guard !== 'off') offer(surgeon, witness, (scope) => witness.listen(scope))
  const overrides = new Overrides(surgeon)
  for (const hook of [overrides, ...(surgeon.config.recall.enabled ? [new AutoRecall(surgeon)] : [])])
    offer(surgeon, hook, (scope) => hook.listen(scope))
  for (const hook of [new TurnBackup(surgeon), ...(surgeon.config.heal.enabled ? [new Healing(surgeon)] : [])])
    offer(surgeon, hook, (scope) => hook.listen(scope))
  const minimal = minimalPreset(surgeon)
  offer(surgeon, minimal, (scope) => minimal.listen(scope))
  for (const tool of [...sessionTools(surgeon), ...teamTools(surgeon, overrides)])
    offer(surgeon, tool, (scope) => registerTool(scope, surgeon, tool), 'tools.register')
  for (const command of [...sessionCommands(surgeon), ...teamCommands(surgeon, overrides)])
    offer(surgeon, command, (scope) => registerCommand(scope, surgeon, command), 'commands.register')
  offer(surgeon, pageChannel, (scope) => servePage(scope, surgeon))
}
