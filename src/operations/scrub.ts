import fs from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import type { Context } from '../context/context.ts'
import { markScrubbed, withhold } from '../edits/backup/missed-scrubs.ts'
import { holdsBackupOf, optionsInBackup } from '../edits/backup/place.ts'
import { LEFT_REASONS, type Left } from '../edits/scrub/left.ts'
import type { Cleaned } from '../edits/scrub/plan.ts'
import { Scrubbing } from '../edits/scrub/plan.ts'
import { Secret } from '../edits/scrub/secret.ts'
import { spillFiles } from '../edits/scrub/spills.ts'
import { failure, orNothing, SurgeonError } from '../errors.ts'
import { isOfDatabase } from '../home/database.ts'
import { WORK } from '../home/journal.ts'
import { rememberedBackup } from '../home/remembered-backup.ts'
import { withDescendants } from '../inventory/descendants.ts'
import { findEveryLog } from '../inventory/every-log.ts'
import { allRootsOf, type HomeFile, takeInventory } from '../inventory/inventory.ts'
import { hidesSessions, reasonFor } from '../inventory/unseen.ts'
import { type OtherHomes, otherHomesFor } from '../report/other-homes.ts'
import { phrase } from '../text/phrase.ts'
import { verbatim } from '../text/text.ts'
import { plural } from '../text/words.ts'
import type { WriteReport } from '../write/outcome.ts'
import type { WriteOptions } from '../write/write.ts'
import { write } from '../write/write.ts'

export interface ScrubOptions extends WriteOptions {
  /** Zero the parts of backups and other copies that cannot be read. A session's own log is never wiped. */
  wipeUnreadable?: boolean | undefined
}

export interface ScrubReport extends WriteReport, OtherHomes {
  cleaned: Cleaned[]
  /** The files that hold the secret still, or may. */
  left: Left[]
}

const revoke = phrase('scrub/revoke', () => ({
  en: "Revoke the key: the model's provider has seen it, and copies outside this home and its backup are not touched.",
  zh: '请吊销这个密钥：模型提供方已经见过它，而且这个主目录及其备份之外的副本不会被处理。',
}))

const othersUnread = phrase('scrub/others-unread', () => ({
  en: 'Only the named sessions, their forks and their children are read. With no session, `scrub` reads them all.',
  zh: '只读取指定的会话及其分叉和子会话。不指定会话时，`scrub` 会读取全部会话。',
}))

const wiped = phrase<{ count: number }>('scrub/wiped', ({ count }) => ({
  en: `The damaged parts of ${plural(count, 'copy', 'copies')} are zeroed for good. Undoing the repair that saved one would bring back a hole there.`,
  zh: `${count} 个副本中损坏的部分被永久清零。若撤销保存了该副本的那次修复，那里将留下一处空缺。`,
}))

const plainLines = phrase<{ count: number }>('scrub/plain-lines', ({ count }) => ({
  en: `Of the lines that you gave, ${count} may be ordinary text, and will be masked only together with the others. If one is a secret by itself, scrub it alone.`,
  zh: `输入中有 ${count} 行可能是普通文本，只在与其他行一起出现时才会被遮盖。如果其中某一行本身就是密钥，请单独清除它。`,
}))

const plainPasswords = phrase('scrub/plain-passwords', () => ({
  en: 'A password may be ordinary text, so it is masked only inside a URL or a setting like yours. Look for other copies with `search`.',
  zh: '某个密码可能是普通文本，因此只在同样的 URL 或设置项中才会被遮盖。其他位置的副本请用 `search` 查找。',
}))

const moved = phrase('scrub/attachments-moved', () => ({
  en: 'A masked attachment is stored under a new hash, and the sessions that use it refer to that.',
  zh: '清理后的附件以新的哈希值保存，使用它的会话也改为引用新的哈希值。',
}))

/** The home that a pass went through, and the ids of the sessions that it was limited to. */
interface Reach {
  context: Context
  chosen: Set<string> | undefined
}

