import { brief, dict, isCount, type Path, valueAt } from '../../json.ts'
import { dataOf, type LogEvent, messageOf, pluginOf } from '../../log/events.ts'
import { hostWording, type ShapeIssue, Shapes } from '../../log/shape/index.ts'
import { drop, type Edit } from '../../plan/edits.ts'
import type { Check, Problem, Report, Watcher } from '../problem.ts'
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

function describe(issue: ShapeIssue, event: LogEvent): string {
  const member = memberName(issue.path)
  if (issue.kind === 'extra') return `${event.type} has a member that the host does not know: ${member}`
  return issue.kind === 'missing'
    ? `${event.type} lacks ${member}`
    : `${member} of ${event.type} is not what the host expects`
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
    const hardInV3 = event.type === 'system/message' || issue.path.at(-1) === 'system'
    reporter(problem)({
      rule: `${issue.rule} ${event.type} ${issue.path
        .filter((key) => typeof key === 'string')
        .map(brief)
        .at(-1)}`,
      group: shape.group,
      message: (shape.describe ?? describe)(issue, event),
      hostError: hostWording(issue, event, seq),
      since: issue.since,
      ...(issue.atResume && { effect: 'unusable' }),
      note: shape.note?.(issue, event, check),
      reader:
        issue.rule === 'v3-row'
          ? hardInV3
            ? 'hard'
            : 'bad-row'
          : issue.rule === 'v4-shape' && check.format === 4
            ? 'hard'
            : undefined,
      plugin: shape.plugin?.(issue, event) ?? pluginOf(source ? valueAt(event, source) : messageOf(event).source),
      phase: 'shape',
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
