import { brief, dict, isCount, type Path, valueAt } from '../../json.ts'
import { dataOf, type LogEvent, messageOf, pluginOf } from '../../log/events.ts'
import { hostWording, type ShapeIssue, Shapes } from '../../log/shape/index.ts'
import { drop, type Edit } from '../../plan/edits.ts'
import type { Wording } from '../../text/text.ts'
import type { BadMember, Check, Problem, Watcher } from '../problem.ts'
import { type AnyRule, type Effect, type Report, type Rule, rule } from '../rule.ts'
import { isDisposable, legalise } from './legalise.ts'

export function memberName(path: Path): string {
  return brief(
    path
      .slice(path.length > 1 ? 1 : 0)
      .map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`))
      .join('')
      .replace(/^\./, ''),
  )
}

/** The path of the message source that the issue is in or at. */
export function sourcePath({ path }: ShapeIssue, event: LogEvent): Path | undefined {
  const inList = path[1] === 'inserted' || path[1] === 'messages'
  const depth = event.type === 'user/message' ? 1 : inList ? 3 : path[1] === 'message' ? 2 : -1
  return path[depth] === 'source' ? path.slice(0, depth + 1) : undefined
}

/** A rule for the payload faults that a problem claims. The schemas know their effect, so it needs only words. */
export function shapeRule(id: string, message: (args: BadMember) => Wording, countsWith?: AnyRule): Rule<BadMember> {
  return rule<BadMember>({
    id,
    variant: ({ contract, type, key }) => `${contract} ${type} ${key}`,
    ...(countsWith && { countsWith }),
    effect: ({ atResume, since, reader }) => ({ is: atResume ? 'unusable' : 'refused', since, reader }),
    stage: 'shape',
    hostError: ({ hostError }) => hostError,
    message,
  })
}

const badMember = shapeRule('shape/member', ({ kind, type, member }) => {
  if (kind === 'extra')
    return {
      en: `${type} has a member that the host does not know: ${member}`,
      zh: `${type} 含有宿主不认识的字段：${member}`,
    }
  return kind === 'missing'
    ? { en: `${type} lacks ${member}`, zh: `${type} 缺少 ${member}` }
    : { en: `${member} of ${type} is not what the host expects`, zh: `${type} 的 ${member} 不符合宿主的要求` }
})

function readerOf({ rule: contract, path }: ShapeIssue, { type }: LogEvent, format: number): Effect['reader'] {
  if (contract === 'v3-row') return type === 'system/message' || path.at(-1) === 'system' ? 'hard' : 'bad-row'
  return contract === 'v4-shape' && format === 4 ? 'hard' : undefined
}

/** All that can be said of a payload fault from its row alone. */
function described(issue: ShapeIssue, event: LogEvent, seq: number, format: number): BadMember {
  const { rule: contract, path, kind, since, atResume } = issue
  return {
    contract,
    kind,
    since,
    atResume,
    type: event.type,
    member: memberName(path),
    step: memberName(path.slice(-1)),
    key: path
      .filter((key) => typeof key === 'string')
      .map(brief)
      .at(-1),
    value: path.at(-1) === 'kind' ? brief(valueAt(event, path)) : '',
    reader: readerOf(issue, event, format),
    hostError: hostWording(issue, event, seq),
  }
}

/** Checks each payload, and hands each fault to the first problem that claims it. */
export function watchShapes<P extends Problem>(
  check: Check,
  catalogue: readonly P[],
  reporter: (problem: P) => Report,
): Watcher {
  const shapes = Shapes.of(check.format)
  const claimants = catalogue.filter((problem) => problem.shape)

  function raise(issue: ShapeIssue, event: LogEvent, row: number, seq: number): void {
    const problem = claimants.find(({ shape }) => shape?.claims(issue, event))
    if (!problem?.shape || problem.shape.claims(issue, event) === 'watched') return
    const { shape } = problem
    const mend = (): Edit[] => {
      const patches = shape.mend?.(issue, event, check) ?? legalise(issue, event, check)
      if (patches) return [{ kind: 'patch', row, patches }]
      return isDisposable(event.type) ? [drop(row)] : []
    }
    const source = sourcePath(issue, event)
    reporter(problem)(shape.rule ?? badMember, described(issue, event, seq, check.format), {
      plugin: shape.plugin?.(issue, event) ?? pluginOf(source ? valueAt(event, source) : messageOf(event).source),
      unknown: issue.kind === 'extra' ? memberName(issue.path) : undefined,
      note: shape.note?.(issue, event, check),
      mend,
    })
  }

  return {
    row(event, { row, seq }) {
      if (!check.replay.isKnown || (check.replay.isChunk && isPlainChunk(event))) return
      for (const issue of shapes.issues(event)) raise(issue, event, row, seq)
    },
  }
}

/** Most rows of a v0 log are chunks of a few shapes, which are told from the rest without a schema. */
function isPlainChunk(event: LogEvent): boolean {
  if (event.type !== 'assistant/chunk') return true
  const chunk = dict(dataOf(event).chunk)
  const { type } = chunk
  if (type === 'text-delta' || type === 'reasoning-delta') return typeof chunk.text === 'string' && isCount(chunk.index)
  if (type === 'block-start')
    return chunk.blockType === 'text' || chunk.blockType === 'reasoning' || chunk.blockType === 'tool-call'
  if (type !== 'tool-call-delta') return type === 'usage' || type === 'finish'
  const named = chunk.name === undefined || typeof chunk.name === 'string'
  return named && typeof chunk.argumentsDelta === 'string' && typeof chunk.id === 'string' && isCount(chunk.index)
}
