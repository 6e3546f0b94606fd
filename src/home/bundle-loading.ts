// What a host makes of one bundle, as far as files show it. No code of a plugin is run.

import fs from 'node:fs'
import { createRequire, isBuiltin } from 'node:module'
import path from 'node:path'
import { orNothing } from '../errors.ts'
import { isDict, name, names, valueAt } from '../json.ts'
import { BadSetting } from './bad-setting.ts'
import { BUNDLE_LIST, packageFolders } from './bundles.ts'
import type { Host } from './host.ts'
import { manifestIn } from './host-traces.ts'
import { type PatchRow, patchRows } from './layers.ts'
import { excludesHost } from './version-range.ts'
import { parseYaml, readTextFile } from './yaml-file.ts'

export const HOST_SCOPE = '@deepseek-ai/'

export interface PatchFile {
  file: string
  rows: PatchRow[]
}

/** A v4 host skips a bundle with a fault and warns. An older host stops. */
export type BundleFault = 'missing' | 'not-a-bundle' | 'bad-patch'

export interface LoadedBundle {
  name: string
  folder?: string
  fault?: BundleFault
  /** Empty if the host skips the bundle. */
  patches: PatchFile[]
}

/** `undefined` if the host would not take the file for a patch. */
export async function readPatchFile(file: string): Promise<PatchFile | undefined> {
  try {
    const { value } = await parseYaml(readTextFile(file))
    return Array.isArray(value) && value.every(isDict) ? { file, rows: patchRows(value) } : undefined
  } catch (error) {
    if (error instanceof BadSetting) return undefined
    throw error
  }
}

/** The bundles that a profile's manifest lists. */
export function bundlesOf(profileDir: string): string[] {
  return names(valueAt(manifestIn(profileDir), BUNDLE_LIST))
}

/** Where the host looks for packages: in its own installation, if the home links to it, and then in the profile. */
function anchorsOf(profileDir: string): string[] {
  const linked = path.join(path.dirname(profileDir), 'node_modules', HOST_SCOPE, 'dsh')
  return [orNothing(() => fs.realpathSync(linked)) ?? [], profileDir].flat()
}

export async function loadBundle(profileDir: string, bundle: string, host: Host): Promise<LoadedBundle> {
  const folder = anchorsOf(profileDir)
    .flatMap((anchor) => packageFolders(anchor, bundle))
    .find((candidate) => fs.existsSync(path.join(candidate, 'package.json')))
  if (folder === undefined) return { name: bundle, fault: 'missing', patches: [] }
  const skipped = { name: bundle, folder, patches: [] }
  const declared = valueAt(manifestIn(folder), ['dsh', 'bundle', 'patch'])
  if (declared === undefined) return { ...skipped, fault: 'not-a-bundle' }
  if (await excludesHost(folder, profileDir, host)) return skipped
  const patches: PatchFile[] = []
  for (const file of [declared].flat()) {
    const patch = name(file) === undefined ? undefined : await readPatchFile(path.join(folder, String(file)))
    if (!patch) return { ...skipped, fault: 'bad-patch' }
    patches.push(patch)
  }
  return { name: bundle, folder, patches }
}

/** Whether the plugin that a row of `patchFile` names is nowhere to be found. The host's own packages are out of sight. */
export function isGone(plugin: string, patchFile: string, profileDir: string): boolean {
  if (path.isAbsolute(plugin) || /^\.\.?\//.test(plugin))
    return !fs.existsSync(path.resolve(path.dirname(patchFile), plugin))
  if (plugin.startsWith(HOST_SCOPE) || /[:#]/.test(plugin) || isBuiltin(plugin)) return false
  return [...anchorsOf(profileDir), path.dirname(fs.realpathSync(patchFile))].every((anchor) => {
    try {
      createRequire(path.resolve(anchor, 'package.json')).resolve(plugin)
      return false
    } catch (error) {
      // A package that is there, and offers nothing to `require`, has another code.
      return (error as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND'
    }
  })
}
