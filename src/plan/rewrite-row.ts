import { SurgeonError } from '../errors.ts'
import { dict, isCount, type Patch, patched, valueAt } from '../json.ts'
import { wordsIn } from '../log/content.ts'
import { dataOf, isReplacement, type LogEvent, resultBodyPath } from '../log/events.ts'
import { modernSpelling } from '../log/legacy.ts'
import { isPacked } from '../log/packed.ts'
import { type Place, placeOf, type Row } from '../log/rows.ts'
import { HOST_TYPES } from '../log/vocabulary.ts'
import type { RowPlan } from './schedule.ts'

/** Applies the edits that change what a row says, as opposed to where it is. */
export class RowEditor {
  private readonly labels: { turn?: [unknown, number] | undefined; step?: [unknown, number] | undefined } = {}
  private turnShift = 0
  private readonly results = new Map<number, LogEvent>()

  constructor(
    private readonly format: number,
    private readonly sessionId: string,
    private readonly originals: ReadonlySet<number>,
  ) {}

  /** Rows can change although no edit names them. */
  get reachesAhead(): boolean {
    const relabels = this.labels.turn !== undefined || this.labels.step !== undefined
    return relabels || this.turnShift !== 0 || this.originals.size > 0
  }

  /** The row's event after the edits; the very same object if none applies. */
  edit(row: Row, plan: RowPlan | undefined): LogEvent {
    const stored = row.event
    if (stored.type === 'turn/start') this.labels.turn = undefined
    if (stored.type === 'turn/start' || stored.type === 'step/start') this.labels.step = undefined
    for (const { level, from, to } of plan?.relabels ?? []) this.labels[level] = [from, to]
    this.turnShift = plan?.shiftTurns ?? this.turnShift

    const patches = [...this.relabelling(stored), ...this.shifting(stored), ...(plan?.patches ?? [])]
    const wanted = this.originals.has(row.seq)
    if (patches.length === 0 && plan?.rebase === undefined && !wanted) return stored
    const modern = this.format === 0 ? modernSpelling(stored, this.sessionId) : stored
    let event = patched(modern, patches)
    const original = this.results.get(plan?.rebase ?? -1)
    if (original) {
      const path = [...resultBodyPath(this.format), 'content']
      event = patched({ ...event, data: original.data }, [{ path, value: valueAt(event, path) }])
    }
    if (wanted) this.results.set(row.seq, event)
    if (patches.length === 0 && !original) return stored
    // A new number for its turn or step cannot change what a message says.
    if (plan && !plan.rewords) checkWordsKept(modern, event, row)
    return event
  }

  private shifting(event: LogEvent): Patch[] {
    if (this.turnShift === 0) return []
    const { turn } = dataOf(event)
    const isOfHost = HOST_TYPES.has(event.type) || isPacked(event, this.format)
    return isOfHost && isCount(turn) ? [{ path: ['data', 'turn'], value: Math.max(1, turn + this.turnShift) }] : []
  }

  private relabelling(event: LogEvent): Patch[] {
    // A replacing result repeats the position of the result it replaces, and other types may mean other things.
    if (event.type === 'tool/result' ? isReplacement(event) : !POSITIONED.test(event.type)) return []
    return (['turn', 'step'] as const).flatMap((level) => {
      const label = this.labels[level]
      return label && dataOf(event)[level] === label[0] ? [{ path: ['data', level], value: label[1] }] : []
    })
  }
}

const POSITIONED = /^(turn|step|assistant|system|developer|tool|llm|compaction|compact|hook|steering)\/|-chunks$/

export class WordsLost extends SurgeonError {
  constructor(readonly place: Place) {
    super('damaged', {
      en: `Mending the message at seq ${place.seq} would lose some of its text, so it was not done.`,
      zh: `修复序号 ${place.seq} 处的消息会丢失部分文字，因此没有修复。`,
    })
  }
}

/** The last line of defence for the promise that no mend drops or rewords what was said. */
function checkWordsKept(before: LogEvent, after: LogEvent, place: Place): void {
  if (before.type !== 'user/message' && before.type !== 'assistant/message') return
  const said = (event: LogEvent): string[] => {
    const { message, content } = dataOf(event)
    return wordsIn(
      event.type === 'user/message'
        ? (content ?? message ?? dataOf(event).text)
        : (dict(message).content ?? message ?? content),
    )
  }
  const kept = said(after).join('\n')
  const stored = (word: string): string => JSON.stringify(word).slice(1, -1)
  if (said(before).every((word) => kept.includes(word) || kept.includes(stored(word)))) return
  throw new WordsLost(placeOf(place))
}
