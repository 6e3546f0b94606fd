// The releases of the host that a package asks for.

import path from 'node:path'
import { orNothing } from '../errors.ts'
import { dict, list, valueAt } from '../json.ts'
import { RELEASES, USUAL_RELEASE } from '../releases.ts'
import type { Host } from './host.ts'
import { manifestIn } from './host-traces.ts'
import { readJsonFile } from './side-file.ts'

type Build = Pick<Host, 'format' | 'release'>

/** A v4 host goes on without a bundle that it cannot use. An older host checks no range, and stops at any fault. */
export function skipsBundles({ format }: Pick<Host, 'format'>): boolean {
  return format >= 4
}

/** A v4 host does not load a package that asks for another release, unless the profile exempts that version of it. */
export async function excludesHost(folder: string, profileDir: string, host: Build): Promise<boolean> {
  const manifest = manifestIn(folder)
  const engine = valueAt(manifest, ['engines', 'dsh'])
  const peers = Object.entries(dict(manifest.peerDependencies)).filter(([peer]) => /^@deepseek-ai\/dsh(-|$)/.test(peer))
  const ranges = engine === undefined ? peers.map(([, range]) => range) : [engine]
  const stated = ranges.map(String).filter((range) => !/^workspace:[\^~*]$/.test(range))
  if (!skipsBundles(host) || stated.length === 0) return false
  const { default: semver } = await import('semver')
  const release = host.release ?? USUAL_RELEASE
  const bare = (version: unknown): string | undefined => semver.coerce(String(version))?.version
  const version = semver.valid(release) ?? bare(release) ?? release
  if (stated.every((range) => semver.satisfies(version, range, { includePrerelease: true }))) return false
  const exemptions = dict(orNothing(() => readJsonFile(path.join(profileDir, 'compatibility.json'))))
  return !list(exemptions[`${manifest.name}@${manifest.version}`]).some((exempt) => bare(exempt) === bare(release))
}

/** Whether the usual release and every later one would skip the package. */
export async function excludesCurrentHosts(folder: string, profileDir: string): Promise<boolean> {
  for (const { format, name } of RELEASES.slice(RELEASES.findIndex((row) => row.name === USUAL_RELEASE)))
    if (!(await excludesHost(folder, profileDir, { format, release: name }))) return false
  return true
}
