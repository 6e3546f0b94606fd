import { isAbsoluteAnywhere } from '../../home/project-path.ts'
import { dict, isCount, list, name } from '../../json.ts'
import { dataOf, type LogEvent } from '../../log/events.ts'
import { routeOf } from '../../log/replay/facts.ts'
import { type Place, placeOf, type Row } from '../../log/rows.ts'
import { drop, type Edit, patch, patchData } from '../../plan/edits.ts'
import type { Handler } from '../problem.ts'

/** A value that resume takes, and that the session's page in the web and desktop apps then refuses. */
export interface BadView {
  place: Place
  type: string
  member: string
  edit: Edit
}

const TODO_STATES: readonly unknown[] = ['pending', 'in_progress', 'completed']
const DEEPSEEK_EFFORTS: readonly unknown[] = [undefined, 'off', 'low', 'high', 'max']
const REQUIRED_COUNTS = ['inputTokens', 'outputTokens']
const COUNTS = [...REQUIRED_COUNTS, 'cacheReadTokens', 'cacheWriteTokens']

function isTodo(item: unknown): boolean {
  return typeof dict(item).content === 'string' && TODO_STATES.includes(dict(item).status)
}

/** The page shows only the last event of these types. Each has the member that it reads, and what that must be. */
const LAST_SHOWN: Record<string, [member: string, holds: (value: unknown) => boolean]> = {
  'session/title': ['title', (title) => name(title) !== undefined],
  'todo/write': ['todos', (todos) => todos === null || (Array.isArray(todos) && todos.every(isTodo))],
  'plan/mode': ['active', (active) => typeof active === 'boolean'],
  'agent-preset/selected': ['agentPreset', (preset) => preset === null || typeof preset === 'string'],
  'working-directory/change': ['cwd', (cwd) => typeof cwd === 'string' && isAbsoluteAnywhere(cwd)],
}

export class PageViews {
  private readonly latest = new Map<string, BadView | undefined>()
  private readonly anywhere: BadView[] = []

  get bad(): BadView[] {
    return [...this.anywhere, ...[...this.latest.values()].flatMap((view) => view ?? [])]
  }

  readonly on: Record<string, Handler> = {
    ...Object.fromEntries(
      Object.entries(LAST_SHOWN).map(([type, [member, holds]]): [string, Handler] => [
        type,
        (event, row) => this.last(event, row, member, holds(dataOf(event)[member]) ? undefined : drop(row.row)),
      ]),
    ),
    'turn/start': () => void this.latest.delete('todo/write'),
    'request/context': (event, row) => {
      const { contextWindow = 1 } = dataOf(event)
      const isSound = isCount(contextWindow) && contextWindow > 0
      this.last(event, row, 'contextWindow', isSound ? undefined : patchData(row.row, { contextWindow: undefined }))
    },
    'request/header': (event, row) => {
      const { config, adapterDefaults } = dict(dataOf(event).header)
      const { provider, reasoningEffort } = dict(config)
      const isChosen = provider === 'deepseek-official' && !dict(adapterDefaults).reasoningEffort
      const edit = patch(row.row, ['data', 'header', 'config', 'reasoningEffort'], undefined)
      this.last(
        event,
        row,
        'reasoningEffort',
        isChosen && name(reasoningEffort) && !DEEPSEEK_EFFORTS.includes(reasoningEffort) ? edit : undefined,
      )
    },
    'model/selection': (event, row) => {
      if (!routeOf(event.data) || dataOf(event).reasoningEffort === '') this.add(event, row, 'model', drop(row.row))
    },
    'assistant/message': (event, row) => {
      const { usage, stream } = dataOf(event)
      if (list(stream).includes(null))
        this.add(event, row, 'stream', patchData(row.row, { stream: list(stream).filter(Boolean) }))
      if (usage === undefined || usage === null) return
      const isWrong = (key: string): boolean =>
        !isCount(dict(usage)[key] ?? (REQUIRED_COUNTS.includes(key) ? undefined : 0))
      if (!COUNTS.some(isWrong)) return
      const zeros = Object.fromEntries(COUNTS.filter(isWrong).map((key) => [key, 0]))
      this.add(event, row, 'usage', patchData(row.row, { usage: { ...dict(usage), ...zeros } }))
    },
  }

  private last({ type }: LogEvent, row: Row, member: string, edit: Edit | undefined): void {
    this.latest.set(type, edit && { place: placeOf(row), type, member, edit })
  }

  private add({ type }: LogEvent, row: Row, member: string, edit: Edit): void {
    this.anywhere.push({ place: placeOf(row), type, member, edit })
  }
}
