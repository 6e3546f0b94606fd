import * as z from 'zod'
import {
  absent,
  anything,
  arrayOf,
  boolean,
  closed,
  count,
  integer,
  nonEmpty,
  number,
  oneOf,
  positive,
  type Schema,
  string,
  tagged,
} from './parts.ts'

/** Payloads in v0 to v2 of the events that the host's own plugins write and that nothing else refers to. */

export function goalChange(): Schema {
  const head = { kind: oneOf('goal/change'), version: oneOf(1) }
  const reference = { id: nonEmpty, revision: positive }
  const goal = (blockedReason: Schema): Schema =>
    closed({
      ...reference,
      objective: nonEmpty,
      phase: oneOf('active', 'paused', 'blocked', 'complete'),
      maxGoalRounds: positive,
      blockedReason,
    })
  const blocked = goal(closed({ code: nonEmpty, message: nonEmpty }))
  return tagged(
    'operation',
    { clear: closed({ ...head, operation: anything, cleared: closed(reference), clearedAt: count }) },
    closed({
      ...head,
      operation: oneOf('create', 'edit', 'pause', 'resume', 'complete', 'block'),
      goal: tagged('phase', { blocked }, goal(absent('blockedReason requires blocked phase'))),
      roundsStarted: count,
      createdAt: count,
      updatedAt: count,
    }),
  )
}

function scheduleChange(): Schema {
  const id = z.string().regex(/^\S(.*\S)?$/s, 'must not have surrounding whitespace')
  const instant = z.iso.datetime({ precision: 3, error: 'must be a canonical UTC instant' })
  const entry = { id, kind: anything, prompt: nonEmpty, scheduledAt: instant }
  const schedule = tagged(
    'kind',
    {
      at: closed(entry),
      after: closed({ ...entry, afterSeconds: positive }),
      every: closed({ ...entry, everySeconds: z.int().min(300, 'must be at least 300') }),
    },
    z.never('has unknown schedule kind'),
  )
  const head = { version: oneOf(1), operation: oneOf('create', 'delete', 'dispatch') }
  const variants = { create: closed({ ...head, schedule }), dispatch: closed({ ...head, id }, { acceptedAt: instant }) }
  return tagged('operation', variants, closed({ ...head, id }))
}

function searchRequest(): Schema {
  const one = (item: Schema): Schema => z.tuple([item], 'must contain exactly one item')
  const messages = one(closed({ role: oneOf('user'), content: one(closed({ type: oneOf('text'), text: string })) }))
  const tools = one(closed({ type: oneOf('web_search_20250305'), name: oneOf('web_search'), max_uses: positive }))
  const body = closed({ model: nonEmpty, max_tokens: positive, messages, tools })
  return closed({ endpoint: nonEmpty, apiVersion: nonEmpty, body })
}

const hook = { turn: count, point: nonEmpty, handlerId: nonEmpty }
const agent = { runId: nonEmpty, seq: positive }

export const PLUGIN_PAYLOADS: Record<string, () => Schema> = {
  'agent-preset/selected': () => closed({ agentPreset: string }),
  'approval/asked': () => closed({ id: nonEmpty, toolName: nonEmpty }, { callId: nonEmpty, reason: string }),
  'approval/decided': () =>
    closed({ id: nonEmpty, outcome: oneOf('allowed-once', 'rejected', 'cancelled', 'unavailable') }),
  'feedback/record': () => closed({ text: nonEmpty }),
  'feedback/message-delete': () => closed({ sessionId: string, messageId: string }),
  'feedback/message-put': () => {
    const item = { messageId: string, rating: oneOf('positive', 'negative'), version: string }
    return closed({
      sessionId: string,
      item: closed({ ...item, createdAt: count, updatedAt: count }, { note: string }),
    })
  },
  'goal/change': goalChange,
  'hook/invoked': () => closed({ ...hook, dialect: oneOf('claude-code', 'codex') }, { matcher: string }),
  'hook/result': () =>
    closed({ ...hook, decision: nonEmpty, durationMs: number(0) }, { exitCode: integer, stderrSummary: string }),
  'plan/mode': () => closed({ active: boolean }),
  'schedule/change': scheduleChange,
  'todo/write': () =>
    closed({ todos: arrayOf(closed({ content: string, status: oneOf('pending', 'in_progress', 'completed') })) }),
  'tool-workflow/agent-end': () => closed({ ...agent, outcome: oneOf('completed', 'failed', 'cancelled') }),
  'tool-workflow/agent-start': () => closed({ ...agent, label: string, childId: nonEmpty }, { phase: string }),
  'tool-workflow/run-end': () => closed({ runId: nonEmpty, stopReason: oneOf('completed', 'cancelled', 'error') }),
  'tool-workflow/run-start': () => closed({ runId: nonEmpty, name: nonEmpty }),
  'web/deepseek-search-llm-request': searchRequest,
}
