import fs from 'node:fs'
import { ifPresent, messageOf } from '../errors.ts'
import { revisionOf } from '../frames/source.ts'
import { brief } from '../json.ts'
import { LIMITS } from '../limits.ts'
import type { Phrase } from '../text/phrase.ts'
import { BadSetting } from './bad-setting.ts'

// The one reader of the files around the logs: stores, settings, manifests, expectations, and our own records and caches.

export interface SideFile {
  path: string
  /** Without its byte-order mark. */
  text: string
  hasMark: boolean
  revision: string
}

/** Opening a FIFO waits for ever, and not even Ctrl-C ends that. */
export function requireRegular(path: string): fs.BigIntStats | undefined {
  const stats = ifPresent(() => fs.statSync(path, { bigint: true, throwIfNoEntry: false }))
  if (stats && !stats.isFile()) throw new BadSetting(path, { kind: 'not-a-file' })
  return stats
}

/** `undefined` if there is no such file. */
export function readSideFile(path: string, limit: number = LIMITS.settingsBytes): SideFile | undefined {
  const stats = requireRegular(path)
  if (!stats) return undefined
  if (stats.size > limit) throw new BadSetting(path, { kind: 'too-large', limit })
  const bytes = fs.readFileSync(path)
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes)
    return { path, text, hasMark: bytes.toString('utf8', 0, 3) === '\ufeff', revision: revisionOf(stats) }
  } catch {
    const [readable = ''] = bytes.toString().split('\ufffd', 1)
    throw new BadSetting(path, { kind: 'not-utf8', line: readable.split('\n').length })
  }
}

/** `undefined` if there is no such file. */
export function readJsonFile(path: string, limit?: number): unknown {
  const file = readSideFile(path, limit)
  try {
    return file && JSON.parse(file.text)
  } catch (error) {
    throw new BadSetting(path, { kind: 'not-json', detail: brief(messageOf(error)) })
  }
}

/** For a file that we can do without. `faults` gets the cause. */
export function unlessBad<T>(read: () => T, faults?: Phrase[]): T | undefined {
  try {
    return read()
  } catch (error) {
    if (!(error instanceof BadSetting)) throw error
    faults?.push(error.words)
    return undefined
  }
}
