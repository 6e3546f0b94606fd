import fs from 'node:fs'
import path from 'node:path'
import { failure } from '../errors.ts'
import { loadCodecs } from '../frames/load.ts'
import type { Encoding } from '../frames/read.ts'
import { Attachments } from './attachments.ts'
import { type Config, readConfig } from './config.ts'
import type { LiveHost } from './live-host.ts'
import { encodeId, logFileName, projectKey } from './names.ts'
import { chooseRoot, rootEncoding } from './root.ts'
import { type Discovery, discoverSessions, holdsProjects, preferEncoding, type SessionEntry } from './sessions.ts'
import { Stores } from './stores.ts'

/** A home as found on disk, or a stray log standing in for one. */
export interface Home extends Discovery {
  /** `undefined` for a stray log. */
  dir: string | undefined
  /** What paths in the journal are relative to. */
  base: string
  root: string
  /** Where backups and the journal live. */
  vault: string
  /** The one encoding that the host accepts in this root. */
  encoding: Encoding
  config: Config
  stores: Stores
  attachments: Attachments
}

export async function openHome(dir: string, presets?: readonly string[], live: LiveHost = {}): Promise<Home> {
  if (!fs.existsSync(dir)) {
    throw failure('not-found', {
      en: `There is no home at ${dir}. Name yours with --home or DSH_HOME.`,
      zh: `${dir} 处没有主目录。请用 --home 或 DSH_HOME 指定。`,
    })
  }
  const [onDisk] = await Promise.all([readConfig(dir, presets), loadCodecs()])
  const catalog = live.presets ? new Map(Object.entries(live.presets)) : onDisk.catalog
  const config = { ...onDisk, catalog, maxMembers: live.maxMembers ?? onDisk.maxMembers }
  const root = live.root ?? chooseRoot(dir, config.persistence)
  if (!fs.existsSync(root) && holdsProjects(dir)) {
    throw failure('usage', {
      en: `${dir} is a sessions root. The home is the folder above it.`,
      zh: `${dir} 是会话根目录，它的上一级文件夹才是主目录。`,
    })
  }
  const found = discoverSessions(root)
  const encoding = live.encoding ?? rootEncoding(root, config.persistence, found.sessions)
  const sessions = found.sessions.map((entry) => preferEncoding(entry, encoding))
  const [vault, stores, attachments] = [path.join(dir, 'surgeon'), new Stores(dir), new Attachments(dir)]
  return { ...found, sessions, dir, base: dir, root, vault, encoding, config, stores, attachments }
}

export async function strayHome(entry: SessionEntry, presets?: readonly string[]): Promise<Home> {
  await loadCodecs()
  return {
    dir: undefined,
    base: entry.dir,
    root: entry.dir,
    vault: `${entry.log.path}.surgeon`,
    encoding: entry.log.encoding,
    sessions: [entry],
    unlistable: [],
    config: await readConfig(undefined, presets),
    stores: new Stores(undefined),
    attachments: new Attachments(entry.dir),
  }
}

/** Where the host expects a session's log. */
export function logPathFor(home: Home, id: string, cwd: string | undefined, format: number): string {
  return path.join(home.root, projectKey(cwd), encodeId(id), logFileName(format, home.encoding))
}
