import { failure } from '../../errors.ts'
import type { Route, RoutesReport, SettingAction, SettingReport } from '../../index.ts'
import type { Text } from '../../text/text.ts'
import { printable } from '../../text/words.ts'
import { command, show } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'
import type { Terminal } from '../terminal.ts'

const ACTIONS: readonly string[] = ['enable', 'disable', 'allow', 'remove'] satisfies SettingAction[]
const EXAMPLE = 'deepseek-official/deepseek-v4-pro'

function listed(routes: readonly Route[]): string[] {
  return routes.map(({ provider, model }) => `  ${provider}/${model}`)
}

function settingDifference({ setting }: RoutesReport, { say }: Terminal): string[] {
  if (!setting || 'error' in setting) return setting ? [setting.error] : []
  const { file, enabled, onlyInSetting, onlyInSession } = setting
  return [
    say({
      en: `Today's setting (${file}) is ${enabled ? 'enabled' : 'disabled'}, and only new sessions start from it.`,
      zh: `当前设置（${file}）${enabled ? '已启用' : '已停用'}，只有新会话会采用它。`,
    }),
    ...(onlyInSetting.length > 0
      ? [say({ en: 'Only in the setting:', zh: '仅在设置中：' }), ...listed(onlyInSetting)]
      : []),
    ...(onlyInSession.length > 0
      ? [say({ en: 'Only in this session:', zh: '仅在此会话中：' }), ...listed(onlyInSession)]
      : []),
  ]
}

function origin({ id, source, seq, from, settings, setting }: RoutesReport, verbose: boolean): Text {
  if (settings?.enabled)
    return {
      en: `Every session has the list in the host's settings (${settings.files.join(', ')}):`,
      zh: `所有会话都使用宿主设置（${settings.files.join('、')}）中的列表：`,
    }
  if (settings && setting)
    return { en: "The list in the host's settings could not be read:", zh: '无法读取宿主设置中的列表：' }
  if (settings)
    return {
      en: `Model selection is off in the host's settings, so the children of ${id} may use only its own route:`,
      zh: `宿主设置中未启用模型选择，因此 ${id} 的子智能体只能使用它自己的模型路由：`,
    }
  if (source === 'none')
    return {
      en: `${id} has no list, so its children may use only its own route:`,
      zh: `${id} 没有列表，因此其子智能体只能使用它自己的模型路由：`,
    }
  if (from) return { en: `${id} has this list, ${source} from ${from}:`, zh: `${id} 的列表如下，继承自 ${from}：` }
  const how = source === 'recorded' ? '由它自己记录' : '分叉时继承而来'
  return verbose
    ? { en: `${id} has this list, ${source} at seq ${seq}:`, zh: `${id} 的列表如下，${how}（序号 ${seq}）：` }
    : { en: `${id} has this list, ${source} in its log:`, zh: `${id} 的列表如下，${how}：` }
}

function routeLines(report: RoutesReport, terminal: Terminal, verbose = false): string[] {
  const { say } = terminal
  const ignored = report.settings?.ignored ?? []
  return [
    say(origin(report, verbose)),
    ...(report.routes.length > 0 ? listed(report.routes) : [say({ en: '  (none)', zh: '  （无）' })]),
    ...settingDifference(report, terminal),
    ...(ignored.length > 0
      ? [say({ en: 'This host ignores the list in the log:', zh: '此宿主会忽略日志中的列表：' }), ...listed(ignored)]
      : []),
  ].map(printable)
}

function settingLines(
  { file, enabled, allowedModels, invalid }: SettingReport,
  { say }: Terminal,
  planned = false,
): string[] {
  const switched = enabled
    ? { en: 'enabled', zh: `${planned ? '将' : '已'}启用` }
    : { en: 'disabled', zh: `${planned ? '将' : '已'}停用` }
  const state = invalid ? { en: `invalid: ${invalid}`, zh: `无效：${invalid}` } : switched
  return [
    say({
      en: `Subagent model selection (${file}) ${planned ? 'would be' : 'is'} ${state.en}.`,
      zh: `子智能体模型选择（${file}）${state.zh}。`,
    }),
    ...listed(allowedModels),
  ].map(printable)
}

