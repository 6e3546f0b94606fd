// Which plugins the profiles of a home load, besides the host's own and ours. No code of theirs is run.

import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { orNothing } from '../errors.ts'
import { brief, name, valueAt } from '../json.ts'
import { compose } from './bundle-harm.ts'
import { bundlesOf, HOST_SCOPE, loadBundle, readPatchFile } from './bundle-loading.ts'
import { BUNDLE_LIST, OUR_PACKAGE, packageFolders } from './bundles.ts'
import type { Host } from './host.ts'
import { manifestIn, statOf } from './host-traces.ts'
import { PATCH_FILE, profileDirs } from './layers.ts'

/** Where a plugin is turned on: by a bundle in a profile's manifest, or by a row of the user's own patch file. */
export interface Switch {
  file: string
  bundle?: string
  /** What the row loads, as it is spelled there. */
  row?: string
}

export interface LoadedPlugin {
  name: string
  /** The folders of packages and the single files that rows name. */
  places: Set<string>
  switches: Switch[]
}

function realPath(place: string): string | undefined {
  return orNothing(() => fs.realpathSync(place))
}

/** The name of the package that holds a file or a folder. A loose file in the home or in a profile goes by its path. */
export function ownerOf(place: string, home: string): string {
  const top = realPath(home)
  for (let dir = place; dir !== top && dir !== path.dirname(dir); dir = path.dirname(dir)) {
    if (!fs.existsSync(path.join(dir, 'package.json'))) continue
    const manifest = manifestIn(dir)
    const isProfile = top !== undefined && path.dirname(dir) === path.join(top, 'profiles')
    if (isProfile && valueAt(manifest, BUNDLE_LIST) !== undefined) break
    if (name(manifest.name) !== undefined) return brief(manifest.name)
  }
  return place
}

/** It is neither a part of the host nor this tool. */
export function isThirdParty(owner: string): boolean {
  return !owner.startsWith(HOST_SCOPE) && owner !== OUR_PACKAGE
}

/** The profiles' manifests that name this package as a bundle. */
export function bundleSwitches(home: string, bundle: string): Switch[] {
  return profileDirs(home)
    .filter((dir) => bundlesOf(dir).includes(bundle))
    .map((dir) => ({ file: path.join(dir, 'package.json'), bundle }))
}

function placeOf(specifier: string, patchFile: string, profileDir: string): string | undefined {
  if (specifier.startsWith('file:')) return orNothing(() => fs.realpathSync(fileURLToPath(specifier)))
  if (path.isAbsolute(specifier) || /^\.\.?\//.test(specifier))
    return realPath(path.resolve(path.dirname(patchFile), specifier))
  const packageName = /^(@[^/]+\/)?[^/]+/.exec(specifier)?.[0] ?? specifier
  if (!isThirdParty(packageName)) return undefined
  const folder = [profileDir, path.dirname(realPath(patchFile) ?? patchFile)]
    .flatMap((anchor) => packageFolders(anchor, packageName))
    .find((candidate) => fs.existsSync(path.join(candidate, 'package.json')))
  return folder && realPath(folder)
}

export async function loadedPlugins(home: string, host: Host): Promise<LoadedPlugin[]> {
  const plugins = new Map<string, LoadedPlugin>()
  for (const dir of orNothing(() => profileDirs(home)) ?? []) {
    if (!statOf(dir)?.isDirectory()) continue
    const bundles = await Promise.all(
      bundlesOf(dir)
        .filter(isThirdParty)
        .map((bundle) => loadBundle(dir, bundle, host)),
    )
    const own = await Promise.all([dir, home].map((folder) => readPatchFile(path.join(folder, PATCH_FILE))))
    const rows = compose([], [...bundles, { patches: own.flatMap((patch) => patch ?? []) }])
    for (const { options, file, insertedBy: bundle } of rows.values()) {
      const specifier = name(options.name)
      if (specifier === undefined || file === undefined || options.disabled === true) continue
      const place = placeOf(specifier, file, dir)
      const owner = place && ownerOf(place, home)
      if (!place || !owner || !isThirdParty(owner)) continue
      const plugin = plugins.get(owner) ?? { name: owner, places: new Set(), switches: [] }
      const found = bundle ? { file: path.join(dir, 'package.json'), bundle } : { file, row: brief(specifier) }
      if (!plugin.switches.some((known) => JSON.stringify(known) === JSON.stringify(found))) plugin.switches.push(found)
      plugin.places.add(place)
      plugins.set(owner, plugin)
    }
  }
  return [...plugins.values()]
}
