// What a home is like between two moves.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { doctor, type Finding } from '../../src/index.ts'
import { readLogs, type StoredLog } from './logs.ts'

/** Stands for the home where a session's id is expected. */
export const WHOLE_HOME = 'the home'

export interface HomeState {
  logs: StoredLog[]
  /** The errors that `doctor` finds, by session. The real host has its say at the end of the sequence. */
  faults: Map<string, Finding[]>
  /** A fingerprint of each file outside our own folder. */
  files: Map<string, string>
}

export function fingerprints(home: string): Map<string, string> {
  const files = new Map<string, string>()
  for (const entry of fs.readdirSync(home, { recursive: true, withFileTypes: true })) {
    const file = path.join(entry.parentPath, entry.name)
    const name = path.relative(home, file)
    // Taking a session's lock creates its empty lock file.
    if (!entry.isFile() || name.startsWith(`surgeon${path.sep}`) || entry.name === 'session.lock') continue
    // An installed package is too large to read after every command.
    if (name.includes('node_modules')) files.set(name, String(fs.statSync(file).mtimeMs))
    else files.set(name, createHash('sha256').update(fs.readFileSync(file)).digest('hex'))
  }
  return files
}

export function changedFiles(before: Map<string, string>, after: Map<string, string>): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter((name) => before.get(name) !== after.get(name))
}

export async function stateOf(home: string): Promise<HomeState> {
  const { findings, sessions } = await doctor([], { home })
  const faults = new Map<string, Finding[]>()
  for (const { id, findings: found } of [{ id: WHOLE_HOME, findings }, ...sessions]) {
    const errors = found.filter(({ severity }) => severity === 'error')
    if (errors.length > 0) faults.set(id, errors)
  }
  return { logs: readLogs(home), faults, files: fingerprints(home) }
}
