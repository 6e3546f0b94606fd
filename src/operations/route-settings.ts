import type { Options } from '../context/context.ts'
import { openContext } from '../context/targets.ts'
import { planSetting, readSetting, type SettingAction } from '../edits/members/route-settings.ts'
import type { RouteSettingValue } from '../home/route-setting.ts'
import type { WriteReport } from '../write/outcome.ts'
import { type WriteOptions, write } from '../write/write.ts'

export interface SettingOptions {
  /** The profile whose patch file holds the setting, where several do. */
  profile?: string | undefined
}

export interface SettingReport extends RouteSettingValue {
  schemaVersion: 1
  file: string
  /** Why the host would reject it. */
  invalid?: string
}

/** The host setting that new sessions take their list of routes from. */
export async function routeSettings(options: Options & SettingOptions = {}): Promise<SettingReport> {
  const context = await openContext(options)
  const { file, enabled, allowedModels, invalid } = await readSetting(context, options.profile)
  return {
    schemaVersion: 1,
    file: file.path,
    enabled,
    allowedModels,
    ...(invalid && { invalid: context.say(invalid) }),
  }
}

/** Edits that setting. */
export function editRouteSettings(
  action: SettingAction,
  texts: readonly string[],
  options: WriteOptions & SettingOptions = {},
): Promise<WriteReport & SettingReport> {
  return write({ command: 'routes settings', args: [action, ...texts] }, options, async ({ context }, vault) =>
    planSetting(context, vault, await readSetting(context, options.profile), action, texts),
  )
}
