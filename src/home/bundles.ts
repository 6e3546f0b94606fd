// The packages that a profile needs in order to start, and where the host looks for them.

import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { orNothing } from '../errors.ts'
import { dict, names, parseJson, valueAt } from '../json.ts'

export const OUR_PACKAGE = 'dsh-surgeon'
export const WEB_BUNDLE = '@deepseek-ai/dsh-web-app'

/** Where a profile's manifest lists its bundles. */
export const BUNDLE_LIST = ['dsh', 'profile', 'bundles']

export interface NamedBundle {
  name: string
  /**
   * The host takes the first of these folders that holds a `package.json`. Before them it looks in its own installation,
   * which the home does not show.
   */
  folders: string[]
  /** The profile runs one of our commands. It loads our launcher from its patch file, and does not load the plugin. */
  isForLauncher: boolean
}

/** Where `install` puts its copy of this package, so that every profile of the home finds it by name. */
export function installedFolder(home: string): string {
  return path.join(home, 'profiles', 'node_modules', OUR_PACKAGE)
}

/** A profile loads a package from here before any other place in the home. The host's `dsh plugin add` installs here. */
export function folderInProfile(profileDir: string, packageName = OUR_PACKAGE): string {
  return path.join(profileDir, 'node_modules', packageName)
}

/** The link that stands in the place of a profile's own copy of this package, or of the folder around it. */
export function linkToCopyIn(profileDir: string): string | undefined {
  const folder = folderInProfile(profileDir)
  return [path.dirname(folder), folder].find((place) => orNothing(() => fs.lstatSync(place))?.isSymbolicLink())
}

/** The folders in which Node looks for a package on behalf of the files in `dir`, the nearest first. */
export function packageFolders(dir: string, packageName: string): string[] {
  const places = createRequire(path.resolve(dir, 'package.json')).resolve.paths(OUR_PACKAGE) ?? []
  return places.map((place) => path.join(place, packageName))
}

/** The bundles that the manifest of the profile in `profileDir` names. It reads no file, so the text may be a planned one. */
export function bundlesNamedIn(manifestText: string, profileDir: string): NamedBundle[] {
  const manifest = dict(parseJson(manifestText))
  const named = (bundle: string, isForLauncher: boolean): NamedBundle => ({
    name: bundle,
    folders: packageFolders(profileDir, bundle),
    isForLauncher,
  })
  return [
    ...names(valueAt(manifest, BUNDLE_LIST)).map((bundle) => named(bundle, false)),
    ...(manifest.dshSurgeonLauncher === 1 ? [named(OUR_PACKAGE, true)] : []),
  ]
}
