// Commits and recoveries of small text files, with no log and no diagnosis.
import fs from 'node:fs'
import path from 'node:path'
import { currentRevision } from '../../src/home/file-state.ts'
import { wordingOf } from '../../src/text/phrase.ts'
import { type Change, commit, secure } from '../../src/write/commit/commit.ts'
import { recover } from '../../src/write/commit/recover.ts'
import { stageText } from '../../src/write/stage.ts'
import { Vault } from '../../src/write/vault.ts'
import { scratch } from './scratch.ts'

/** Texts by path below `sessions/`. `undefined` stands for no file. */
export type Files = Record<string, string | undefined>

export const fileIn = (home: string, name: string) => path.join(home, 'sessions', name)

export function homeWith(files: Files): string {
  const home = scratch()
  fs.mkdirSync(path.join(home, 'sessions'))
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(fileIn(home, name)), { recursive: true })
    fs.writeFileSync(fileIn(home, name), text as string)
  }
  return home
}

export const namesIn = (dir: string) =>
  fs.existsSync(dir) ? fs.readdirSync(dir, { recursive: true, encoding: 'utf8' }).sort() : []

export function filesIn(home: string): Files {
  const isData = (name: string) => !name.endsWith('.lock') && fs.statSync(fileIn(home, name)).isFile()
  const names = namesIn(fileIn(home, '')).filter(isData)
  return Object.fromEntries(names.map((name) => [name, fs.readFileSync(fileIn(home, name), 'utf8')]))
}

/** What lies in the operations' folders, without their ids. */
export const keptIn = (home: string) =>
  namesIn(path.join(home, 'surgeon/operations')).map((name) => name.replace(/^[^/\\]+/, '*'))

export async function withVault<T>(home: string, work: (vault: Vault) => Promise<T>, dryRun = false): Promise<T> {
  const place = { dir: home, base: home, root: path.join(home, 'sessions'), vault: path.join(home, 'surgeon') }
  const vault = new Vault(place, dryRun)
  try {
    return await work(vault)
  } finally {
    vault.close()
  }
}

/** `meanwhile` runs between the confirmation and the commit, and may edit the changes. */
export function commitTo(home: string, files: Files, meanwhile?: (changes: Change[]) => unknown): Promise<string> {
  return withVault(home, async (vault) => {
    const changes: Change[] = []
    for (const [name, text] of Object.entries(files)) {
      const file = fileIn(home, name)
      const staged = text === undefined ? undefined : await stageText(vault, text)
      changes.push({ path: file, lock: path.dirname(file), expected: currentRevision(file), staged })
    }
    await secure(vault, changes)
    meanwhile?.(changes)
    return commit(vault, changes, { command: 'edit', sessions: [] }, { request: 'asked', report: { said: 1 } })
  })
}

export const recoverIn = (home: string) =>
  withVault(home, recover).then((notes) => notes.map((note) => wordingOf(note).en))
