import path from 'node:path'
import type { Context } from '../../context/context.ts'
import { isLocalFailure } from '../../context/context.ts'
import { errno, SurgeonError, textOfError } from '../../errors.ts'
import type { Content } from '../../home/file-state.ts'
import { contentOf, currentRevision } from '../../home/file-state.ts'
import type { Operation } from '../../home/journal.ts'
import { FINISHED } from '../../home/journal.ts'
import { type AttachmentUse, attachmentUse } from '../../inventory/attachment-use.ts'
import type { FileKind, HomeFile } from '../../inventory/inventory.ts'
import { unseenPhrase } from '../../inventory/unseen.ts'
import { dict, isDict, list } from '../../json.ts'
import { wordingOf } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'
import { verbatim } from '../../text/text.ts'
import type { WriteReport } from '../../write/outcome.ts'
import { outcomeFor } from '../../write/outcome.ts'
import { removal } from '../../write/session-files.ts'
import type { Vault } from '../../write/vault.ts'
import type { Part } from '../../write/write.ts'
import { attachmentsAmong, changesToStore, isImage } from './attachments.ts'
import type { Job, Scrubbed } from './file.ts'
import { lookInGitObject, scrubFile } from './file.ts'
import type { Left } from './left.ts'
import { LEFT_REASONS } from './left.ts'
import type { Secret } from './secret.ts'
import { isGitObject } from './spills.ts'

export interface Cleaned {
  /** Relative to the home. */
  path: string
  kind: FileKind
  /** How often the secret, or a piece of it, was there. */
  occurrences: number
  /** Its damaged parts are zeroed. */
  wiped?: true
  session?: string
}

/** One file of an attachment that holds the secret, and its masked copy. */
interface MaskedFile extends Scrubbed {
  file: HomeFile
  expected: string | undefined
}

/** Goes through the files, and gathers the changes and what is left. */
export class Scrubbing {
  readonly cleaned: (Cleaned & { part: Part })[] = []
  readonly left: Left[] = []
  /** The new digest of each masked attachment, by its old one. */
  readonly moves = new Map<string, string>()
  private readonly parts = new Map<unknown, Part>()
  private readonly partOfFile = new Map<string, Part>()
  /** What each changed file becomes, by its old hash. */
  private readonly successors = new Map<unknown, Content>()
  private readonly job: Job

  constructor(
    private readonly context: Context,
    private readonly vault: Vault,
    secret: Secret,
    private readonly wipes: boolean,
  ) {
    this.job = { secret, moves: this.moves, inBytes: secret.inBytes(), pace: context.pace }
  }

  /** `passedOver` are the files of the sessions that were not named. */
  async run(files: readonly HomeFile[], passedOver: readonly HomeFile[]): Promise<Part[]> {
    const attachments = attachmentsAmong(files, this.vault.home.vault)
    const attached = new Set([...attachments.values()].flat())
    const rest = files.filter((file) => !attached.has(file))
    const editable = new Set(rest.filter((file) => !isUsersOwn(file)).map((file) => file.path))
    // The attachments come first, since the logs need their new hashes.
    const stored: Part = { changes: [], storeEdits: [] }
    const moving: { copies: MaskedFile[]; users: string[] }[] = []
    let use: AttachmentUse | undefined
    for (const [digest, holders] of attachments) {
      const copies = await this.maskAttachment(digest, holders)
      if (copies.length === 0) continue
      use ??= await attachmentUse(this.context, { extra: passedOver.map((file) => file.path) })
      const users = use.namedBy.get(digest) ?? []
      const [unseen, outsider] = [use.unseen[0], users.find((file) => !editable.has(file))]
      const hindrance = unseen ? wordingOf(unseenPhrase(unseen)) : outsider && verbatim(outsider)
      if (hindrance) {
        for (const { file } of copies) this.leave(file.path, 'attachment-in-use', hindrance)
        continue
      }
      this.moves.set(digest, contentOf(copies[0]?.staged as string).sha256 as string)
      for (const { file, staged } of copies)
        if (file.kind === 'attachments') stored.changes.push(...changesToStore(file.path, staged as string, this.moves))
      moving.push({ copies, users })
    }
    const isJournal = (file: HomeFile): boolean => file.kind === 'backups' && path.basename(file.path) === FINISHED
    // A journal names the hashes of its backups and of the files that it left, so it comes last.
    for (const file of [...rest.filter((one) => !isJournal(one)), ...rest.filter(isJournal)])
      await this.attempt(file, () => this.scrub(file, isJournal(file)))
    const retired = moving.flatMap(({ copies, users }) => this.retire(copies, users))
    return [stored, ...this.parts.values(), ...retired]
  }

