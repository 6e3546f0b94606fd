import { SurgeonError } from '../../errors.ts'
import type { Route } from '../../log/replay/facts.ts'
import type { RoutesReport } from '../../members/policy.ts'
import type { SettingAction, SettingReport } from '../../members/route-settings.ts'
import { printable } from '../../text/words.ts'
import { command, show } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

const ACTIONS: readonly string[] = ['enable', 'disable', 'allow', 'remove'] satisfies SettingAction[]
const EXAMPLE = 'deepseek-official/deepseek-v4-pro'

function listed(routes: readonly Route[]): string[] {
  return routes.map(({ provider, model }) => `  ${provider}/${model}`)
}

function settingDifference({ setting }: RoutesReport): string[] {
  if (!setting || 'error' in setting) return setting ? [setting.error] : []
  const { file, enabled, onlyInSetting, onlyInSession } = setting
  return [
    `Today's setting (${file}) is ${enabled ? 'enabled' : 'disabled'}, and only new sessions start from it.`,
    ...(onlyInSetting.length > 0 ? ['Only in the setting:', ...listed(onlyInSetting)] : []),
    ...(onlyInSession.length > 0 ? ['Only in this session:', ...listed(onlyInSession)] : []),
  ]
}

function routeLines(report: RoutesReport): string[] {
  const { id, source, seq, from, routes } = report
  const origin =
    source === 'none'
      ? 'has no list, so its children may use only its own route'
      : `has this list, ${source} ${from ? `from ${from}` : `at seq ${seq}`}`
  return [`${id} ${origin}:`, ...(routes.length > 0 ? listed(routes) : ['  (none)']), ...settingDifference(report)].map(
    printable,
  )
}

function settingLines({ file, enabled, allowedModels, invalid }: SettingReport): string[] {
  const state = invalid ? `invalid: ${invalid}` : enabled ? 'enabled' : 'disabled'
  return [`Subagent model selection (${file}) is ${state}.`, ...listed(allowedModels)].map(printable)
}

const showRoutes = command({
  usage: 'show <session>',
  summary: "Show the list, where it came from, and how it differs from today's setting",
  examples: ['routes show 31aa'],
  async run(call) {
    const operations = await import('../../index.ts')
    await show(call, await operations.showRoutes(call.args[0] as string, call.options), routeLines)
    return 0
  },
})

const checkRoutes = command({
  usage: 'check <session> <provider/model...>',
  summary: 'Say whether the session may give its children these routes',
  examples: [`routes check 31aa ${EXAMPLE}`],
  fails: 'a route is not allowed',
  async run(call) {
    const operations = await import('../../index.ts')
    const report = await operations.checkRoutes(call.args[0] as string, call.args.slice(1), call.options)
    await show(call, report, ({ routes }) =>
      routes.map(({ provider, model, message }) => printable(message ?? `${provider}/${model} is allowed.`)),
    )
    return Number(!report.allowed)
  },
})

const setRoutes = command({
  usage: 'set <session> <provider/model...>',
  summary: 'Authorise exactly these routes, in the session and in its children',
  examples: [`routes set 31aa deepseek-official/deepseek-v4-flash ${EXAMPLE}`],
  writes: true,
  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.setRoutes(call.args[0] as string, call.args.slice(1), call.options))
  },
})

const settings = command<{ profile?: string }>({
  usage: 'settings [action] [provider/model...]',
  summary: 'Show or edit the host setting that new sessions start from',
  details: 'The action is enable, disable, allow or remove. Comments and other keys in the file are kept.',
  examples: ['routes settings', `routes settings enable ${EXAMPLE}`, `routes settings remove ${EXAMPLE}`],
  writes: true,
  flags: (parsed) => parsed.option('--profile <name>', 'the profile whose patch file holds the setting'),
  async run(call) {
    const [action, ...routes] = call.args
    if (action !== undefined && !ACTIONS.includes(action))
      throw new SurgeonError('usage', `"${action}" is not one of ${ACTIONS.join(', ')}.`)
    const operations = await import('../../index.ts')
    if (action === undefined) {
      await show(call, await operations.routeSettings(call.options), settingLines)
      return 0
    }
    const report = await operations.editRouteSettings(action as SettingAction, routes, call.options)
    if (!call.flags.json) await call.terminal.lines(settingLines(report))
    return showWrite(call, report)
  },
})

export const routes = command({
  usage: 'routes',
  summary: 'The models that a session may give its children',
  details:
    'A provider being installed does not authorise it. A session records its list once, and never reads the setting again.',
  examples: ['routes show 31aa', `routes set 31aa ${EXAMPLE}`, 'routes settings'],
  writes: true,
  fails: 'routes check: a route is not allowed',
  subcommands: [showRoutes, checkRoutes, setRoutes, settings],
})
