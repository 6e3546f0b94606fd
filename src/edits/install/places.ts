// Where the copies of this package go: one for the whole home, and one in each profile that would not load that.

import fs from 'node:fs'
import path from 'node:path'
import { failure, orNothing } from '../../errors.ts'
import { folderInProfile, installedFolder, linkToCopyIn, OUR_PACKAGE, WEB_BUNDLE } from '../../home/bundles.ts'
import { profileDirs } from '../../home/layers.ts'
import { valueAt } from '../../json.ts'
import { phrase } from '../../text/phrase.ts'
import type { Vault } from '../../write/vault.ts'
import type { Part } from '../../write/write.ts'
import { isCurrent, planCopy, planCopyRemoval } from './package-copy.ts'
import { bundlesOf, isLauncher, type Profile, profileAt } from './profiles.ts'

const DESKTOP_PROFILE = 'desktop'
const NOTHING: Part = { changes: [], storeEdits: [] }

const managedUpgraded = phrase<{ profile: string }>('setup/managed-upgraded', ({ profile }) => ({
  en: `The profile ${profile} has its own copy from \`dsh plugin add\`, which was upgraded too. The host's package manager may put its own version back: then run \`install\` again.`,
  zh: `profile ${profile} 有一份由 \`dsh plugin add\` 安装的副本，已一并升级。宿主的包管理器可能会换回它记录的版本，届时请重新运行 \`install\`。`,
}))
const managedLeft = phrase<{ profile: string }>('setup/managed-left', ({ profile }) => ({
  en: `The copy in the profile ${profile} belongs to the host's package manager, so it was only switched off. The host's \`dsh plugin --profile <name> remove dsh-surgeon\` deletes it.`,
  zh: `profile ${profile} 中的副本由宿主的包管理器管理，因此只是停用了它。可用宿主的 \`dsh plugin --profile <name> remove dsh-surgeon\` 删除。`,
}))
const foreignLeft = phrase<{ profile: string; place: string }>('setup/foreign-left', ({ profile, place }) => ({
  en: `${place} in the profile ${profile} is a link or a Git checkout, and was left as it is.`,
  zh: `profile ${profile} 中的 ${place} 是链接或 Git 工作副本，未做改动。`,
}))

const dirOf = ({ file }: Profile): string => path.dirname(file)

/** `dsh plugin add` has recorded the package, so its copy is the package manager's. */
function isManaged({ manifest }: Profile): boolean {
  return valueAt(manifest, ['dependencies', OUR_PACKAGE]) !== undefined
}

/** What holds a profile's copy, if that is not ours to write to. A link may lead into a package store. */
function foreignPlaceIn(dir: string): string | undefined {
  const folder = folderInProfile(dir)
  return linkToCopyIn(dir) ?? (fs.existsSync(path.join(folder, '.git')) ? folder : undefined)
}

/**
 * anywhere-labs' desktop app takes a plugin only from the profile's own `node_modules`, and does not start without it.
 * It makes the profile `desktop`, and can be switched to any other that has the web app.
 */
function mayRunInDesktopApp(home: string, profile: Profile): boolean {
  if (!fs.existsSync(path.join(home, 'profiles', DESKTOP_PROFILE))) return false
  return [DESKTOP_PROFILE, 'web'].includes(profile.name) || bundlesOf(profile).includes(WEB_BUNDLE)
}

async function planOwnCopy(vault: Vault, home: string, profile: Profile, isChosen: boolean): Promise<Part> {
  const folder = folderInProfile(dirOf(profile))
  const needsOwn = mayRunInDesktopApp(home, profile)
  const real = orNothing(() => fs.realpathSync(folder))
  const getsHomeCopy = real === undefined || real === orNothing(() => fs.realpathSync(installedFolder(home)))
  if (getsHomeCopy && !needsOwn) return NOTHING
  const place = foreignPlaceIn(dirOf(profile))
  if (place === undefined) {
    const part = await planCopy(vault, home, folder)
    const isNews = isManaged(profile) && part.changes.length > 0
    return { ...part, notes: isNews ? [managedUpgraded({ profile: profile.name })] : [] }
  }
  if (!getsHomeCopy && isCurrent(folder)) return NOTHING
  if (!isChosen) return { ...NOTHING, notes: [foreignLeft({ profile: profile.name, place })] }
  throw failure('not-allowed', {
    en: `The profile ${profile.name} looks for the plugin in ${place}, which is a link or a Git checkout and is not ours to overwrite. Nothing was changed. Remove it with the host's \`dsh plugin --profile <name> remove dsh-surgeon\` or move it away, and run this again. --profile installs for other profiles only.`,
    zh: `profile ${profile.name} 会在 ${place} 中查找插件，而它是链接或 Git 工作副本，本工具不会覆盖。未做任何更改。请用宿主的 \`dsh plugin --profile <name> remove dsh-surgeon\` 删除它，或把它移走，然后重新运行。也可以用 --profile 只为其他 profile 安装。`,
  })
}

/** An upgrade also reaches the profiles that load the package already and were not `chosen` this time. */
export async function planCopies(vault: Vault, home: string, chosen: readonly Profile[]): Promise<Part[]> {
  const others = profileDirs(home)
    .map(profileAt)
    .filter((profile) => isLauncher(profile) || bundlesOf(profile).includes(OUR_PACKAGE))
    .filter((profile) => !chosen.some(({ file }) => file === profile.file))
  const parts = [await planCopy(vault, home, installedFolder(home))]
  for (const profile of [...chosen, ...others])
    parts.push(await planOwnCopy(vault, home, profile, chosen.includes(profile)))
  return parts
}

function planOwnCopyRemoval(profile: Profile): Part {
  const folder = folderInProfile(dirOf(profile))
  if (!fs.existsSync(folder)) return NOTHING
  if (isManaged(profile)) return { ...NOTHING, notes: [managedLeft({ profile: profile.name })] }
  const place = foreignPlaceIn(dirOf(profile))
  return place === undefined
    ? planCopyRemoval(folder)
    : { ...NOTHING, notes: [foreignLeft({ profile: profile.name, place })] }
}

export function planCopiesRemoval(home: string): Part[] {
  return [...profileDirs(home).map(profileAt).map(planOwnCopyRemoval), planCopyRemoval(installedFolder(home))]
}
