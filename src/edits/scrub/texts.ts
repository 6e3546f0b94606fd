// All the text of a log, event by event, in the form in which a person or the model wrote it.
import { groupBy } from '../../group-by.ts'
import { dict, isCount, list, name, parseJson } from '../../json.ts'
import { dataOf, isReplacement, type LogEvent } from '../../log/events.ts'
import type { LogFile } from '../../log/file.ts'
import { readPassages } from '../../transcript/read.ts'
import { type Delta, deltasIn, textAt } from './json.ts'
import { endsStream, rowDeltas } from './lines.ts'

export interface LogText {
  text: string
  seq: number
  /** `undefined` before the first turn, and for a title. */
  turn: number | undefined
  /** It is a title, a queued prompt or a stream. Those repeat a message as a rule, and may cut it short. */
  isEcho: boolean
}

/** The arguments of a call are JSON inside a string, where a quote or a line break is escaped once more. */
function unpackedArguments(text: string): unknown {
  const value = parseJson(text)
  return typeof value === 'object' ? value : [text]
}

/** Every string in the value. It keeps a list of its own, since the arguments of a call may nest without limit. */
function stringsIn(root: unknown): string[] {
  const strings: string[] = []
  const waiting: [value: unknown, role: string, isArgument: boolean][] = [[root, '', false]]
  for (const [value, role, isArgument] of waiting) {
    if (typeof value === 'object' && value !== null) {
      for (const [key, member] of Object.entries(value))
        if (key !== 'stream' || isArgument) waiting.push([member, key, isArgument])
    } else if (typeof value !== 'string') continue
    else if (role === 'arguments' && !isArgument) waiting.push([unpackedArguments(value), '', true])
    // The name of an argument may be all that shows its value to be a secret.
    else strings.push(isArgument && !/[\s"]/.test(value) ? `${role}: "${value}"` : value)
  }
  return strings
}

/** A secret may lie across several pieces of a stream. */
function joinedBlocks(deltas: readonly Delta[]): string[] {
  const blocks = groupBy(deltas, ({ block }) => block).values()
  return stringsIn(Array.from(blocks, (pieces) => ({ arguments: pieces.map(textAt).join('') })))
}

/** Shows `visit` the text of each event that can be read. `isWhole` says that those were all of them. */
export async function readTexts(
  file: LogFile,
  visit: (text: LogText) => void,
): Promise<{ isWhole: boolean; title: string | undefined }> {
  let [isWhole, seq] = [true, 0]
  let turn: number | undefined
  let title: string | undefined
  /** In v0 and v1 the pieces of a stream are events of their own, and all that is left of a reply that was stopped. */
  let pieces: Delta[] = []
  function show(strings: string[], place: Pick<LogText, 'turn' | 'isEcho'>): void {
    if (strings.length > 0) visit({ text: strings.join('\n'), seq, ...place })
  }
  function endStream(): void {
    show(joinedBlocks(pieces), { turn, isEcho: true })
    pieces = []
  }
  function see(event: LogEvent): void {
    const data = dataOf(event)
    if (pieces.length > 0 && endsStream(event)) endStream()
    if (isCount(data.turn) && !isReplacement(event)) turn = data.turn
    const deltas = rowDeltas(event)
    for (const delta of deltas) pieces.push(delta)
    if (deltas.length > 0) return
    const type = String(event.type)
    if (type === 'session/title') title = name(data.title) ?? title
    if (type.startsWith('session/title')) show(stringsIn(event.data), { turn: undefined, isEcho: true })
    else if (type === 'agent/inbox/spliced')
      show(stringsIn(event.data), { turn: data.target === 'next-turn' ? (turn ?? 0) + 1 : turn, isEcho: true })
    else show(stringsIn(event.data), { turn, isEcho: false })
    show(joinedBlocks(list(data.stream).flatMap((record) => deltasIn(dict(record)))), { turn, isEcho: true })
  }
  await readPassages(file, (passage) => {
    if (passage.kind === 'hole') isWhole = false
    if (passage.kind !== 'event') return
    seq = passage.seq
    see(passage.event)
  })
  endStream()
  return { isWhole, title }
}
