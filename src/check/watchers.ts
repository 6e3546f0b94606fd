import { isSurfaceType, SURFACE_TYPES } from '../log/events.ts'
import type { Replay } from '../log/replay/index.ts'
import { CATALOGUE, type ProblemCode } from '../rules/catalogue.ts'
import type { Check, Handler, Problem, Watcher } from '../rules/problem.ts'
import type { Report } from '../rules/rule.ts'
import { watchShapes } from '../rules/support/shapes.ts'

/** Every problem's watchers for one log, and which of them each row is shown to. */
export class Watchers {
  readonly all: Watcher[]
  private readonly everyRow: Handler[] = []
  /** For types that no watcher names. */
  private readonly everyEvent: Handler[] = []
  private readonly byType = new Map<string, Handler[]>()

  constructor(check: Check, reporterFor: (problem: Problem<ProblemCode>) => Report) {
    // This runs for every log of a home, where `flatMap` and `flat` cost a tenth of the whole diagnosis.
    const own: Watcher[] = []
    for (const problem of CATALOGUE) {
      const watcher = problem.watch?.(check, reporterFor(problem))
      if (watcher) own.push(watcher)
    }
    // The reader's own faults come first, then payloads, then what depends on both.
    const shapes = watchShapes(check, CATALOGUE, reporterFor)
    this.all = [...own.filter(({ reads }) => reads), shapes, ...own.filter(({ reads }) => !reads)]
    const surfaceTypes = SURFACE_TYPES.filter((type) => isSurfaceType(type, check.format))
    for (const { row, event, surface, on } of this.all) {
      if (row) this.everyRow.push(row)
      if (row) this.addToAll(row)
      if (event) this.addToAll(event)
      if (surface) for (const type of surfaceTypes) this.add(type, surface)
      for (const type in on) this.add(type, on[type] as Handler)
    }
  }

  /** Those for the row that the replay has just taken in. */
  handlersFor({ isChunk, isKnown, event }: Replay): Handler[] {
    if (isChunk) return this.everyRow
    return (isKnown && this.byType.get(event.type)) || this.everyEvent
  }

  private addToAll(handler: Handler): void {
    this.everyEvent.push(handler)
    for (const handlers of this.byType.values()) handlers.push(handler)
  }

  private add(type: string, handler: Handler): void {
    this.byType.get(type)?.push(handler) ?? this.byType.set(type, [...this.everyEvent, handler])
  }
}
