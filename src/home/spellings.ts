import fs from 'node:fs'
import path from 'node:path'
import { homeFrom } from './locate.ts'

/** Only the native call sees through a `subst` drive and a short name. Some virtual drives refuse it. */
function realFolder(dir: string): string {
  for (const resolve of [fs.realpathSync.native, fs.realpathSync]) {
    try {
      return resolve(dir)
    } catch {}
  }
  return dir
}

function foldersAbove(file: string): string[] {
  const parent = path.dirname(file)
  return parent === file ? [] : [parent, ...foldersAbove(parent)]
}

/** The homes that a host takes when it is started from this environment, or from one without `DSH_HOME`. */
function usualHomes(): string[] {
  return [homeFrom(process.env.DSH_HOME), homeFrom(undefined)]
}

/** The paths by which a host may know a file: as given, with its links resolved up to each level, and through `homes`. */
export function spellingsOf(file: string, homes: readonly string[] = usualHomes()): string[] {
  const given = path.resolve(file)
  const real = path.join(realFolder(path.dirname(given)), path.basename(given))
  const entrances = homes
    .flatMap((home) => [home, path.join(home, 'sessions')])
    .map((dir) => ({ dir, leadsTo: realFolder(dir) }))
  const spellings = new Set([given, real])
  for (const known of [...spellings]) {
    for (const folder of foldersAbove(known)) {
      const [resolved, rest] = [realFolder(folder), path.relative(folder, known)]
      spellings.add(path.join(resolved, rest))
      for (const { dir, leadsTo } of entrances) if (leadsTo === resolved) spellings.add(path.join(dir, rest))
    }
  }
  return [...spellings]
}
