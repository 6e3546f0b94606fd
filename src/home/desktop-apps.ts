// The homes that one person may have. The folders of the two community desktop apps were read in their source, and never run.

import fs from 'node:fs'
import { homedir } from 'node:os'
import path from 'node:path'
import { ifPresent, orNothing } from '../errors.ts'
import { dict, name } from '../json.ts'
import { homeFrom } from './locate.ts'
import { realPathOf } from './sessions.ts'
import { readJsonFile } from './side-file.ts'

export type Environment = Readonly<Record<string, string | undefined>>

export interface KnownHome {
  home: string
  /** The desktop app that keeps it, by the name of its repository. */
  app?: string
}

const DATAELEMENT = 'dataelement/dsh-desktop'
const ANYWHERE_LABS = 'anywhere-labs/dsh-desktop'
/** The stable edition and the beta each have their own settings. */
const ANYWHERE_LABS_EDITIONS = ['DSH Desktop', 'DSH Desktop Beta']

/** The user's own folder. If a caller passes an environment that names none, we do not fall back on the real one. */
function userFolder(env: Environment, platform: NodeJS.Platform): string | undefined {
  return env[platform === 'win32' ? 'USERPROFILE' : 'HOME'] || (env === process.env ? homedir() : undefined)
}

/** Electron's `appData`. */
function appDataFolder(user: string, env: Environment, platform: NodeJS.Platform): string {
  if (platform === 'win32') return env.APPDATA || path.join(user, 'AppData', 'Roaming')
  if (platform === 'darwin') return path.join(user, 'Library', 'Application Support')
  return env.XDG_CONFIG_HOME || path.join(user, '.config')
}

/** A folder that cannot be listed may well hold sessions. */
function isInUse(dir: string): boolean {
  return orNothing(() => (ifPresent(() => fs.readdirSync(dir)) ?? []).length > 0) ?? true
}

/** The apps' homes that are there. One that an app has left comes last, since it still holds its sessions. */
function appHomes(user: string, env: Environment, platform: NodeJS.Platform): KnownHome[] {
  const appData = appDataFolder(user, env, platform)
  const states = ANYWHERE_LABS_EDITIONS.map((edition) =>
    dict(orNothing(() => readJsonFile(path.join(appData, edition, 'data-directory', 'state.json')))),
  )
  const recorded = (key: string): string[] => states.flatMap((state) => name(state[key]) ?? [])
  const chosen = [...recorded('activeHome'), path.join(user, '.dsh-beta'), ...recorded('previousHome')]
  return [
    { home: path.join(appData, 'dsh-desktop', 'harness'), app: DATAELEMENT },
    ...chosen.map((home) => ({ home, app: ANYWHERE_LABS })),
  ].filter(({ home }) => path.isAbsolute(home) && !home.includes('\0') && isInUse(home))
}

/** The home that `setting` names, else `$DSH_HOME`, else `~/.dsh`, or if that is absent or empty a desktop app's own. */
export function chooseHome(setting: string | undefined, env: Environment, platform = process.platform): string {
  const [named, user] = [setting ?? env.DSH_HOME, userFolder(env, platform)]
  const usual = homeFrom(named, user)
  if (named?.trim() || user === undefined || isInUse(usual)) return usual
  return path.resolve(appHomes(user, env, platform)[0]?.home ?? usual)
}

/** This person's homes other than `current`, each once. */
export function homesBeside(current: string, env: Environment, platform = process.platform): KnownHome[] {
  const user = userFolder(env, platform)
  if (user === undefined) return []
  const usual = [homeFrom(env.DSH_HOME, user), homeFrom(undefined, user)].filter(isInUse).map((home) => ({ home }))
  const byPlace = new Map<string, KnownHome>()
  for (const known of [...usual, ...appHomes(user, env, platform)]) {
    const place = realPathOf(known.home)
    byPlace.set(place, { ...known, ...byPlace.get(place) })
  }
  byPlace.delete(realPathOf(current))
  return [...byPlace.values()]
}
