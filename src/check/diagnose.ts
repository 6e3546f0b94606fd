import { contained } from '../errors.ts'
import type { Host } from '../home/host.ts'
import type { LogFile } from '../log/file.ts'
import { type Layout, nextSeq, scanLog } from '../log/layout.ts'
import { childrenIn, Replay } from '../log/replay/index.ts'
import { placeOf, type Row } from '../log/rows.ts'
import { strictSince } from '../log/shape/index.ts'
import { CATALOGUE, type ProblemCode } from '../rules/catalogue.ts'
import type { Bridge, Check, Problem, Summary, Surroundings } from '../rules/problem.ts'
import type { Report } from '../rules/rule.ts'
import type { Verdict } from './hit.ts'
import { HostReader } from './host-reader.ts'
import { KindSet } from './kinds.ts'
import { type Listener, type LiveHit, type Pass, reporter } from './live-hit.ts'
import { Tally } from './tally.ts'
import { Watchers } from './watchers.ts'

export interface Diagnosis {
  verdict: Verdict
  /** Every kind of hit that the pass met, including those that the verdict leaves out. */
  hitKinds: KindSet
  /** The same, without those that only follow from lost or repeated rows. */
  independent: KindSet
  layout: Layout
  replay: Replay
  summary: Summary
}

export interface DiagnoseOptions {
  /** Is told of every live hit, with its mend. */
  listener?: Listener | undefined
  bridges?: readonly Bridge[]
  /** Sees every row after the checks have. */
  visit?: ((row: Row, replay: Replay) => void) | undefined
}

const RELATING = CATALOGUE.filter(({ relate }) => relate)

/** The state of one pass over one log. */
class Examiner implements Pass {
  readonly host: Host
  readonly format: number
  readonly strict: number
  readonly bridged: boolean
  readonly check: Check
  readonly watchers: Watchers
  private readonly hitKinds = new KindSet()
  private readonly independent = new KindSet()
  private readonly reader: HostReader
  private readonly tally: Tally
  private here: Row | undefined

  constructor(
    file: LogFile,
    layout: Layout,
    around: Surroundings,
    private readonly options: DiagnoseOptions,
  ) {
    const { bridges = [] } = options
    const { format } = layout
    const holes = bridges.map(({ at }) => at)
    const replay = new Replay(layout, holes)
    this.host = around.host
    this.format = format
    this.strict = strictSince(format)
    this.bridged = bridges.length > 0
    const own = { file, layout, replay, format, strict: this.strict, bridges, dropsFrom: undefined }
    // Spreading `around` is many times slower, which a home of thousands of sessions shows.
    this.check = Object.assign(own, around)
    // In its own format a host refuses a bad row inside a whole frame; everywhere else it drops what follows.
    this.reader = new HostReader(file.encoding === 'plain' || format < around.host.format)
    this.tally = new Tally(this, this.reader)
    this.watchers = new Watchers(this.check, (problem) => this.reporterFor(problem))
  }

  now(): LiveHit['during'] {
    const { turn } = this.check.replay.turns
    return this.here && { ...placeOf(this.here), turn: turn.number > 0 ? turn.label : undefined }
  }

  row(row: Row): void {
    const { replay } = this.check
    replay.advance(row)
    this.here = row
    const { event } = replay
    for (const handler of this.watchers.handlersFor(replay)) handler(event, row)
    if (event.type === 'turn/end') this.reader.turnEnded()
    this.options.visit?.(row, replay)
  }

  async finish(layout: Layout): Promise<Diagnosis> {
    const { check, hitKinds, independent } = this
    const { replay } = check
    replay.finish(layout.rows)
    this.here = undefined
    for (const watcher of this.watchers.all) {
      check.dropsFrom = this.reader.dropsFrom
      watcher.end?.()
    }
    for (const problem of check.portable ? [] : RELATING) await problem.relate?.(check, this.reporterFor(problem))
    return { verdict: this.tally.verdict, hitKinds, independent, layout, replay, summary: summarise(layout, replay) }
  }

  private reporterFor(problem: Problem<ProblemCode>): Report {
    return reporter(problem, this, (liveHit) => {
      this.hitKinds.add(liveHit)
      if (!liveHit.follows) this.independent.add(liveHit)
      this.options.listener?.(liveHit)
      this.tally.add(liveHit)
    })
  }
}

/** Runs every problem's checks over a log, in one pass and on one replay. */
export async function diagnoseLog(
  file: LogFile,
  around: Surroundings,
  options: DiagnoseOptions = {},
): Promise<Diagnosis> {
  let examiner!: Examiner
  try {
    const layout = await scanLog(file, {
      begin(start) {
        examiner = new Examiner(file, start, around, options)
      },
      row: (row) => examiner.row(row),
      damage(damage) {
        for (const watcher of examiner.watchers.all) watcher.damage?.(damage)
      },
      flaw(flaw) {
        for (const watcher of examiner.watchers.all) watcher.flaw?.(flaw)
      },
    })
    return await examiner.finish(layout)
  } catch (error) {
    throw contained(error)
  }
}

function summarise(layout: Layout, replay: Replay): Summary {
  const { facts, turns, turnsSeen, lastTime } = replay
  const { header, format, events } = layout
  return {
    header,
    format,
    events,
    nextSeq: nextSeq(layout),
    turns: turnsSeen,
    endsInTurn: turns.turn.open,
    title: facts.title,
    lastTime,
    lastPromptAt: facts.lastPromptAt,
    route: facts.route,
    children: childrenIn(replay),
  }
}
