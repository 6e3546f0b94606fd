import { type CommandSpec, commaList, command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

/** `others` are our commands that the host's own `dsh` should run after the install. */
export function install(others: readonly CommandSpec[]): CommandSpec {
  return command<{ profile?: string[] }>({
    usage: 'install',
    summary: {
      en: "Install the plugin in the host, and make `dsh doctor` work with the host's own dsh",
      zh: '把插件安装到宿主中，并让宿主自带的 dsh 支持 `dsh doctor`',
    },
    details: {
      en: 'It copies this package into the home. Run it again to upgrade.',
      zh: '会把本软件包复制到主目录中。升级时再运行一次即可。',
    },
    examples: ['install', 'install --profile web,sdk'],
    writes: true,
    flags: (parsed, say) =>
      parsed.option(
        '--profile <name,...>',
        say({
          en: 'load the plugin only in these profiles (default: all that run agents)',
          zh: '只在这些 profile 中加载插件（默认：所有运行智能体的 profile）',
        }),
        commaList,
      ),
    async run(call) {
      const operations = await import('../../index.ts')
      const commands = others.map(({ usage }) => usage.split(' ')[0] as string)
      return showWrite(call, await operations.install({ ...call.options, profiles: call.flags.profile, commands }))
    },
  })
}

export const uninstall = command({
  usage: 'uninstall',
  summary: { en: 'Remove the plugin and its commands from the host', zh: '从宿主中移除插件及其命令' },
  examples: ['uninstall'],
  writes: true,
  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.uninstall(call.options))
  },
})
