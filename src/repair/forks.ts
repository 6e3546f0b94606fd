import { randomUUID } from 'node:crypto'
import path from 'node:path'
import { logPathFor } from '../home/home.ts'
import { logFileName } from '../home/names.ts'
import type { StoreEdit } from '../home/store-edits.ts'
import type { Header } from '../log/header.ts'
import { type Phrase, phrase } from '../text/phrase.ts'
import type { Change } from '../write/commit/commit.ts'
import { finish } from './mend-log.ts'
import { wantedBy } from './mends.ts'
import { diagnoseRound } from './rounds.ts'
import { spoiltBy } from './spoilt.ts'
import { type Fork, type RepairState, startingFrom, withCutEnd } from './state.ts'

const notSaved = phrase('fork/not-saved', () => ({
  en: 'The log holds a second version of the conversation, which the host cannot open as a session. It is kept only in the backup.',
  zh: '日志中还有另一个版本的对话，但宿主无法把它作为会话打开。它只保留在备份中。',
}))

const saved = phrase<{ id: string }>('fork/saved', ({ id }) => ({
  en: `The log holds two versions of the conversation. The one that was not continued becomes the session ${id}.`,
  zh: `日志中有两个版本的对话。没有继续下去的那个另存为会话 ${id}。`,
}))

export interface SavedFork {
  id?: string
  note: Phrase
  changes: Change[]
  storeEdits: StoreEdit[]
}

/** Makes a session of a branch that could not stay in its log. */
export async function saveFork({ bench, round: main }: RepairState, { log, layout, edits }: Fork): Promise<SavedFork> {
  const { context, entry } = bench
  const { origin: _child, ...stored } = (layout.header as Header).stored
  const id = `session-${randomUUID()}`
  const header = { ...stored, id, parentSession: stored.id, delegationDepth: 0 }
  const staged = await log.apply(layout, { edits: [...edits, { kind: 'header', header }] })
  const first = await diagnoseRound(
    staged,
    wantedBy(undefined, (liveHit) => main.hitKinds.has(liveHit)),
  )
  const { round } = await finish(withCutEnd(startingFrom(bench, first), main.replay.facts.access, false))
  if (!round.verdict.opens || spoiltBy(first, round)) return { note: notSaved(), changes: [], storeEdits: [] }
  const cwd = layout.header?.cwd
  const isStray = entry.kind === 'stray'
  const name = `${id}.${logFileName(layout.format, bench.encoding).slice('session.'.length)}`
  const file = isStray ? path.join(entry.dir, name) : logPathFor(context.home, id, cwd, layout.format)
  const lock = isStray ? undefined : path.dirname(file)
  // The branch as it was cut from the log, since damage can hide its faults in the log itself.
  const copyOf = { path: staged.file.path, encoding: staged.file.encoding, format: layout.format }
  return {
    id,
    note: saved({ id }),
    changes: [{ path: file, session: entry.id, lock, expected: undefined, staged: round.log.file.path, copyOf }],
    storeEdits: context.home.stores.relisting(id, cwd),
  }
}