  /** A part that was refused has lost its changes, and its files hold the secret still. */
  result({ sessions, notWritten }: WriteReport): { cleaned: Cleaned[]; left: Left[] } {
    const reasons = new Map(sessions.map(({ id, error }) => [id, error?.message]))
    const cleaned: Cleaned[] = []
    for (const { part, ...file } of this.cleaned) {
      const reason = part.outcome ? reasons.get(part.outcome.id) : notWritten?.message
      if (part.changes.length > 0) cleaned.push(file)
      else this.leave(this.vault.absolute(file.path), 'refused', verbatim(reason ?? ''))
    }
    return { cleaned, left: this.left }
  }

  leave(file: string, reason: Left['reason'], detail?: Text): void {
    const { en, zh } = LEFT_REASONS[reason]
    const message = this.context.say({
      en: detail ? `${en}: ${detail.en}` : `${en}.`,
      zh: detail ? `${zh}：${detail.zh}` : `${zh}。`,
    })
    const { secret } = this.job
    this.left.push({ path: secret.masked(this.vault.relative(file)), reason, message: secret.masked(message) })
  }

  /** A file that cannot be read or changed is listed, and the others go on. */
  private async attempt<Result>(file: HomeFile, work: () => Promise<Result>): Promise<Result | undefined> {
    this.context.pace.label = this.job.secret.masked(this.vault.relative(file.path))
    try {
      return await work()
    } catch (error) {
      if (!isLocalFailure(error) || isWriteFailure(error)) throw error
      const isRefusal = error instanceof SurgeonError && error.code !== 'limit'
      this.leave(file.path, isRefusal ? 'refused' : 'unreadable', textOfError(error))
      return undefined
    }
  }

  /** A masked copy of every file of the attachment. None if it lacks the secret, or cannot be changed. */
  private async maskAttachment(digest: string, holders: readonly HomeFile[]): Promise<MaskedFile[]> {
    const job = { ...this.job, scratchFile: () => this.vault.scratchFile() }
    const isNamed = (file: HomeFile): boolean => job.secret.spansIn(file.path, true).length > 0
    const copies: MaskedFile[] = []
    for (const file of holders) {
      const expected = currentRevision(file.path)
      const scrubbed = await this.attempt(file, () => scrubFile(file.path, job, true))
      if (scrubbed) copies.push({ ...scrubbed, file, expected })
    }
    const affected = copies.filter(({ found, obstacle, file }) => found > 0 || obstacle || isNamed(file))
    const hindrance = (): Left['reason'] | undefined => {
      if (holders.some(isNamed)) return 'vital'
      const obstacle = holders.some(isImage) ? 'binary' : copies.find((copy) => copy.obstacle)?.obstacle
      if (obstacle || copies.length < holders.length) return obstacle ?? 'refused'
      // A new hash would hide the damage.
      return holders.some((file) => contentOf(file.path).sha256 !== digest) ? 'damaged-attachment' : undefined
    }
    const reason = affected.length > 0 ? hindrance() : undefined
    if (!reason) return affected
    for (const { file } of affected) this.leave(file.path, reason)
    return []
  }

