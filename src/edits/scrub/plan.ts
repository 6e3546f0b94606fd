import path from 'node:path'
import type { Context } from '../../context/context.ts'
import { isLocalFailure } from '../../context/context.ts'
import { errno, SurgeonError, textOfError } from '../../errors.ts'
import type { Content } from '../../home/file-state.ts'
import { contentOf, currentRevision } from '../../home/file-state.ts'
import type { Operation } from '../../home/journal.ts'
import { FINISHED } from '../../home/journal.ts'
import type { FileKind, HomeFile } from '../../inventory/inventory.ts'
import { dict, isDict, list } from '../../json.ts'
import type { Text } from '../../text/text.ts'
import { verbatim } from '../../text/text.ts'
import type { WriteReport } from '../../write/outcome.ts'
import { outcomeFor } from '../../write/outcome.ts'
import { removal } from '../../write/session-files.ts'
import type { Vault } from '../../write/vault.ts'
import type { Part } from '../../write/write.ts'
import type { Job } from './file.ts'
import { scrubFile } from './file.ts'
import type { Left } from './left.ts'
import { LEFT_REASONS } from './left.ts'
import type { Secret } from './secret.ts'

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

/** Goes through the files, and gathers the changes and what is left. */
export class Scrubbing {
  readonly cleaned: (Cleaned & { part: Part })[] = []
  readonly left: Left[] = []
  private readonly parts = new Map<unknown, Part>()
  /** What each changed file becomes, by its old hash. */
  private readonly successors = new Map<unknown, Content>()
  private readonly job: Job

  constructor(
    private readonly context: Context,
    private readonly vault: Vault,
    secret: Secret,
    private readonly wipes: boolean,
  ) {
    this.job = { secret, inBytes: secret.inBytes(), pace: context.pace }
  }

  async run(files: readonly HomeFile[]): Promise<Part[]> {
    const isJournal = (file: HomeFile): boolean => file.kind === 'backups' && path.basename(file.path) === FINISHED
    // A journal names the hashes of its backups and of the files that it left, so it comes last.
    for (const file of [...files.filter((one) => !isJournal(one)), ...files.filter(isJournal)]) {
      this.context.pace.label = this.job.secret.masked(this.vault.relative(file.path))
      try {
        await this.scrub(file, isJournal(file))
      } catch (error) {
        if (!isLocalFailure(error) || isWriteFailure(error)) throw error
        this.leave(
          file.path,
          error instanceof SurgeonError && error.code !== 'limit' ? 'refused' : 'unreadable',
          textOfError(error),
        )
      }
    }
    return [...this.parts.values()]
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

  private async scrub(file: HomeFile, isJournal: boolean): Promise<void> {
    const { kind, entry, session } = file
    const isOwn = kind === 'profiles' || kind === 'other'
    if (this.job.secret.spansIn(file.path, true).length > 0) return this.leave(file.path, 'vital')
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

  /** So that earlier operations can still be undone, now to a state without the secret. */
  private followHashes({ files }: Operation): boolean {
    const states = list(files).flatMap((file) => [dict(file).before, dict(file).after].filter(isDict))
    const changed = states.filter(({ sha256 }) => sha256 !== null && this.successors.has(sha256))
    for (const state of changed) Object.assign(state, this.successors.get(state.sha256))
    return changed.length > 0
  }
}

/** A full disk or another run ends the whole command, where a file that cannot be read is only listed. */
function isWriteFailure(error: Error): boolean {
  if (error instanceof SurgeonError) return error.code === 'locked'
  return ['ENOSPC', 'EDQUOT', 'EROFS'].includes(errno(error) ?? '')
}
