import path from 'node:path'
import { type BundleHarm, bundleHarms } from '../../home/bundle-harm.ts'
import { profileDirs } from '../../home/layers.ts'
import { brief } from '../../json.ts'
import type { Text } from '../../text/text.ts'
import { problem } from '../problem.ts'
import { plainly, rule } from '../rule.ts'

const CAUSES: Record<BundleHarm['kind'], (subject: string) => Text> = {
  missing: () => ({ en: 'it is not installed', zh: '它没有安装' }),
  'not-a-bundle': (folder) => ({
    en: `the package in ${folder} declares no patch file`,
    zh: `${folder} 中的软件包没有声明补丁文件`,
  }),
  'bad-patch': (folder) => ({
    en: `its patch file in ${folder} is missing or malformed`,
    zh: `它在 ${folder} 中的补丁文件缺失或格式有误`,
  }),
  'plugin-gone': (plugin) => ({ en: `it loads ${plugin}, which is gone`, zh: `它要加载的 ${plugin} 已不存在` }),
  'row-off': (row) => ({
    en: `it turns off the host's plugin "${row}", and loads nothing in its place`,
    zh: `它关闭了宿主的插件“${row}”，却没有加载任何替代品`,
  }),
  'no-root': (row) => ({
    en: `it replaces the settings of "${row}" and names no folder for sessions`,
    zh: `它替换了“${row}”的设置，却没有指定会话文件夹`,
  }),
  'other-root': (root) => ({
    en: `it sends the host to ${root}, which holds none of them`,
    zh: `它让宿主改用 ${root}，而那里没有任何会话`,
  }),
  'old-copy': (folder) => ({
    en: `${folder} takes the place of the host's own package, and is for another release`,
    zh: `${folder} 顶替了宿主自带的软件包，而它是为其他版本准备的`,
  }),
}

const stopsProfile = rule<BundleHarm & { profile: string; manifest: string }>({
  id: 'stale-bundle/stops-profile',
  variant: ({ kind }) => kind,
  effect: ({ stops }) => ({ is: 'refused', takesDown: stops === 'start' ? 'root' : 'list' }),
  message({ kind, bundle, subject, stops, profile, manifest }) {
    const cause = CAUSES[kind](subject)
    const harm = stops === 'start' ? { en: 'starting', zh: '启动' } : { en: 'listing your sessions', zh: '列出会话' }
    // The copy is loaded whether or not the bundle that brought it is on.
    const cure =
      kind === 'old-copy'
        ? {
            en: `Update or remove ${bundle} with the host's \`dsh plugin\`, or move that folder away`,
            zh: `请用宿主的 \`dsh plugin\` 更新或删除 ${bundle}，或把该文件夹移走`,
          }
        : {
            en: `To turn it off, take it out of dsh.profile.bundles in ${manifest}`,
            zh: `要停用它，请把它从 ${manifest} 的 dsh.profile.bundles 中删去`,
          }
    return plainly({
      en: `${bundle} keeps the profile ${profile} from ${harm.en}: ${cause.en}. ${cure.en}`,
      zh: `${bundle} 导致 profile ${profile} 无法${harm.zh}：${cause.zh}。${cure.zh}`,
    })
  },
})

export const staleBundle = problem({
  code: 'stale-bundle',
  title: {
    en: 'A plugin bundle stops the host or its list of sessions',
    zh: '某个插件 bundle 导致宿主无法启动或无法列出会话',
  },
  cause: {
    en: "A profile names a bundle that is half removed, or was made for another release. It turns off a part of the host, moves the folder of sessions, or brings an old copy of one of the host's packages. A v4 host skips a bundle that it cannot read and only warns, while an older host stops. A fault in a plugin's own code does not show in the files, so `doctor` cannot find that.",
    zh: 'profile 引用的某个 bundle 没有删干净，或者是为其他版本制作的。它关闭了宿主的某个部分、改变了会话文件夹，或带来了宿主软件包的旧副本。v4 宿主会跳过无法读取的 bundle 并只给出警告，更旧的宿主则会停止。插件自身代码中的错误无法从文件看出，因此 `doctor` 发现不了。',
  },
  cost: {
    en: 'With that profile the host does not start, or all sessions seem to be gone. The logs are untouched.',
    zh: '使用该 profile 时宿主无法启动，或者所有会话看起来都消失了。日志本身没有受损。',
  },
  remedy: {
    en: "Update the bundle, or take it out of `dsh.profile.bundles` in the profile's `package.json`, and restart the host. `doctor` names the bundle and the file. The host's `dsh plugin --profile <name> remove <bundle>` also removes the packages that it brought.",
    zh: '更新该 bundle，或把它从 profile 的 `package.json` 的 `dsh.profile.bundles` 中删去，然后重启宿主。`doctor` 会指出是哪个 bundle 和哪个文件。宿主的 `dsh plugin --profile <name> remove <bundle>` 还会一并删除它带来的软件包。',
  },
  hostErrors: [
    // A v4 host quotes the same words when it only skips the bundle.
    /^(?!.*skipping profile bundle).*(cannot resolve profile bundle|declares no dsh\.bundle|failed to (read|parse) overlay .{0,500}node_modules)/,
    /disabling profile plugin row "(session|agent|storage|workspace|webserver)(-(persistence-jsonl|query-sqlite|projection|json|domain))?"/,
    // A damaged store would put the row of workspaces itself on this list.
    /^(?=.*entries did not activate)(?!.*dsh-workspace\): ).*waiting for service: workspaceRegistry/,
    /\$\.root missing required value/,
  ],
  async inspectHome({ dir }, host, report) {
    if (dir === undefined) return
    for (const profileDir of profileDirs(dir)) {
      const place = { profile: path.basename(profileDir), manifest: path.join(profileDir, 'package.json') }
      for (const harm of await bundleHarms(dir, profileDir, host)) {
        const bundle = brief(harm.bundle)
        const subject = harm.kind === 'plugin-gone' ? brief(harm.subject) : harm.subject
        report(stopsProfile, { ...harm, ...place, bundle, subject }, { plugin: bundle })
      }
    }
  },
})
