import { list, names } from '../../json.ts'
import {
  dataOf,
  extendRanges,
  isHumanMessage,
  isReplacement,
  isSurfaceType,
  type LogEvent,
  rangesHold,
  type SeqRange,
} from '../events.ts'
import type { LogFile } from '../file.ts'
import { type Header, readHeader } from '../header.ts'
import { type Layout, scanLog } from '../layout.ts'
import { LegacyIds, modernSpelling } from '../legacy.ts'
import { isPacked } from '../packed.ts'
import type { Row } from '../rows.ts'
import { Stream } from '../stream.ts'
import { knownTypes, LATE_V4_TYPES } from '../vocabulary.ts'
import { Attempts } from './attempts.ts'
import { type Abandoned, Calls } from './calls.ts'
import { Facts } from './facts.ts'
import { Inbox } from './inbox.ts'
import { Surface } from './surface.ts'
import { Team } from './team.ts'
import { Turns } from './turns.ts'

/** Where rows are missing or numbered twice. */
export interface Break {
  /** The row after it. */
  row: number
}

/** The state of a session after each row. Every check reads this one replay. */
export class Replay {
  readonly format: number
  readonly header: Header
  readonly turns: Turns
  readonly surface: Surface
  readonly team: Team
  readonly calls = new Calls()
  readonly attempts = new Attempts()
  readonly inbox = new Inbox()
  readonly facts = new Facts()
  /** Seqs of the messages that a person typed. */
  readonly humans: SeqRange[] = []
  /** Seqs that are missing, or that an earlier round of this repair has filled. */
  readonly holes: SeqRange[] = []
  /** The latest row, in today's spelling. */
  event: LogEvent = { type: '' }
  isChunk = false
  /** Whether the log's format knows the latest row's type. */
  isKnown = false
  /** Calls that the latest row shows to have been left unanswered. */
  abandoned: Abandoned | undefined
  /** Set if rows were lost or repeated in this turn, so that our state may differ from the one that the host had. */
  breakInTurn: Break | undefined
  /** The same, anywhere earlier. */
  lastBreak: Break | undefined
  /** The row after the latest hole. */
  afterHole = 0
  nextSeq = 0
  lastTime: number | undefined
  /** Turns that have at least one readable boundary or step. */
  turnsSeen = 0
  private readonly known: ReadonlySet<string>
  private readonly legacyIds = new LegacyIds()
  private readonly chunks: SeqRange[] = []
  private eventsBesideChunks = 0
  private restarts = 0
  private stepsSeen = 0
  private lastTurn = 0
  private forgetsBreak = false
  private nextBridge = 0
  private markerDueAt: number

  /** `bridges` are the holes that this repair has filled so far. */
  constructor(
    layout: Layout,
    private readonly bridges: readonly SeqRange[] = [],
  ) {
    this.format = layout.format
    this.header = layout.header ?? readHeader({})
    this.known = knownTypes(this.format)
    this.turns = new Turns(this.format)
    this.surface = new Surface(this.format)
    this.team = new Team(this.header.id)
    this.facts.cut = this.header.seedLength ?? 0
    this.markerDueAt = this.header.seedLength ?? Number.POSITIVE_INFINITY
  }

  advance(row: Row): void {
    const { turns } = this
    const stored = row.event
    if (turns.slips.length > 0) turns.slips = []
    turns.restarted = false
    if (this.forgetsBreak) [this.breakInTurn, this.forgetsBreak] = [undefined, false]
    if (row.seq !== this.nextSeq || this.nextBridge < this.bridges.length) this.noteBreak(row)
    this.nextSeq = row.seq + row.count

    this.isChunk = this.format <= 1 && (stored.type === 'assistant/chunk' || isPacked(stored, this.format))
    if (this.isChunk) {
      this.event = stored
      this.isKnown = true
      turns.chunk(row)
      this.attempts.chunk(row)
      if (row.seq > (this.chunks.at(-1)?.[1] ?? -1)) extendRanges(this.chunks, row.seq, this.nextSeq - 1)
    } else {
      this.event = this.format === 0 ? this.legacyIds.fill(modernSpelling(stored, this.header.id ?? '')) : stored
      this.isKnown = this.known.has(this.event.type) || (this.format === 4 && LATE_V4_TYPES.includes(stored.type))
      this.eventsBesideChunks++
      if (this.isKnown) turns.advance(this.event, row)
    }
    this.followSteps()
    if (this.isKnown && !this.isChunk) this.apply(this.event, row)
    const { target, inserted } = dataOf(stored)
    turns.afterPrompt = target === 'next-turn' && stored.type === 'agent/inbox/spliced' && list(inserted).length > 0
    const time = stored.time ?? stored.time0
    if (Number.isSafeInteger(time)) this.lastTime = time as number
  }

