import { brief, isCount, isDict, list, name, type Patch } from '../../json.ts'
import { dataOf, isSurfaceType, type LogEvent, replacementKeys } from '../../log/events.ts'
import { isPacked, packedMembers } from '../../log/packed.ts'
import type { Row } from '../../log/rows.ts'
import type { Edit } from '../../plan/edits.ts'
import { type Check, problem } from '../problem.ts'

/** What is wrong with an envelope, in the host's words, and the patch that puts it right. */
type Flaw = [text: string, patch: Patch, until?: number]

const removing = (key: string): Patch => ({ path: [key], value: undefined })

function envelopeFlaw(event: LogEvent, { replay, format }: Check): Flaw | undefined {
  for (const key in event) {
    if (key === 'type' || key === 'seq' || key === 'time' || key === 'data') continue
    if (key !== 'surfaceOp' && key !== 'sourceEventSeqs' && key !== 'ignorable')
      return [`has unexpected field ${key}`, removing(key)]
    if (key === 'ignorable' && event.ignorable !== true) return ['ignorable must be true when present', removing(key)]
  }
  if (!Number.isSafeInteger(event.time))
    return ['time must be a safe integer', { path: ['time'], value: replay.lastTime ?? replay.header.createdAt ?? 0 }]
  if (event.data === undefined) return ['lacks required field data', { path: ['data'], value: {} }]
  return isSurfaceType(event.type, format) ? undefined : logOnlyFlaw(event, replay.isKnown && !replay.isChunk)
}

function logOnlyFlaw(event: LogEvent, checkedByAll: boolean): Flaw | undefined {
  const key = event.surfaceOp !== undefined ? 'surfaceOp' : event.sourceEventSeqs !== undefined && 'sourceEventSeqs'
  if (!key) return undefined
  const text = `"${event.type}" is not surface-eligible and cannot carry ${key}`
  return checkedByAll ? [text, removing(key)] : [text, removing(key), 0]
}

function surfaceOpFlaw(event: LogEvent, format: number): Flaw | undefined {
  const op = event.surfaceOp
  if (op === 'append') return undefined
  const [start, end] = replacementKeys(format)
  if (!isDict(op)) return ['requires a surfaceOp marker', { path: ['surfaceOp'], value: 'append' }]
  if (op.op === 'replace' && start in op && end in op && Object.keys(op).length === 3) return undefined
  const value = { op: 'replace', [start]: op.start ?? op.startSeq ?? 0, [end]: op.end ?? op.endSeq ?? 0 }
  const patch = { path: ['surfaceOp'], value }
  // Migration from v0 and v1 builds the operation anew from its two ends.
  return format <= 1 && start in op && end in op
    ? ['carries an invalid replace surfaceOp', patch, 0]
    : ['carries an invalid replace surfaceOp', patch]
}

function packedFlaw(event: LogEvent): string | undefined {
  const data = dataOf(event)
  const isCall = event.type === 'tool-call-chunks'
  const members = packedMembers(event.type, data)
  let keys = 0
  for (const _ in event) keys++
  for (const _ in data) keys++
  if (members.length === 0 || !members.every((member) => typeof member === 'string'))
    return 'payload must be a non-empty string array'
  if (!Array.isArray(data.dt) || data.dt.length !== members.length - 1 || !data.dt.every(Number.isSafeInteger))
    return 'dt length must match its payload'
  if (isCall && (typeof data.id !== 'string' || ('name' in data && typeof data.name !== 'string')))
    return 'id and optional name must be strings'
  const numbered = typeof data.turn === 'number' && typeof data.step === 'number' && typeof data.index === 'number'
  const expected = isCall ? 10 + Number('name' in data) : 9
  return keys === expected && numbered && Number.isSafeInteger(event.time0)
    ? undefined
    : 'has an unexpected or a missing member'
}

