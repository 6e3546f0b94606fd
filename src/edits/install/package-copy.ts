import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { ifPresent } from '../../errors.ts'
import { readJsonFile } from '../../home/side-file.ts'
import { type Dict, dict, list } from '../../json.ts'
import { makeFolder } from '../../write/commit/disk.ts'

export const PACKAGE = 'dsh-surgeon'

function manifestOf(dir: string): Readonly<Dict> {
  return dict(readJsonFile(path.join(dir, 'package.json')))
}

function ownFolder(dir = path.dirname(fileURLToPath(import.meta.url))): string {
  return manifestOf(dir).name === PACKAGE || dir === path.dirname(dir) ? dir : ownFolder(path.dirname(dir))
}

/** Copies what `from` depends on into `to`, each with its own dependencies inside it, so that no two versions meet. */
function copyDependencies(from: string, to: string, above: readonly string[] = []): void {
  const { dependencies, optionalDependencies } = manifestOf(from)
  const places = createRequire(path.join(from, 'package.json')).resolve.paths(PACKAGE) ?? []
  for (const dependency of Object.keys({ ...dict(dependencies), ...dict(optionalDependencies) })) {
    const found = places.map((place) => path.join(place, dependency)).find((place) => fs.existsSync(place))
    // The binaries of other platforms are optional, and not installed.
    if (found === undefined || above.includes(dependency)) continue
    const [source, target] = [fs.realpathSync(found), path.join(to, 'node_modules', dependency)]
    fs.cpSync(source, target, { recursive: true, filter: (file) => file !== path.join(source, 'node_modules') })
    copyDependencies(source, target, [...above, dependency])
  }
}

/** Where every profile of the home finds it by name. */
export function installedFolder(home: string): string {
  return path.join(home, 'profiles', 'node_modules', PACKAGE)
}

/** A copy, since the folder that this runs from may be a cache of npx. `scratch` must be on the home's file system. */
export function copyPackage(home: string, scratch: string): void {
  const [source, target] = [ownFolder(), installedFolder(home)]
  if (ifPresent(() => fs.realpathSync(target)) === fs.realpathSync(source)) return
  for (const item of ['package.json', ...list(manifestOf(source).files).map(String)])
    fs.cpSync(path.join(source, item), path.join(scratch, item), { recursive: true })
  copyDependencies(source, scratch)
  makeFolder(path.dirname(target))
  ifPresent(() => fs.renameSync(target, `${scratch}.old`))
  fs.renameSync(scratch, target)
}