  finish(rows: number): void {
    this.turns.slips = []
    this.turns.restarted = false
    this.turns.finish(rows)
    this.followSteps()
    if (!this.turns.step.open) this.abandoned ??= this.calls.turnOver(this.turns.position, this.turns.stepEndRow)
  }

  /** Whether the seq is a chunk, which migration folds away so that nothing else may refer to it. */
  holdsChunk(first: number, last = first): boolean {
    return rangesHold(this.chunks, first, last)
  }

  /** The seq that the latest event has once the log is in v2. */
  get seqInV2(): number {
    if (this.format > 1) return this.nextSeq - 1
    const attempts = this.attempts.uncited + (this.attempts.pending ? 1 : 0)
    return this.eventsBesideChunks - 1 + attempts + this.restarts
  }

  private noteBreak(row: Row): void {
    const bridge = this.bridges[this.nextBridge]
    if (row.seq !== this.nextSeq) {
      if (row.seq > this.nextSeq) this.noteHole([this.nextSeq, row.seq - 1], row.row)
      this.breakAt(row.row)
    } else if (bridge && row.seq > bridge[1]) {
      this.nextBridge++
      this.noteHole(bridge, row.row)
    } else if (bridge && row.seq >= bridge[0]) this.breakAt(row.row)
  }

  private noteHole(hole: SeqRange, rowAfter: number): void {
    if (hole[0] > (this.holes.at(-1)?.[1] ?? -1)) this.holes.push(hole)
    this.turns.noteHole(rowAfter, hole[1] - hole[0] + 1)
    this.afterHole = rowAfter
    this.breakAt(rowAfter)
  }

  private breakAt(row: number): void {
    this.breakInTurn = this.lastBreak = { row }
  }

  private followSteps(): void {
    const { turns } = this
    this.abandoned = undefined
    if (turns.steps === this.stepsSeen && turns.turn.number === this.lastTurn) return
    if (turns.turn.number !== this.lastTurn) this.turnsSeen++
    this.stepsSeen = turns.steps
    this.lastTurn = turns.turn.number
    this.abandoned = this.calls.turnOver(turns.position, turns.stepEndRow)
  }

  private apply(event: LogEvent, row: Row): void {
    const { type } = event
    if (isSurfaceType(type, this.format)) this.surface.advance(event, row.seq)
    if (isHumanMessage(event) && typeof event.time === 'number') this.facts.lastPromptAt = event.time
    if (type === 'assistant/message') {
      const stream = this.format <= 1 ? this.attempts.message(event) : Stream.embeddedIn(event, row.row)
      this.calls.advertise(event, row, stream)
    } else if (type === 'tool/call') this.calls.start(event, row)
    else if (type === 'tool/result') {
      if (!isReplacement(event)) this.calls.answer(event, row)
    } else if (type === 'step/end' || type === 'turn/end' || type.startsWith('llm/retry')) this.attempts.close()
    else if (type === 'turn/start') {
      this.forgetsBreak = true
      if (this.turns.restarted) this.restarts++
    } else if (type === 'agent/inbox/spliced') this.inbox.splice(event, row.seq)
    else if (type.startsWith('team/') && type !== 'team/mode') this.team.advance(event)
    else if (isHumanMessage(event) && row.seq > (this.humans.at(-1)?.[1] ?? -1)) this.humans.push([row.seq, row.seq])
    else this.facts.advance(event, row, this.header.seedLength)
    // Migration adds a marker at the cut unless a resume marker stands there.
    if (row.seq >= this.markerDueAt) {
      this.markerDueAt = Number.POSITIVE_INFINITY
      if (row.seq !== this.header.seedLength || type !== 'session/end-seed') this.eventsBesideChunks++
    }
  }
}

export interface Replayed {
  layout: Layout
  replay: Replay
}

/** Replays a log without judging it. */
export async function replayLog(file: LogFile, visit?: (row: Row, replay: Replay) => void): Promise<Replayed> {
  let replay!: Replay
  const layout = await scanLog(file, {
    begin: (start) => {
      replay = new Replay(start)
    },
    row: (row) => {
      replay.advance(row)
      visit?.(row, replay)
    },
  })
  return { layout, replay }
}

/** The children that a log records. A member of its Team has a name. */
export type Children = { id: string; name?: string }[]

export function childrenIn({ team, facts }: Replay): Children {
  const others = new Set(names(facts.catalog.map(({ data }) => data.childId)).filter((id) => !team.members.has(id)))
  return [
    ...Array.from(team.members.values(), (member) => ({ id: member.id, name: member.name })),
    ...Array.from(others, (id) => ({ id })),
  ]
}
