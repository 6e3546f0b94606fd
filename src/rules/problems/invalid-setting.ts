import { SurgeonError } from '../../errors.ts'
import { readRouteSetting } from '../../home/route-setting.ts'
import { CONDUCTOR_STORE } from '../../home/stores.ts'
import { problem } from '../problem.ts'

export const invalidSetting = problem({
  code: 'invalid-setting',
  title: 'A settings file of the host is invalid',
  cause: 'It is not valid YAML, or the subagent model selection is enabled with no route, or lists a malformed one.',
  cost: 'The host rejects the setting, so new sessions start without the routes that you meant to allow.',
  remedy: 'Correct the file, or write the setting with `routes settings`.',
  hostErrors: [/enabled subagent model selection requires/],
  async inspectHome({ dir, config, stores }, host, report) {
    const causes = new Set(config.errors)
    if (stores.refusal(CONDUCTOR_STORE)?.hostError.includes('JSON'))
      causes.add(`${CONDUCTOR_STORE} is not plain, valid JSON, so the plugin's model overrides cannot be read`)
    try {
      const setting = dir === undefined ? undefined : await readRouteSetting(dir, host)
      if (setting?.invalid && !setting.invalid.includes('!!js'))
        causes.add(`The subagent model selection in ${setting.file.path} is invalid: ${setting.invalid}`)
    } catch (error) {
      if (!(error instanceof SurgeonError)) throw error
      if (error.code === 'damaged') causes.add(error.message)
    }
    for (const message of causes) report({ rule: message, effect: 'warning', message })
  },
})