  /** Removes the old files of an attachment, but only if every log that named it is changed along with them. */
  private retire(copies: readonly MaskedFile[], users: readonly string[]): Part[] {
    const owners = users.map((user) => this.partOfFile.get(user))
    const unchanged = users.find((user) => !this.partOfFile.has(user))
    if (unchanged !== undefined) {
      for (const { file } of copies) this.leave(file.path, 'attachment-in-use', verbatim(unchanged))
      return []
    }
    // Whatever makes one of those parts drop out, such as a host's lock, makes this one drop out too.
    const reads = [...new Set(owners)].flatMap((owner) => owner?.changes ?? [])
    const part: Part = { changes: [], storeEdits: [], reads: reads.map((change) => ({ ...change, staged: undefined })) }
    for (const { file, expected, staged, found } of copies) {
      part.changes.push({ path: file.path, expected, staged: file.kind === 'attachments' ? undefined : staged })
      this.cleaned.push({ path: this.vault.relative(file.path), kind: file.kind, occurrences: found, part })
    }
    return [part]
  }

  private async scrub(file: HomeFile, isJournal: boolean): Promise<void> {
    const { kind, entry, session } = file
    const isOwn = isUsersOwn(file)
    if (this.job.secret.spansIn(file.path, true).length > 0) return this.leave(file.path, 'vital')
    if (kind === 'spills' && isGitObject(file.path)) {
      const { obstacle } = lookInGitObject(file.path, this.job)
      return obstacle && this.leave(file.path, obstacle)
    }
    const expected = currentRevision(file.path)
    const { found, staged, obstacle, isWiped } = await scrubFile(
      file.path,
      {
        ...this.job,
        scratchFile: isOwn ? undefined : () => this.vault.scratchFile(),
        wipes: this.wipes && kind !== 'logs' && !isOwn,
        amend: isJournal ? (journal) => this.followHashes(journal as Operation) : undefined,
      },
      kind === 'attachments' || kind === 'spills' || kind === 'profiles',
    )
    if (isOwn && found > 0) this.leave(file.path, 'settings')
    else if (obstacle === 'unreadable')
      this.leave(file.path, kind === 'logs' ? 'damaged-log' : isOwn ? 'unreadable' : 'damaged-copy')
    else if (obstacle) this.leave(file.path, obstacle)
    if (!staged) return
    this.successors.set(contentOf(file.path).sha256, contentOf(staged))
    const part = this.partFor(file)
    this.partOfFile.set(file.path, part)
    part.changes.push({ ...(entry ? removal(entry, file.path) : { path: file.path, session }), expected, staged })
    this.cleaned.push({
      path: this.vault.relative(file.path),
      kind,
      occurrences: found,
      ...(isWiped && { wiped: true }),
      ...(session && { session }),
      part,
    })
  }

  /** A session, the host's stores, and all else can each be refused without the others. */
  private partFor({ entry, path: file }: HomeFile): Part {
    const key = entry ?? this.vault.relative(file).startsWith('storages/')
    const outcome = entry && outcomeFor(entry.id, { status: 'changed', applied: ['scrub'] })
    const part = this.parts.get(key) ?? { ...(outcome && { outcome }), changes: [], storeEdits: [] }
    this.parts.set(key, part)
    return part
  }

  /**
   * Puts the hashes of the scrubbed files into a journal, so that its operation can still be undone, now to a state
   * without the secret.
   */
  private followHashes({ files }: Operation): boolean {
    const states = list(files).flatMap((file) => [dict(file).before, dict(file).after].filter(isDict))
    const changed = states.filter(({ sha256 }) => sha256 !== null && this.successors.has(sha256))
    for (const state of changed) Object.assign(state, this.successors.get(state.sha256))
    return changed.length > 0
  }
}

/** Such a file is looked at, and never changed. */
function isUsersOwn({ kind }: HomeFile): boolean {
  return kind === 'profiles' || kind === 'other'
}

/** A read-only disk or another run ends the whole command, where a file that cannot be read is only listed. */
function isWriteFailure(error: Error): boolean {
  if (error instanceof SurgeonError) return error.code === 'locked'
  return errno(error) === 'EROFS'
}
