import type { Home } from '../home/home.ts'
import type { Host } from '../home/host.ts'
import type { LogFile } from '../log/file.ts'
import { type Layout, nextSeq, scanLog } from '../log/layout.ts'
import { Replay } from '../log/replay/index.ts'
import type { Row } from '../log/rows.ts'
import { strictSince } from '../log/shape/index.ts'
import { CATALOGUE, type ProblemCode } from '../rules/catalogue.ts'
import type { Bridge, Check, Handler, Problem, Report, Summary, Surroundings, Watcher } from '../rules/problem.ts'
import { watchShapes } from '../rules/support/shapes.ts'
import { Collector, type Wanted } from './collector.ts'

export interface Diagnosis {
  collector: Collector
  layout: Layout
  replay: Replay
  summary: Summary
}

export interface DiagnoseOptions {
  /** Gather the mends of the faults that this accepts. */
  wanted?: Wanted | undefined
  bridges?: readonly Bridge[]
  /** Sees every row after the checks have. */
  visit?: ((row: Row, replay: Replay) => void) | undefined
}

function reporter(collector: Collector, problem: Problem<ProblemCode>): Report {
  return (fault) => collector.add(problem, fault)
}

/** Runs every problem's checks over a log, in one pass and on one replay. */
export async function diagnoseLog(
  file: LogFile,
  around: Surroundings,
  options: DiagnoseOptions = {},
): Promise<Diagnosis> {
  const { wanted, bridges = [], visit } = options
  let check!: Check
  let watchers: Watcher[] = []
  let everyRow: Handler[] = []
  const byType = new Map<string, Handler[]>()
  // In its own format a host refuses a bad row inside a whole frame; everywhere else it drops what follows.
  const dropsBadRows = (): boolean => file.encoding === 'plain' || check.format < around.host.format
  const collector = new Collector(around.host, { wanted, bridged: bridges.length > 0, dropsBadRows })

  const handlersFor = (type: string): Handler[] => {
    const handlers: Handler[] = []
    for (const { row, event, on } of watchers) {
      if (row) handlers.push(row)
      if (event) handlers.push(event)
      if (on && Object.hasOwn(on, type)) handlers.push(on[type] as Handler)
    }
    byType.set(type, handlers)
    return handlers
  }
  const layout = await scanLog(file, {
    begin(start) {
      const replay = new Replay(
        start,
        bridges.map((bridge) => bridge.at),
      )
      const { format } = start
      check = {
        ...around,
        file,
        layout: start,
        replay,
        format,
        strict: strictSince(format),
        bridges,
        dropsFrom: undefined,
      }
      collector.turn = () => (replay.turns.turn.number > 0 ? replay.turns.turn.label : undefined)
      const own = CATALOGUE.flatMap((problem) => problem.watch?.(check, reporter(collector, problem)) ?? [])
      // The reader's own faults come first, then payloads, then what depends on both.
      const shapes = watchShapes(check, CATALOGUE, (problem) => reporter(collector, problem))
      watchers = [...own.filter((watcher) => watcher.reads), shapes, ...own.filter((watcher) => !watcher.reads)]
      everyRow = watchers.flatMap(({ row }) => row ?? [])
    },
    row(row) {
      const { replay } = check
      replay.advance(row)
      collector.here = row
      const { event } = replay
      const type = replay.isKnown ? event.type : ''
      const handlers = replay.isChunk ? everyRow : (byType.get(type) ?? handlersFor(type))
      for (const handler of handlers) handler(event, row)
      if (type === 'turn/end') collector.turnEnded()
      visit?.(row, replay)
    },
    damage(damage) {
      for (const watcher of watchers) watcher.damage?.(damage)
    },
    flaw(flaw) {
      for (const watcher of watchers) watcher.flaw?.(flaw)
    },
  })

  const { replay } = check
  replay.finish(layout.rows)
  collector.here = undefined
  for (const watcher of watchers) {
    check.dropsFrom = collector.dropsFrom
    watcher.end?.()
  }
  for (const problem of around.portable ? [] : CATALOGUE) await problem.relate?.(check, reporter(collector, problem))
  return { collector, layout, replay, summary: summarise(layout, replay) }
}

function summarise(layout: Layout, { facts, turns, turnsSeen, lastTime }: Replay): Summary {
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
    route: facts.route,
  }
}

/** Runs the checks on a session's files and store entries. */
export function inspectSession(around: Surroundings, summary: Summary, wanted?: Wanted): Collector {
  const collector = new Collector(around.host, { wanted })
  const session = { ...around, ...summary }
  for (const problem of CATALOGUE) problem.inspect?.(session, reporter(collector, problem))
  return collector
}

export async function inspectHome(home: Home, host: Host, wanted?: Wanted): Promise<Collector> {
  const collector = new Collector(host, { wanted })
  for (const problem of CATALOGUE) await problem.inspectHome?.(home, host, reporter(collector, problem))
  return collector
}