const showRoutes = command({
  usage: 'show <session>',
  summary: {
    en: "Show the list, where it came from, and how it differs from today's setting",
    zh: '显示列表、列表的来源，以及它与当前设置的差异',
  },
  examples: ['routes show 31aa'],
  async run(call) {
    const operations = await import('../../index.ts')
    await show(call, await operations.showRoutes(call.args[0] as string, call.options), (report, terminal) =>
      routeLines(report, terminal, call.flags.verbose),
    )
    return 0
  },
})

const checkRoutes = command({
  usage: 'check <session> <provider/model...>',
  summary: {
    en: 'Say whether the session may give its children these routes',
    zh: '判断会话能否让其子智能体使用这些模型路由',
  },
  examples: [`routes check 31aa ${EXAMPLE}`],
  fails: { en: 'a route is not allowed', zh: '有模型路由不被允许' },
  async run(call) {
    const operations = await import('../../index.ts')
    const report = await operations.checkRoutes(call.args[0] as string, call.args.slice(1), call.options)
    await show(call, report, ({ routes }, { say }) =>
      routes.map(({ provider, model, message }) =>
        printable(message ?? say({ en: `${provider}/${model} is allowed.`, zh: `允许使用 ${provider}/${model}。` })),
      ),
    )
    return Number(!report.allowed)
  },
})

const setRoutes = command({
  usage: 'set <session> <provider/model...>',
  summary: {
    en: 'Authorise exactly these routes, in the session and in its children',
    zh: '在会话及其子智能体中，只授权这些模型路由',
  },
  examples: [`routes set 31aa deepseek-official/deepseek-v4-flash ${EXAMPLE}`],
  writes: true,
  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.setRoutes(call.args[0] as string, call.args.slice(1), call.options))
  },
})

const settings = command<{ profile?: string }>({
  usage: 'settings [action] [provider/model...]',
  summary: { en: 'Show or edit the host setting that lists the routes', zh: '查看或编辑列出模型路由的宿主设置' },
  details: {
    en: 'The action is enable, disable, allow or remove. Comments and other keys in the file are kept.',
    zh: '操作可以是 enable、disable、allow 或 remove。文件中的注释和其他键会保留。',
  },
  examples: ['routes settings', `routes settings enable ${EXAMPLE}`, `routes settings remove ${EXAMPLE}`],
  writes: true,
  flags: (parsed, say) =>
    parsed.option(
      '--profile <name>',
      say({ en: 'the profile whose patch file holds the setting', zh: '该设置位于哪个 profile 的补丁文件中' }),
    ),
  async run(call) {
    const [action, ...routes] = call.args
    if (action !== undefined && !ACTIONS.includes(action))
      throw failure('usage', {
        en: `"${action}" is not one of ${ACTIONS.join(', ')}.`,
        zh: `“${action}”无效，应为 ${ACTIONS.join('、')} 之一。`,
      })
    const operations = await import('../../index.ts')
    if (action === undefined) {
      await show(call, await operations.routeSettings(call.options), settingLines)
      return 0
    }
    const report = await operations.editRouteSettings(action as SettingAction, routes, call.options)
    if (!call.flags.json) await call.terminal.lines(settingLines(report, call.terminal, report.dryRun))
    return showWrite(call, report)
  },
})

export const routes = command({
  usage: 'routes',
  summary: { en: 'The models that a session may give its children', zh: '会话可以让其子智能体使用的模型' },
  details: {
    en: 'A provider being installed does not authorise it. Up to release 0.2.2 a session records its list once. From 0.2.3 on the host reads the setting at each call.',
    zh: '安装了模型提供方并不等于已授权。在 0.2.2 及更早的版本上，会话只记录一次自己的列表。从 0.2.3 起，宿主每次调用时都读取设置。',
  },
  examples: ['routes show 31aa', `routes set 31aa ${EXAMPLE}`, 'routes settings'],
  writes: true,
  fails: { en: 'routes check: a route is not allowed', zh: 'routes check：有模型路由不被允许' },
  subcommands: [showRoutes, checkRoutes, setRoutes, settings],
})