/** A packed row made anew from the members that it does have. */
function repacked(event: LogEvent, { row }: Row, { replay }: Check): Edit[] {
  const data = dataOf(event)
  const isCall = event.type === 'tool-call-chunks'
  const stored = packedMembers(event.type, data).map((member) => (typeof member === 'string' ? member : ''))
  const members = stored.length > 0 ? stored : ['']
  const dt = members.slice(1).map((_, index) => (Number.isSafeInteger(list(data.dt)[index]) ? list(data.dt)[index] : 0))
  const call = { id: name(data.id) ?? '', ...(typeof data.name === 'string' && { name: data.name }), dt, args: members }
  const position = { ...replay.turns.position, index: isCount(data.index) ? data.index : 0 }
  const time0 = Number.isSafeInteger(event.time0) ? event.time0 : (replay.lastTime ?? 0)
  const value = {
    type: event.type,
    seq0: event.seq0,
    time0,
    data: { ...position, ...(isCall ? call : { dt, texts: members }) },
  }
  return [{ kind: 'patch', row, patches: [{ path: [], value }] }]
}

/** The reader names a row by its number. The layers behind it, which in v0 and v1 do most checks, name its type. */
function refusal(flaw: string, { row, event }: Row, format: number): string {
  const text = event.time === undefined && flaw.startsWith('time') ? 'lacks required field time' : flaw
  if (text.startsWith('"')) return `session event ${text}`
  if (format === 4 && text.includes('surfaceOp')) return `session event "${brief(event.type)}" ${text}`
  if (format >= 2) return `released v2 row ${row} ${text}`
  return `${isPacked(event, format) ? `released ${event.type} row ${row}` : brief(event.type)} ${text}`
}

export const badRow = problem({
  code: 'bad-row',
  title: 'A line that is not a well-formed event',
  cause:
    'A hand edit, a script or a crash left a line that is not JSON, or whose envelope has a missing, extra or wrong key.',
  cost: 'The host refuses the session, or drops the line and all that follows without a word.',
  remedy: '`repair` corrects the envelope. A line that cannot be read is bridged like any other hole.',
  hostErrors: [
    /unparsable committed event|row \d+ is not valid JSON|complete frame contains a torn JSONL record|malformed \S+ storage row/,
    /released (v2|Session) row \d+ (must be|lacks|has unexpected|type must|time must|ignorable must)|released \S+-chunks row \d+ (payload|dt|has)/,
    /(^|: )\S+\/\S+ (has unexpected field|lacks required field (time|data)|time must be|ignorable must be)/,
    /invalid event envelope|not surface-eligible|requires a surfaceOp marker|requires surfaceOp|surfaceOp (must be|requires) an object|invalid (replace )?surfaceOp|requires exact replace fields/,
  ],
  phase: 'types',
  watch(check, report) {
    const { replay, format } = check
    const raise = (text: string, row: Row, fault: Partial<Fault>): void =>
      report({
        rule: `envelope ${text
          .replace(/^".*" /, '')
          .split(' ')
          .slice(0, 3)
          .join(' ')}`,
        message: `The row of ${row.event.type} ${text.replace(/^".*" /, '')}`,
        hostError: refusal(text, row, format),
        ...fault,
      })
    return {
      reads: true,
      damage(damage) {
        if (damage.fault !== 'line' || check.file.source.hasUnreadable(damage.start, damage.end)) return
        const hostError =
          damage.untyped && format >= 2
            ? `released v2 row ${damage.row} ${damage.untyped === 'missing' ? 'lacks required field type' : 'type must be a string'}`
            : `corrupt session log: unparsable committed event at line ${damage.row + 1}`
        report({
          rule: 'unparsable',
          message: 'A line is not an event in JSON',
          hostError,
          place: damage,
          // From v0 and v1 the reader passes such a row on, and the next layer refuses it.
          reader: damage.untyped && format <= 1 ? 'hard' : 'bad-row',
          reassembled: true,
        })
      },
      row(event, row) {
        if (replay.isChunk && event.type !== 'assistant/chunk') {
          const text = packedFlaw(event)
          if (text) raise(text, row, { reader: 'bad-row', mend: () => repacked(event, row, check) })
          return
        }
        const inEnvelope = envelopeFlaw(event, check)
        const flaw = inEnvelope ?? (isSurfaceType(event.type, format) ? surfaceOpFlaw(event, format) : undefined)
        if (!flaw) return
        const [text, patch, until] = flaw
        if (until !== undefined && format > 0) return
        const readerChecks = format === 3 || (format >= 2 && inEnvelope !== undefined && !text.includes('surface'))
        const mend = (): Edit[] => [{ kind: 'patch', row: row.row, patches: [patch] }]
        raise(text, row, { reader: readerChecks ? 'bad-row' : undefined, ...(until !== undefined && { until }), mend })
      },
    }
  },
})
