import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import { encodeId, projectKey } from '../../home/names.ts'
import { followed, isAbsoluteAnywhere, projectName, projectPath } from '../../home/project-path.ts'
import { type Generation, isSameFolder } from '../../home/sessions.ts'
import { type StoreEdit, setEntry } from '../../home/store-edits.ts'
import { listing, type Stores, WORKSPACE_STORE } from '../../home/stores.ts'
import { dict, list, name } from '../../json.ts'
import type { Header } from '../../log/header.ts'
import { scanLog } from '../../log/layout.ts'
import { FOLDER_TYPES } from '../../log/vocabulary.ts'
import { type Edit, patchData } from '../../plan/edits.ts'
import { phrase, wordingOf } from '../../text/phrase.ts'
import { outcomeFor } from '../../write/outcome.ts'
import { moving, removal } from '../../write/session-files.ts'
import { StagedLog } from '../../write/staged-log.ts'
import type { Vault } from '../../write/vault.ts'
import { Workbench } from '../../write/workbench.ts'
import type { Part, Proposal } from '../../write/write.ts'

/** Where a folder is after the move; `undefined` if it is not in what has moved. */
type Follow = (dir: string) => string | undefined

const projectMoved = phrase<{ cwd: string }>('relocate/project-moved', ({ cwd }) => ({
  en: `Its project is now ${cwd}.`,
  zh: `它的项目现在位于 ${cwd}。`,
}))

const olderDamaged = phrase<{ file: string }>('relocate/older-damaged', ({ file }) => ({
  en: `${file}, an older generation, is damaged and goes to the backup.`,
  zh: `较旧的日志版本 ${file} 已损坏，将移入备份。`,
}))

const noSuchFolder = phrase<{ dir: string }>('relocate/no-such-folder', ({ dir }) => ({
  en: `${dir} does not exist on this machine. The host shows these sessions only where it does.`,
  zh: `本机上不存在 ${dir}。只有该文件夹存在时，宿主才会显示这些会话。`,
}))

/** The log with its new folders. `undefined` if the file is damaged, since a rewrite would drop its broken bytes. */
async function stageWithCwd(
  bench: Workbench,
  log: Generation,
  cwd: string,
  follow: Follow,
): Promise<StagedLog | undefined> {
  const original = log === bench.entry.log ? bench.original : StagedLog.original(bench, bench.open(log))
  const edits: Edit[] = []
  const layout = await scanLog(original.file, {
    // The last event that changes the folder overrides the header. After a rewind or a fork any of them may be the
    // last, so all are changed.
    row({ row, event }) {
      const dir = FOLDER_TYPES.includes(event.type) ? name(dict(event.data).cwd) : undefined
      const moved = dir && follow(dir)
      if (moved && moved !== dir) edits.push(patchData(row, { cwd: moved }))
    },
  })
  if (!layout.header || layout.damage.length > 0) return undefined
  // Patching a row numbers the log afresh, which would hide a fault in its seqs.
  const keepSeqs = edits.length === 0
  if (!keepSeqs && !layout.spans.every(({ clean }) => clean)) return undefined
  edits.unshift({ kind: 'header', header: { ...layout.header.stored, cwd } })
  const staged = await original.apply(layout, { edits, keepSeqs }, log.encoding)
  const copy = await scanLog(staged.file)
  if (copy.damage.length === 0 && copy.rows === layout.rows) return staged
  throw failure('verification-failed', {
    en: `${log.path} could not be copied exactly, so nothing was moved.`,
    zh: `无法精确复制 ${log.path}，因此未移动任何内容。`,
  })
}

function moveCache(stores: Stores, id: string, header: Header, cwd: string, follow: Follow): StoreEdit[] {
  return stores.cacheRecords(id).flatMap(({ file, path: at, identity, rows }) => {
    if (identity.cwd !== header.cwd) return []
    const document = stores.read(file)
    // The host resumes from this row, which it has even for a session that never left its project's folder.
    const current = name(dict(rows.workingDirectory).val)
    const moved = current && follow(current)
    return [
      ...setEntry(file, document, [...at, 'identity', 'cwd'], cwd),
      ...(moved ? setEntry(file, document, [...at, 'rows', 'workingDirectory', 'val'], moved) : []),
    ]
  })
}

