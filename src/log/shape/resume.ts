import * as z from 'zod'
import { anything, arrayOf, byType, choose, nonEmpty, open, type Schema, string, tagged, worded } from './parts.ts'
import { restoredHeader } from './session.ts'

/** What a log in v3 or v4 must hold for the session to be restored, and for the host's projections to run over it. */
const readOfNull = (member: string): string => `Cannot read properties of null (reading '${member}')`

function notNull(member: string): Schema {
  return z.any().refine((value) => value !== null, readOfNull(member))
}

/** A projection reads this member of the event's data. */
const READ_MEMBERS = {
  'agent-preset/selected': 'agentPreset',
  'approval/policy': 'policy',
  'permission/preset': 'preset',
  'plan/mode': 'active',
  'sandbox/mode': 'mode',
  'todo/write': 'todos',
  'working-directory/change': 'cwd',
}

/** The token meter searches the stream for the usage, if the event has none of its own. */
function settlement(): Schema {
  const stream = (record: Schema): Schema => z.array(record, 'has invalid settlement fields')
  const chunk = tagged('type', { usage: open({}, { usage: notNull('inputTokens') }) }, notNull('type').nonoptional())
  const searched = open({ stream: stream(tagged('type', { chunk: open({ chunk }) }, notNull('type'))) })
  const counted = open({ stream: stream(anything), usage: notNull('inputTokens') })
  return choose(({ usage }) => (usage === undefined ? searched : counted))
}

function requestHeader(format: number): Schema {
  // On resume the host takes back each tool that it no longer has, by its name.
  const tools = arrayOf(worded(open({ name: nonEmpty }), 'tool-removal requires a nonempty toolName'))
  return restoredHeader(format).and(open({ header: open({}, { tools: tools.nullable() }) }))
}

export function resumeSchemas(format: number): (type: string) => Schema | undefined {
  return byType({
    ...Object.fromEntries(Object.entries(READ_MEMBERS).map(([type, member]) => [type, () => notNull(member)])),
    'assistant/message': settlement,
    'assistant/attempt': settlement,
    'request/header': () => requestHeader(format),
    'command/run': () => tagged('name', { plan: open({}, { args: string }) }, anything),
  })
}
