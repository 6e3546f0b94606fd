import fs from 'node:fs'
import path from 'node:path'
import { failure, ifPresent, orNothing } from '../errors.ts'
import { notebookEntry, notebookFile, notebookText, type Topic } from '../home/notebook.ts'
import { readJsonFile } from '../home/side-file.ts'
import type { Dict } from '../json.ts'
import { makeFolder, writeDurably } from './commit/disk.ts'

/** What the plugin keeps about sessions outside their logs. It reads from disk each time, and so sees what the CLI has set. */
export class Notebook {
  constructor(
    private readonly home: string,
    private readonly topic: Topic,
  ) {}

  read(id: string): Readonly<Dict> | undefined {
    const file = this.fileOf(id)
    const page = readJsonFile(file)
    if (page === undefined) return undefined
    const entry = notebookEntry(page)
    if (entry) return entry
    throw failure('damaged', {
      en: `${file} is damaged, or was written by a newer dsh-surgeon.`,
      zh: `${file} 已损坏，或由更新版本的 dsh-surgeon 写入。`,
    })
  }

  /** The entries of all sessions, apart from those that this release cannot read. */
  entries(): Readonly<Dict>[] {
    const folder = path.dirname(this.fileOf('any'))
    return (ifPresent(() => fs.readdirSync(folder)) ?? [])
      .filter((file) => file.endsWith('.json'))
      .map((file) => notebookEntry(orNothing(() => readJsonFile(path.join(folder, file)))))
      .filter((entry) => entry !== undefined)
  }

  write(id: string, entry: object): void {
    makeFolder(path.dirname(this.fileOf(id)))
    writeDurably(this.fileOf(id), notebookText(entry))
  }

  remove(id: string): void {
    fs.rmSync(this.fileOf(id), { force: true })
  }

  private fileOf(id: string): string {
    return path.join(this.home, notebookFile(this.topic, id))
  }
}
