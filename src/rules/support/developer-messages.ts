import { dict, list, sameJson } from '../../json.ts'
import { dataOf, type LogEvent, messageOf } from '../../log/events.ts'
import type { Row } from '../../log/rows.ts'
import type { Handler } from '../problem.ts'

/**
 * Tells which developer messages the next request would hold. They record changes to the list of tools, so the host sends
 * only those since the request header that last began that list afresh, and only while they still add up to its tools.
 */
export class DeveloperMessages {
  /** The messages since the list began, by seq. */
  private readonly series = new Map<number, { hasText: boolean; added: unknown[] }>()
  private declared: Map<unknown, unknown> | undefined
  private latest = new Map<unknown, unknown>()
  private available = new Set<unknown>()

  readonly on: Record<string, Handler> = {
    'request/header': (event) => this.header(event),
    'developer/message': (event, row) => this.message(event, row),
  }

  /** For the seq of each message that is sent: whether it says or adds something. `surface` is what the model sees. */
  sent(surface: readonly number[]): ReadonlyMap<number, boolean> {
    const { series, latest, available } = this
    if (series.size === 0) return new Map()
    const addsUp = latest.size === available.size && [...latest.keys()].every((tool) => available.has(tool))
    const isWhole = surface.filter((seq) => series.has(seq)).length === series.size
    if (!addsUp || !isWhole) return new Map()
    // The addition of a tool that has gone again is left out.
    return new Map(
      Array.from(series, ([seq, { hasText, added }]) => [seq, hasText || added.some((tool) => latest.has(tool))]),
    )
  }

  private header(event: LogEvent): void {
    const { header, reason, startsSeries } = dataOf(event)
    const { declared } = this
    this.latest = new Map(list(dict(header).tools).map((tool) => [dict(tool).name, tool]))
    const redefines = ([name, tool]: [unknown, unknown]): boolean =>
      declared?.has(name) === true && !sameJson(declared.get(name), tool)
    if (declared && reason !== 'series' && !startsSeries && ![...this.latest].some(redefines)) return
    this.declared = new Map(this.latest)
    this.available = new Set(this.latest.keys())
    this.series.clear()
  }

  private message(event: LogEvent, { seq }: Row): void {
    let hasText = false
    const added: unknown[] = []
    for (const { type, text, toolName } of list(messageOf(event).content).map(dict)) {
      if (type === 'text' && text) hasText = true
      if (type === 'tool-removal') this.available.delete(toolName)
      if (type !== 'tool-addition' || this.available.has(toolName)) continue
      added.push(toolName)
      this.available.add(toolName)
      if (this.latest.has(toolName)) this.declared?.set(toolName, this.latest.get(toolName))
    }
    this.series.set(seq, { hasText, added })
  }
}