/** `only` limits the pass to these ids, whether or not the home has such sessions. */
async function scrubHome(
  text: string | readonly string[],
  sessions: readonly string[],
  options: ScrubOptions,
  { only, reached }: { only?: Set<string> | undefined; reached?: (reach: Reach) => void },
): Promise<ScrubReport> {
  const secret = Secret.from(text)
  if (sessions.some((session) => secret.spansIn(session, true).length > 0)) {
    throw failure('usage', {
      en: "The arguments are sessions, and one of them is the secret. Leave it out, and clear it from your shell's history.",
      zh: '参数应当是会话，但其中有一个是密钥。请去掉它，并把它从 shell 的历史记录中清除。',
    })
  }
  let scrubbing!: Scrubbing
  const request = { command: 'scrub', sessions, repeatable: true }
  const written = write<Pick<ScrubReport, 'cleaned' | 'left' | 'otherHomes'>>(
    request,
    options,
    async ({ context, entries }, vault) => {
      // A run that was killed has left copies of logs there, which opening the vault clears.
      if (fs.existsSync(path.join(vault.home.vault, WORK))) await vault.open()
      const contexts = await allRootsOf(context)
      const homes = contexts.map(({ home }) => home)
      const { files: all, unlistable } = await takeInventory(homes, context.pace, /^(node_modules|\.git)$/)
      const files = all.filter((file) => !isOfDatabase(vault.relative(file.path)))
      const chosen = only ?? (sessions.length > 0 ? withDescendants(contexts, entries) : undefined)
      reached?.({ context, chosen })
      const ids = chosen ?? new Set(files.flatMap(({ session }) => session ?? []))
      const spills = spillFiles(options.env?.TMPDIR ?? tmpdir(), context.home.base, ids)
      scrubbing = new Scrubbing(context, vault, secret, options.wipeUnreadable ?? false)
      for (const { path: folder, code } of unlistable) scrubbing.leave(folder, 'unreadable', verbatim(code))
      const { unseen } = await findEveryLog(context)
      for (const place of chosen ? [] : unseen.filter(hidesSessions))
        scrubbing.leave(place.path, 'unreadable', reasonFor(place))
      // The forks and children of a named session may be in a database too.
      for (const { path: place, reason } of unseen) if (reason === 'database') scrubbing.leave(place, reason)
      const isChosen = ({ session }: HomeFile): boolean => session === undefined || ids.has(session)
      const parts = await scrubbing.run(
        [...files, ...spills].filter(isChosen),
        files.filter((file) => !isChosen(file)),
      )
      const count = scrubbing.cleaned.filter((file) => file.wiped).length
      const notes = [
        ...(count > 0 ? [wiped({ count })] : []),
        ...(secret.plainLines > 0 ? [plainLines({ count: secret.plainLines })] : []),
        ...(secret.plainPasswords > 0 ? [plainPasswords()] : []),
        ...(scrubbing.moves.size > 0 ? [moved()] : []),
        ...(chosen ? [othersUnread()] : []),
        revoke(),
      ]
      const extra = {
        cleaned: scrubbing.cleaned.map(({ part: _part, ...file }) => file),
        left: scrubbing.left,
        ...otherHomesFor(context, 'scrub'),
      }
      return {
        parts: [...parts, { changes: [], storeEdits: [], notes }],
        partial: true,
        asks: true,
        irreversible: true,
        extra,
      }
    },
  )
  const report = await written.catch((error) => {
    if (!(error instanceof SurgeonError)) throw error
    throw failure(error.code, { en: secret.masked(error.text.en), zh: secret.masked(error.text.zh) }, error.plan)
  })
  return { ...report, ...scrubbing.result(report) }
}

/**
 * The same pass over the remembered backup, with paths that start from the home. A backup out of reach is listed as
 * left. `own` is the operation that this scrub has made in the home.
 */
async function scrubBackup(
  text: string | readonly string[],
  { context, chosen }: Reach,
  options: ScrubOptions,
  own: string | null = null,
): Promise<Pick<ScrubReport, 'cleaned' | 'left'> & { operation?: string | null }> {
  const dir = rememberedBackup(context.home)
  if (dir === undefined) return { cleaned: [], left: [] }
  const secret = Secret.from(text)
  const fromHome = (file: string): string =>
    secret.masked(path.relative(context.home.base, path.resolve(dir, file)).replaceAll(path.sep, '/'))
  const missed = (detail = ''): Left => {
    const message = `${context.say(LEFT_REASONS.backup)}${context.say({ en: '. ', zh: '。' })}${detail}`.trim()
    return { path: fromHome(''), reason: 'backup', message }
  }
  if (!holdsBackupOf(context.home, dir)) return { cleaned: [], left: [missed()] }
  try {
    const report = await scrubHome(text, [], optionsInBackup(context, dir, options), { only: chosen })
    // This mark tells the next backup that the copies here are clean. Without it, that backup would delete older copies
    // which it could keep.
    if (!options.dryRun && report.left.length === 0) orNothing(() => markScrubbed(context.home, dir, own, !chosen))
    // The saved tool output is the home's, and is in that report.
    const cleaned = report.cleaned.filter(({ kind }) => kind !== 'spills')
    return {
      operation: report.operation,
      cleaned: cleaned.map((file) => ({ ...file, kind: 'backups', path: fromHome(file.path) })),
      left: report.left.map((file) => ({ ...file, path: fromHome(file.path) })),
    }
  } catch (error) {
    if (!(error instanceof SurgeonError) || ['interrupted', 'confirmation-required'].includes(error.code)) throw error
    return { cleaned: [], left: [missed(context.say(error.text))] }
  }
}

/** Removes a secret, or several, from every copy in the home and its backup. There is no undo. No report, error or record holds it. */
export async function scrub(
  text: string | readonly string[],
  sessions: readonly string[] = [],
  options: ScrubOptions = {},
): Promise<ScrubReport> {
  let reach!: Reach
  let isAgreed = false
  const { confirm } = options
  const withBackup = (report: ScrubReport, more: Awaited<ReturnType<typeof scrubBackup>>): ScrubReport => ({
    ...report,
    operation: report.operation ?? more.operation ?? null,
    cleaned: [...report.cleaned, ...more.cleaned],
    left: [...report.left, ...more.left.filter((file) => !report.left.some(({ path }) => path === file.path))],
  })
  // One question covers both homes, so its plan has the backup's files too.
  const askOnce = async (plan: WriteReport): Promise<boolean> => {
    const foreseen = await scrubBackup(text, reach, { ...options, dryRun: true })
    isAgreed = (await confirm?.(withBackup(plan as ScrubReport, foreseen))) ?? true
    return isAgreed
  }
  const reached = (found: Reach): void => {
    reach = found
  }
  const report = await scrubHome(text, sessions, { ...options, confirm: confirm && askOnce }, { reached })
  if (!options.dryRun) orNothing(() => withhold(reach.context.home, report, !reach.chosen))
  const agreed = { ...options, confirm: isAgreed ? undefined : confirm }
  return withBackup(report, await scrubBackup(text, reach, agreed, report.operation))
}