async function moveSession(bench: Workbench, header: Header, cwd: string, follow: Follow): Promise<Part> {
  const { context, entry } = bench
  const { root, stores } = context.home
  const log = await stageWithCwd(bench, entry.log, cwd, follow)
  if (!log) {
    const fix = context.command(['repair', context.nameOf(entry)])
    throw failure('damaged', {
      en: `${entry.id} is damaged. Repair it first: ${fix}`,
      zh: `${entry.id} 已损坏。请先修复：${fix}`,
    })
  }
  // An older generation is read again after a downgrade, and would then fail the list from the wrong folder.
  const replaced = new Map<string, string | undefined>()
  for (const other of entry.others) replaced.set(other.path, (await stageWithCwd(bench, other, cwd, follow))?.file.path)
  const named = path.join(root, projectKey(cwd), encodeId(entry.id))
  // Where the file system ignores case, a project that changed only in case keeps its folder.
  const dir = isSameFolder(entry.dir, named) ? entry.dir : named
  if (dir !== entry.dir && fs.existsSync(dir) && context.home.sessions.some((other) => other.dir === dir)) {
    throw failure('not-allowed', {
      en: `${dir} holds a session already. Run \`repair\` to settle the two copies.`,
      zh: `${dir} 中已有一个会话。请运行 \`repair\` 处理这两份副本。`,
    })
  }
  const changes =
    dir === entry.dir
      ? [...[...replaced].map(([file, staged]) => ({ ...removal(entry, file), staged })), bench.replacement(log)]
      : await moving(bench, log, path.join(dir, path.basename(entry.log.path)), replaced)
  const storeEdits = moveCache(stores, entry.id, header, cwd, follow)
  const damaged = [...replaced].flatMap(([file, staged]) => (staged ? [] : olderDamaged({ file: path.basename(file) })))
  const notes = [projectMoved({ cwd }), ...damaged]
  const title = stores.cachedTitle(entry.id)
  const outcome = outcomeFor(entry.id, { title, status: 'changed', applied: ['relocate'], notes })
  return { outcome, changes, storeEdits }
}

/** A workspace follows its folder. If the user has opened the new folder already, the two become one. */
function moveWorkspaces(stores: Stores, follow: Follow): StoreEdit[] {
  const document = stores.read(WORKSPACE_STORE)
  return stores.workspaces.flatMap(({ id, path: from, record }) => {
    const to = follow(from)
    if (to === undefined || to === from) return []
    const at = ['tables', 'workspaces', id]
    const existing = stores.workspaces.find((other) => other.path === to && follow(other.path) === undefined)
    if (existing) {
      const ids = list(record.sessionIds).map(String).reverse()
      return ids.flatMap((session) => [listing('unlist', id, session), listing('list', existing.id, session)])
    }
    const title =
      record.title === projectName(from) ? setEntry(WORKSPACE_STORE, document, [...at, 'title'], projectName(to)) : []
    return [...setEntry(WORKSPACE_STORE, document, [...at, 'path'], to), ...title]
  })
}

/** Logs that moved without their workspace would be pruned from it. */
function requireSoundStore(context: Context): void {
  const refusal = context.home.stores.refusal(WORKSPACE_STORE)
  if (!refusal) return
  const file = path.join(context.home.base, WORKSPACE_STORE)
  const [cause, fix] = [wordingOf(refusal.cause), context.command(['repair'])]
  throw failure('damaged', {
    en: `${file} ${cause.en}, so its workspaces cannot follow. Nothing was moved. Repair it first: ${fix}`,
    zh: `${file} ${cause.zh}，其中的工作区无法随之迁移，因此未移动任何内容。请先修复：${fix}`,
  })
}

export async function planRelocation(
  context: Context,
  vault: Vault,
  oldDir: string,
  newDir: string,
): Promise<Proposal> {
  const { sessions, stores } = context.home
  requireSoundStore(context)
  const to = projectPath(newDir)
  const from = isAbsoluteAnywhere(oldDir) ? oldDir : path.resolve(oldDir)
  const follow = (dir: string): string | undefined => (dir === oldDir ? to : followed(dir, from, to))
  const parts: Part[] = []
  let matched = false
  for (const entry of sessions.filter(({ kind }) => kind === 'folder')) {
    const header = context.headerOf(entry)
    const cwd = header?.cwd === undefined ? undefined : follow(header.cwd)
    matched ||= cwd !== undefined
    if (!header || cwd === undefined || cwd === header.cwd) continue
    context.pace.label = context.say({ en: `Moving ${entry.id}`, zh: `正在移动 ${entry.id}` })
    const part = await Workbench.use({ context, vault, entry }, (bench) => moveSession(bench, header, cwd, follow))
    // The host prunes a session whose folder it cannot find, so one that was in the sidebar goes back there.
    const workspace =
      stores.workspaces.find((other) => other.path === cwd && follow(cwd) === undefined) ??
      stores.workspaces.find((other) => follow(other.path) === cwd)
    if (workspace && !header.isChild && !stores.workspaceListing(entry.id))
      part.storeEdits.push(listing('list', workspace.id, entry.id))
    parts.push(part)
  }
  if (!matched)
    throw failure('not-found', {
      en: `No session has its project in ${oldDir}. \`list\` shows the projects.`,
      zh: `没有会话的项目位于 ${oldDir}。\`list\` 会列出各个项目。`,
    })
  const notes = fs.existsSync(to) ? [] : [noSuchFolder({ dir: to })]
  return { parts: [...parts, { changes: [], storeEdits: moveWorkspaces(stores, follow), notes }] }
}
