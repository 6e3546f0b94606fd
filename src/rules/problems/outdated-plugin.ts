import fs from 'node:fs'
import path from 'node:path'
import { orNothing } from '../../errors.ts'
import { bundlesNamedIn, OUR_PACKAGE } from '../../home/bundles.ts'
import { manifestIn } from '../../home/host-traces.ts'
import { profileDirs } from '../../home/layers.ts'
import { readSideFile } from '../../home/side-file.ts'
import { brief, dict } from '../../json.ts'
import { NEWEST_FORMAT } from '../../log/events.ts'
import { problem } from '../problem.ts'
import { plainly, rule } from '../rule.ts'

const stopsHost = rule<{ profile: string; folder: string; version: string }>({
  id: 'outdated-plugin/stops-host',
  effect: { is: 'refused', takesDown: 'root' },
  hostError: 'This profile has no profileContext service.',
  message: ({ profile, folder, version }) =>
    plainly({
      en: `The profile ${profile} loads dsh-surgeon ${version} from ${folder}, and that copy keeps this host from starting`,
      zh: `profile ${profile} 会从 ${folder} 加载 dsh-surgeon ${version}，而这份副本会使当前宿主无法启动`,
    }),
})

/** The folder from which the profile loads our plugin, if it does. */
function pluginFolderOf(profileDir: string): string | undefined {
  const text = orNothing(() => readSideFile(path.join(profileDir, 'package.json')))?.text ?? ''
  return bundlesNamedIn(text, profileDir)
    .find(({ name, isForLauncher }) => name === OUR_PACKAGE && !isForLauncher)
    ?.folders.find((folder) => fs.existsSync(path.join(folder, 'package.json')))
}

export const outdatedPlugin = problem({
  code: 'outdated-plugin',
  title: {
    en: 'An earlier release of the dsh-surgeon plugin stops this host',
    zh: '旧版的 dsh-surgeon 插件导致当前宿主无法启动',
  },
  cause: {
    en: 'The plugin was installed for a v4 host, and an older host now uses the home. Earlier releases of the plugin fail there, where later ones turn themselves off.',
    zh: '插件是为 v4 宿主安装的，而现在使用这个主目录的是更旧的宿主。旧版插件在这种宿主上会出错，新版则会自行停用。',
  },
  cost: {
    en: 'The host does not start with any profile that loads the plugin.',
    zh: '凡是加载该插件的 profile，宿主都无法启动。',
  },
  remedy: {
    en: '`uninstall` takes the plugin out. To keep it for a v4 host that shares the home, `install --host v4` upgrades the copy.',
    zh: '`uninstall` 会移除该插件。如果还有 v4 宿主共用这个主目录、需要保留插件，可用 `install --host v4` 升级这份副本。',
  },
  hostErrors: [/has no profileContext service|没有 profileContext 服务/],
  inspectHome({ dir }, host, report) {
    if (dir === undefined || host.format >= NEWEST_FORMAT) return
    for (const profileDir of profileDirs(dir)) {
      const folder = pluginFolderOf(profileDir)
      if (folder === undefined) continue
      const { version, dshSurgeon } = manifestIn(folder)
      if (dict(dshSurgeon).idlesOnOlderHosts === true) continue
      report(stopsHost, { profile: path.basename(profileDir), folder, version: brief(version) }, { fix: ['uninstall'] })
    }
  },
})
