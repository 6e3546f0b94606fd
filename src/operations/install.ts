import { planCopies, planCopiesRemoval } from '../edits/install/places.ts'
import { chooseProfiles, planInstall, planUninstall } from '../edits/install/profiles.ts'
import { failure } from '../errors.ts'
import { NEWEST_FORMAT } from '../log/events.ts'
import type { WriteReport } from '../write/outcome.ts'
import { type WriteOptions, write } from '../write/write.ts'

export interface InstallOptions extends WriteOptions {
  /** The profiles to load the plugin in. Default: all that run agents. */
  profiles?: readonly string[] | undefined
  /** The commands that the host's launcher is to run, as in `dsh doctor`. Default: `doctor` and `repair`. */
  commands?: readonly string[] | undefined
}

/** Copies this package into the home, and switches its plugin on. Run it again to upgrade. */
export function install(options: InstallOptions = {}): Promise<WriteReport> {
  return write({ command: 'install', repeatable: true }, options, async ({ context: { home, host } }, vault) => {
    if (host.format < NEWEST_FORMAT && host.origin !== 'guess')
      throw failure('unsupported', { en: 'The plugin needs a v4 host.', zh: '插件需要 v4 宿主。' })
    const chosen = chooseProfiles(home.base, options.profiles)
    const profiles = await planInstall(vault, home.base, chosen, options.commands ?? ['doctor', 'repair'])
    // The package comes first, so that no profile names it before it is there.
    return { parts: [...(await planCopies(vault, home.base, chosen)), profiles] }
  })
}

/** Takes the plugin, its commands and the copies of this package out of the home. */
export function uninstall(options: WriteOptions = {}): Promise<WriteReport> {
  return write({ command: 'uninstall', repeatable: true }, options, async ({ context: { home } }, vault) => ({
    // The package goes last, once no profile names it.
    parts: [await planUninstall(vault, home.base), ...planCopiesRemoval(home.base)],
  }))
}
