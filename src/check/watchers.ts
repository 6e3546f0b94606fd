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
    const own = CATALOGUE.flatMap((problem): Watcher[] => {
      const report = reporterFor(problem)
      return [problem.watchRows?.({ host, format, strict }, report) ?? [], problem.watch?.(check, report) ?? []].flat()
    })
    // The reader's own faults come first, then payloads, then what depends on both.
    const shapes = watchShapes(check, CATALOGUE, reporterFor)
    this.all = [...own.filter(({ reads }) => reads), shapes, ...own.filter(({ reads }) => !reads)]
    this.everyRow = this.all.flatMap(({ row }) => row ?? [])
  }

  /** Those for the row that the replay has just taken in. */
  handlersFor({ isChunk, isKnown, event }: Replay): Handler[] {
    if (isChunk) return this.everyRow
    const type = isKnown ? event.type : ''
    let handlers = this.byType.get(type)
    if (!handlers) {
      handlers = this.all.flatMap(({ row, event: every, on }) =>
        [row ?? [], every ?? [], on && Object.hasOwn(on, type) ? (on[type] as Handler) : []].flat(),
      )
      this.byType.set(type, handlers)
    }
    return handlers
  }
}
