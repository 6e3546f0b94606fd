// Builds a log that starts in the middle of another, at a cut. The session's own log after a split is built this way,
// and so is each archive but the first.

import { dict, type Patch, type Path } from '../../json.ts'
import { type Archive, noticeId, summaryId } from '../../log/archives.ts'
import { type Draft, draft, OUR_NAME, ourMessage } from '../../log/drafts.ts'
import { dataOf, isSurfaceType } from '../../log/events.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Row } from '../../log/rows.ts'
import { DIGEST_OPENING, MOVED_OPENING, withTurnShifted } from '../../log/stand-in.ts'
import type { Edit } from '../../plan/edits.ts'
import { type Carried, moving, OPENING_STEP, ownTitle } from './carried.ts'
import type { Cut } from './cuts.ts'
import type { Digest } from './digest.ts'
import { Relinker } from './relink.ts'

/** A message of ours. Its id is the same wherever the log is split at this turn, so that two homes can compare it. */
function ourEvent(format: number, id: string, text: string, time: unknown): Draft {
  return draft('user/message', { ...ourMessage(format, '', text), id }, { time, surfaceOp: 'append' })
}

function noticeText({ id, last }: Archive): string {
  return `[${OUR_NAME} moved the conversation up to its turn ${last} to archived sessions, of which the latest is ${id}. The turns here are numbered afresh.]`
}

/** The texts of ours in a row that name turns by their old numbers, with what they should say now. */
function renumberedTexts(value: unknown, shift: number, path: Path): Patch[] {
  if (typeof value === 'string') {
    // `trim` finds a turn's quotes in a summary that opens as `compact` wrote it, and would now find the wrong ones.
    const text = value.startsWith(DIGEST_OPENING)
      ? MOVED_OPENING + value.slice(DIGEST_OPENING.length)
      : withTurnShifted(value, shift)
    return text === value ? [] : [{ path, value: text }]
  }
  const members = Array.isArray(value) ? [...value.entries()] : Object.entries(dict(value))
  return members.flatMap(([key, member]) => renumberedTexts(member, shift, [...path, key]))
}

export class Excerpt {
  readonly relinker: Relinker
  private readonly rewordings: Edit[] = []
  private readonly format: number
  /** The opening, in two halves. The summary goes between them. */
  private readonly ahead: Draft[]
  private readonly behind: Draft[]
  private readonly notice: Draft

  /** Made when `replay` has just taken in the last row before the cut. */
  constructor(
    readonly cut: Cut,
    private readonly before: Archive,
    carried: Carried,
    replay: Replay,
    digest: Digest,
  ) {
    const { format, facts, inbox, surface } = replay
    const { time } = cut
    const system = carried.systemMessages(replay)
    const head = system.splice(0, surface.head === undefined ? 0 : 1)
    const inner = [...system, ...carried.inOpening()]
    // Later events have to refer to the notice by an old seq. It takes that of the turn's end, which is no message.
    const noticeSeq = cut.seq - 1
    const queued = [...inbox.lists].flatMap(([target, waiting]) =>
      waiting.length > 0 ? { target, start: 0, inserted: waiting.map(({ message }) => message) } : [],
    )
    this.format = format
    this.notice = { ...ourEvent(format, noticeId(before), noticeText(before), time), movedFrom: noticeSeq }
    this.ahead = [
      ...carried.beforeOpening().map(moving),
      draft('turn/start', { turn: OPENING_STEP.turn }, { time }),
      draft('step/start', OPENING_STEP, { time }),
      ...head.map(moving),
    ]
    this.behind = [
      this.notice,
      ...inner.map(moving),
      ...(facts.title === undefined ? [] : [draft('session/title', ownTitle(facts.title), { time })]),
      draft('step/end', OPENING_STEP, { time }),
      draft('turn/end', { turn: OPENING_STEP.turn, reason: { kind: 'completed' } }, { time }),
      ...carried.afterOpening(replay).map(moving),
      ...queued.map((splice) => draft('agent/inbox/spliced', splice, { time })),
    ]
    const messages = inner.filter(({ event }) => isSurfaceType(event.type, format))
    const nodes = [...head.map(({ seq }) => seq), noticeSeq, ...messages.map(({ seq }) => seq)]
    this.relinker = new Relinker(nodes, noticeSeq, cut.seq, (hidden) => digest.priceOf(hidden))
  }

  /** What is added to the number of each turn after the cut. */
  get shift(): number {
    return OPENING_STEP.turn - this.cut.turn
  }

  visit(row: Row, replay: Replay): void {
    if (!replay.isKnown) return
    if (!replay.isChunk) this.relinker.visit(row, replay)
    if (!row.text.includes(`[${OUR_NAME} `)) return
    const patches = renumberedTexts(dataOf(replay.event), this.shift, ['data'])
    if (patches.length > 0) this.rewordings.push({ kind: 'patch', row: row.row, patches, rewords: true })
  }

  /** The turn that stands for all before the cut, with the events around it. */
  opening(summary?: string): Draft[] {
    const told = summary === undefined ? [] : [ourEvent(this.format, summaryId(this.before), summary, this.cut.time)]
    return [...this.ahead, ...told, ...this.behind]
  }

  /** Whether an event of the opening is our own, and not one of the log's in a new place. */
  isInvented(one: Draft): boolean {
    return one.movedFrom === undefined || one === this.notice
  }

  /** All edits but those that leave out the rows before the cut. */
  edits(opening: Draft[]): Edit[] {
    const { row } = this.cut
    return [
      { kind: 'insert', row, drafts: opening },
      { kind: 'shift-turns', row, by: this.shift },
      ...this.relinker.edits,
      ...this.rewordings,
    ]
  }
}
