import { isSurfaceType } from '../log/events.ts'
import type { Replay } from '../log/replay/index.ts'
import { CATALOGUE, type ProblemCode } from '../rules/catalogue.ts'
import type { Check, Handler, Problem, Watcher } from '../rules/problem.ts'
import type { Report } from '../rules/rule.ts'
import { watchShapes } from '../rules/support/shapes.ts'

/** Every problem's watchers for one log, and which of them each row is shown to. */
export class Watchers {
  readonly all: Watcher[]
  private readonly everyRow: Handler[]
  private readonly byType = new Map<string, Handler[]>()

  constructor(check: Check, reporterFor: (problem: Problem<ProblemCode>) => Report) {
    const { host, format, strict } = check
    const scope = { host, format, strict }
    // This runs for every log of a home, where `flatMap` and `flat` cost a tenth of the whole diagnosis.
    const own: Watcher[] = []
    for (const problem of CATALOGUE) {
      const report = reporterFor(problem)
      for (const watcher of [problem.watchRows?.(scope, report), problem.watch?.(check, report)])
        if (watcher) own.push(watcher)
    }
    // The reader's own faults come first, then payloads, then what depends on both.
    const shapes = watchShapes(check, CATALOGUE, reporterFor)
    this.all = [...own.filter(({ reads }) => reads), shapes, ...own.filter(({ reads }) => !reads)]
    this.everyRow = this.all.map(({ row }) => row).filter((row) => row !== undefined)
  }

  /** Those for the row that the replay has just taken in. */
  handlersFor({ isChunk, isKnown, event, format }: Replay): Handler[] {
    if (isChunk) return this.everyRow
    const type = isKnown ? event.type : ''
    let handlers = this.byType.get(type)
    if (!handlers) {
      handlers = []
      const isSurface = isSurfaceType(type, format)
      for (const { row, event: every, surface, on } of this.all) {
        if (row) handlers.push(row)
        if (every) handlers.push(every)
        if (surface && isSurface) handlers.push(surface)
        if (on && Object.hasOwn(on, type)) handlers.push(on[type] as Handler)
      }
      this.byType.set(type, handlers)
    }
    return handlers
  }
}
