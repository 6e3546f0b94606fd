import { dict, list, type Path, startsWith, valueAt } from '../../json.ts'
import { type LogEvent, NEWEST_FORMAT } from '../events.ts'
import { migrationSchemas } from './migration.ts'
import { v3RowSchemas, v4Schemas } from './modern.ts'
import type { Schema } from './parts.ts'
import type { QuickPass } from './quick-pass.ts'
import { quickPass } from './quick-pass.ts'
import { resumeSchemas } from './resume.ts'
import { sessionSchemas } from './session.ts'

/** One layer of the host that checks payloads. */
interface Contract {
  rule: string
  /** The oldest host format that applies it to this log. */
  since: number
  /** The log opens, and the check comes when the session is resumed. */
  atResume?: boolean
  schemaFor(type: string): Schema | undefined
  /** Whether the event is sure to pass, given that it has passed the layers before. */
  implied?(event: LogEvent): boolean
}

const NO_ISSUES: readonly ShapeIssue[] = []

export interface ShapeIssue {
  rule: string
  since: number
  atResume: boolean
  /** From the event's root. For an extra member, the member itself. */
  path: Path
  kind: 'extra' | 'missing' | 'wrong'
  /** The host's words for it. */
  text: string
  /** The values that would do, where they are a closed list. */
  allowed: readonly unknown[]
}

/** The oldest host that checks a log of this format strictly: by migrating it, or by being a v4 host. */
export function strictSince(format: number): number {
  return Math.min(Math.max(format + 1, 2), NEWEST_FORMAT)
}

/** Checks payloads against every layer of every host that could meet this format. */
export class Shapes {
  private static readonly built = new Map<number, Shapes>()
  /** An event that passes these passes all of them. */
  private readonly strictest: Contract[]
  private readonly contracts: Contract[]
  private readonly validators = new Map<string, ReturnType<Shapes['validatorsFor']>>()

  static of(format: number): Shapes {
    const shapes = Shapes.built.get(format) ?? new Shapes(format)
    Shapes.built.set(format, shapes)
    return shapes
  }

  private constructor(format: number) {
    const session = { rule: 'session-shape', since: 0, schemaFor: sessionSchemas(format) }
    const v4 = { rule: 'v4-shape', since: 4, schemaFor: v4Schemas(format) }
    if (format >= 3) {
      const rows = format === 3 ? [{ rule: 'v3-row', since: 0, schemaFor: v3RowSchemas() }] : []
      const resume = { rule: 'session-shape', since: 0, atResume: true, schemaFor: resumeSchemas(format) }
      this.strictest = this.contracts = format === 3 ? [...rows, session, v4, resume] : [v4, session, resume]
      return
    }
    const classified = { rule: 'payload', since: 3, schemaFor: migrationSchemas(format, true) }
    let lenient: Contract['schemaFor'] | undefined
    const schemaFor: Contract['schemaFor'] = (type) => {
      lenient ??= migrationSchemas(format, false)
      return lenient(type)
    }
    this.contracts = [session, ...(format <= 1 ? [{ rule: 'payload', since: 2, schemaFor }] : []), classified, v4]
    // In these frequent types, the closed payloads leave v4 nothing to refuse but a result block in the wrong place.
    const implied = ({ type, data }: LogEvent): boolean => {
      if (type !== 'tool/result' && (type !== 'assistant/message' || format === 2)) return false
      const blocks = list(dict(dict(data).message).content)
      return !(type === 'tool/result' ? list(dict(blocks[0]).content) : blocks).some(
        (block) => dict(block).type === 'tool-result',
      )
    }
    this.strictest = [classified, { ...v4, implied }]
  }

  /** A log can hold any number of types with no schema, so only the first of those are remembered. */
  private validatorsFor(type: string): (Pick<Contract, 'implied'> & { pass: QuickPass })[] {
    const known = this.validators.get(type)
    if (known) return known
    const validators = this.strictest.flatMap(({ schemaFor, implied }) => {
      const schema = schemaFor(type)
      return schema ? { pass: quickPass(schema), implied } : []
    })
    if (validators.length > 0 || this.validators.size < 1000) this.validators.set(type, validators)
    return validators
  }

  private passes(event: LogEvent): boolean {
    for (const { pass, implied } of this.validatorsFor(event.type)) {
      if (!implied?.(event) && !pass(event.data)) return false
    }
    return true
  }

  /** Each fault once, under the oldest host that refuses it. */
  issues(event: LogEvent): readonly ShapeIssue[] {
    if (this.passes(event)) return NO_ISSUES
    const found: ShapeIssue[] = []
    for (const contract of this.contracts) {
      const fresh = issuesUnder(contract, event).filter(
        ({ path }) => !found.some((earlier) => startsWith(path, earlier.path) || startsWith(earlier.path, path)),
      )
      found.push(...fresh)
    }
    return found
  }
}

/** More than this in one event is noise; the next round of a repair sees the rest. */
const MAX_ISSUES = 500

function issuesUnder({ rule, since, atResume = false, schemaFor }: Contract, event: LogEvent): ShapeIssue[] {
  const issues = schemaFor(event.type)?.safeParse(event.data).error?.issues.slice(0, MAX_ISSUES) ?? []
  return issues.flatMap((issue): ShapeIssue[] => {
    const path = ['data', ...issue.path] as Path
    const allowed = issue.code === 'invalid_value' ? issue.values : []
    const common = { rule, since, atResume, text: issue.message, allowed }
    if (issue.code === 'unrecognized_keys')
      return issue.keys.slice(0, MAX_ISSUES).map((key) => ({ ...common, path: [...path, key], kind: 'extra' }))
    return [{ ...common, path, kind: valueAt(event, path) === undefined ? 'missing' : 'wrong' }]
  })
}

/** The issue as the host would print it. */
export function hostWording(issue: ShapeIssue, event: LogEvent, seq: number): string {
  const { rule, path, kind, text } = issue
  if (/^(format v|cannot safely|Cannot read|tool-removal|with the unsupported|agent\/inbox)/.test(text)) return text
  if (text.startsWith('requires toolCallId')) return `format v4 tool/result at seq ${seq} ${text}`
  if (text === 'message must have role "tool"')
    return `format v4 tool/result at seq ${seq} requires a tool-role message`
  if (text.startsWith('plugin source is not')) return text.replace(' is not', ` at seq ${seq} is not`)
  if (issue.atResume) return `seed ${event.type} at index ${seq} ${text}`
  if (rule === 'session-shape' || (rule === 'v4-shape' && /^(must omit empty|message must have)/.test(text)))
    return `session event at seq ${seq} ${text}`
  if (rule !== 'payload') return `format ${rule.slice(0, 2)} ${event.type} at seq ${seq} ${text}`
  const member = (key: Path[number]): string => (typeof key === 'number' ? `[${key}]` : ` ${key}`)
  const label = (keys: Path): string =>
    `${event.type} ${seq} ${keys.length > 1 ? keys.slice(1).map(member).join('').trim() : 'data'}`
  if (kind === 'wrong' || path.length === 1 || path.at(-1) === 'summary') return `${label(path)} ${text}`
  const verb = kind === 'extra' ? 'has unexpected' : 'lacks required'
  return `${label(path.slice(0, -1))} ${verb} member ${JSON.stringify(path.at(-1))}`
}
