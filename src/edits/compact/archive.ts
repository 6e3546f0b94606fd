// The log of one archive: some turns of a session, with nothing that would make it act as that session.

import type { Diagnosis } from '../../check/diagnose.ts'
import { errorsOf } from '../../check/hit.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import type { Dict } from '../../json.ts'
import type { Archive } from '../../log/archives.ts'
import { type Draft, draft, hiding } from '../../log/drafts.ts'
import { dataOf, extendRanges, type SeqRange } from '../../log/events.ts'
import { writeHeader } from '../../log/header.ts'
import { type Route, sameRoute } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Row } from '../../log/rows.ts'
import { append, type Edit, patchData } from '../../plan/edits.ts'
import { traitsOf } from '../../rules/catalogue.ts'
import type { StagedLog } from '../../write/staged-log.ts'
import type { Workbench } from '../../write/workbench.ts'
import { cancellingInbox } from '../members/new-logs.ts'
import { belongsToSession, type Carried, isUploadRecord, moving, ownTitle } from './carried.ts'
import type { Portion } from './cuts.ts'
import type { Digest } from './digest.ts'
import { Excerpt } from './excerpt.ts'
import { narrowed } from './remainder.ts'

/** The turns come first, since the host's sidebar cuts a long title short. */
export function archiveTitle({ first, last, owner }: Archive, title: string | undefined): string {
  return `[${first === last ? `turn ${first}` : `turns ${first}-${last}`}] ${title ?? owner}`
}

/** Follows a pass over the whole log, and looks only at the rows of its own portion. */
export class ArchiveLog {
  uploadRecords = 0
  private excerpt: Excerpt | undefined
  private readonly leftOut: SeqRange[] = []
  private readonly edits: Edit[] = []
  private settingsAtStart: Draft[] = []
  private cancellations: Draft[] = []
  private route: Route | undefined

  constructor(
    readonly portion: Portion,
    private readonly carried: Carried,
    private readonly digest: Digest,
  ) {}

  /** Events that referred only to messages of an earlier archive. */
  get dropped(): number[] {
    return this.excerpt?.relinker.dropped ?? []
  }

  /** Called when `replay` has just taken in the last row of the portion before. */
  follow({ end, archive }: Portion, replay: Replay): void {
    this.excerpt = new Excerpt(end, archive, this.carried, replay, this.digest)
    this.settingsAtStart = Array.from(this.carried.settings.values(), moving)
  }

  visit(row: Row, replay: Replay): void {
    const { event, header, facts } = replay
    this.excerpt?.visit(row, replay)
    if (isUploadRecord(event)) this.uploadRecords++
    if (isUploadRecord(event) || belongsToSession(replay)) extendRanges(this.leftOut, row.row, row.row)
    // A rating counts only in the session that it names.
    else if (event.type.startsWith('feedback/message-') && dataOf(event).sessionId === header.id)
      this.edits.push(patchData(row.row, { sessionId: this.portion.archive.id }))
    if (row.row < this.portion.end.row - 1) return
    // A prompt that waits here is run by the session, and must not be run again by its archive.
    this.cancellations = cancellingInbox(replay)
    this.route = facts.pendingRoute ?? facts.lastRoute
  }

  /** Called once the pass is over, so `carried` has the session's settings of today. */
  async stage(
    bench: Workbench,
    { layout, replay }: Diagnosis,
    entry: SessionEntry,
  ): Promise<{ log: StagedLog; after: Diagnosis }> {
    const { excerpt } = this
    const { start, end } = this.portion
    const firstRow = start?.row ?? 0
    const edits: Edit[] = [
      { kind: 'header', header: this.header(replay) },
      { kind: 'drop', row: 0, through: firstRow - 1 },
      ...this.leftOut.map(([row, through]): Edit => ({ kind: 'drop', row, through })),
      ...(excerpt?.edits([...this.settingsAtStart, ...excerpt.opening()]) ?? []),
      ...this.edits,
      { kind: 'drop', row: end.row, through: layout.rows },
      append(...this.closing(replay)),
    ]
    const around = bench.context.around(entry)
    const whole = await bench.original.apply(narrowed(layout, [[firstRow - 1, end.row - 1]]), { edits })
    const diagnosis = await whole.diagnose({}, around)
    const { surface, nextSeq, format } = diagnosis.replay
    const sent = surface.nodes.filter((node) => node !== surface.head)
    // An archive has the settings of its session, and so has the same errors about them.
    const isUnsendable = errorsOf(diagnosis).some(({ code }) => !traitsOf(code).isAboutSettings)
    if (!isUnsendable || sent.length === 0) return { log: whole, after: diagnosis }
    // These turns hold something that cannot be sent, such as an image that is gone, and what hid it is in a later log.
    const log = await whole.apply(diagnosis.layout, { edits: [append(hiding(format, nextSeq, sent))] })
    whole.discard()
    return { log, after: await log.diagnose({}, around) }
  }

  /** It names no parent, so that neither the host nor we take it for a child or a fork. */
  private header({ format, header }: Replay): Dict {
    const { start, archive } = this.portion
    const createdAt = Number(start?.time ?? header.createdAt)
    const { agentPreset } = header.stored
    return writeHeader(format, { id: archive.id, createdAt, cwd: header.cwd, delegationDepth: 0, agentPreset })
  }

  /** The user may have narrowed the session's access since these turns, so the archive ends with today's settings. */
  private closing({ facts, format }: Replay): Draft[] {
    const { end, archive } = this.portion
    const settings = [...this.carried.settings.values()].filter(({ seq }) => seq >= end.seq)
    const { route } = facts
    const selects = route && !sameRoute(route, this.route) && (format > 0 || facts.hasRouteEvents)
    return [
      ...this.cancellations,
      ...settings.map(({ event }) => draft(event.type, dataOf(event))),
      ...(selects ? [draft('model/selection', { ...route })] : []),
      draft('session/title', ownTitle(archiveTitle(archive, facts.title))),
      // As after a resume. It also ends a compaction that a crash left open.
      draft('session/end-seed', {}),
    ]
  }
}
