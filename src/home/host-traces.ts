// What hosts leave in a home when they start. None of them writes down its version, so each trace tells only a part.

import fs from 'node:fs'
import path from 'node:path'
import { orNothing } from '../errors.ts'
import { type Dict, dict, name } from '../json.ts'
import { type Host, readHost } from './host.ts'
import { readJsonFile } from './side-file.ts'

const SCOPE = 'profiles/node_modules/@deepseek-ai'
export const LINKED_MANIFEST = `${SCOPE}/dsh/package.json`

/** The last start of one profile. */
export interface Start {
  profile: string
  /** Relative to the home, as all files here are. Every host rewrites it at every start. */
  file: string
  time: number
}

/** Hosts up to 0.1.5 link their packages into the home. They renew a link only if it points elsewhere. */
export interface Link {
  file: string
  time: number
  /** `undefined` if the installation is gone. */
  host: Host | undefined
  /** `redact` wrote it, to say which host the original home had. */
  isRecord: boolean
}

/** A trace that cannot be read is no trace. */
export function manifestIn(dir: string): Readonly<Dict> {
  return dict(orNothing(() => readJsonFile(path.join(dir, 'package.json'))))
}

export function statOf(file: string): fs.Stats | undefined {
  return orNothing(() => fs.statSync(file, { throwIfNoEntry: false }))
}

/** The newest first. */
export function startsIn(home: string): Start[] {
  const profiles = path.join(home, 'profiles')
  return ((statOf(profiles) && orNothing(() => fs.readdirSync(profiles))) ?? [])
    .flatMap((profile) => {
      const file = `profiles/${profile}/cordis.yml`
      const stats = profile.startsWith('.') ? undefined : statOf(path.join(home, file))
      return stats ? { profile, file, time: stats.mtimeMs } : []
    })
    .sort((a, b) => b.time - a.time)
}

export function linkIn(home: string): Link | undefined {
  // The executable from PyPI has no `dsh` package, and writes folders in the place of links.
  const links = ['dsh', 'dsh-base'].flatMap((packageName) => {
    const file = `${SCOPE}/${packageName}`
    const stats = orNothing(() => fs.lstatSync(path.join(home, file), { throwIfNoEntry: false }))
    if (!stats) return []
    const manifest = manifestIn(path.join(home, file))
    const host = readHost(name(manifest.version) ?? '', 'installed')
    const isByExecutable = 'moduleFallback' in dict(manifest.dsh)
    return { file, time: stats.mtimeMs, host, isRecord: manifest.redacted === true, isByExecutable }
  })
  return links.find(({ isByExecutable }) => isByExecutable) ?? links[0]
}

/** Hosts from 0.1.2 to 0.1.5 make this folder in the profile that they start, and v4 hosts remove it. */
export function hasFallbackFolder(home: string, { profile }: Start): boolean {
  return fs.existsSync(path.join(home, 'profiles', profile, '.dsh-module-fallback'))
}

/** A v4 host renames `settings.yaml` once it has taken it over. An older host would make it again. */
export function importedSettings(home: string): string | undefined {
  const file = 'settings.yaml.imported'
  return fs.existsSync(path.join(home, file)) && !fs.existsSync(path.join(home, 'settings.yaml')) ? file : undefined
}

/** Such a profile runs one of our commands and nothing of the host's. */
export function isLauncherProfile(home: string, profile: string): boolean {
  return /^[\w-]+$/.test(profile) && manifestIn(path.join(home, 'profiles', profile)).dshSurgeonLauncher === 1
}

/** False for a demo, and for a copy of the logs. */
export function wasEverServed(home: string): boolean {
  return linkIn(home)?.isRecord === false || startsIn(home).some(({ profile }) => !isLauncherProfile(home, profile))
}
