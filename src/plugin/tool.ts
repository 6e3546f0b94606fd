import * as z from 'zod'
import { failure, type Text, textOfError } from '../index.ts'
import { faultsOf } from './config.ts'
import type { Feature } from './feature.ts'
import type { Agent, HostContext } from './host.ts'
import { type Caller, refusal, type Surgeon } from './surgeon.ts'

export interface Tool extends Feature {
  description: Text
  parameters: Record<string, [schema: z.ZodType, description: Text]>
  run(args: never, caller: Caller): Promise<object>
}

type Parameters = Tool['parameters']
type ArgumentsOf<Given extends Parameters> = z.infer<z.ZodObject<{ [Key in keyof Given]: Given[Key][0] }>>

export function tool<Given extends Parameters>(
  definition: Feature & {
    description: Text
    parameters: Given
    run(args: ArgumentsOf<Given>, caller: Caller): Promise<object>
  },
): Tool {
  return definition
}

async function askPerson(
  surgeon: Surgeon,
  request: { agent: Agent; toolName: string; callId: string; signal: AbortSignal },
  question: Text,
): Promise<void> {
  const outcome =
    (await surgeon.host.find('approval.request')?.({ ...request, reason: question.en, displayReason: question })) ??
    'unavailable: this host offers no approval.request'
  if (outcome === 'allowed-once') return
  throw refusal({
    en: `This needs the user's approval, which was not given (${outcome}). Nothing was changed.`,
    zh: `此操作需要用户批准，但未获批准（${outcome}）。未做任何更改。`,
  })
}

/** The host takes only a part of JSON Schema, so it is told the types, and the limits are checked here. */
function declared({ parameters }: Tool, { say }: Surgeon): object {
  const all = Object.entries(parameters)
  return {
    type: 'object',
    properties: Object.fromEntries(
      all.map(([key, [schema, description]]) => [
        key,
        { type: z.toJSONSchema(schema).type, description: say(description) },
      ]),
    ),
    required: all.filter(([, [schema]]) => !schema.safeParse(undefined).success).map(([key]) => key),
  }
}

export function registerTool(scope: HostContext, surgeon: Surgeon, definition: Tool): void {
  const { name, description, parameters, run } = definition
  const schema = z.strictObject(Object.fromEntries(Object.entries(parameters).map(([key, [own]]) => [key, own])))
  scope.get('tools')?.register({
    name,
    description: surgeon.say(description),
    parameters: declared(definition, surgeon),
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    async execute(given, { agent, callId, signal }) {
      try {
        surgeon.host.require(definition.needs())
        const { data, error } = schema.safeParse(given)
        if (error)
          throw failure('usage', { en: `Bad arguments. ${faultsOf(error)}`, zh: `参数有误。${faultsOf(error)}` })
        if (!agent) throw refusal({ en: 'Only a session can call this tool.', zh: '只有会话才能调用此工具。' })
        const approve = (question: Text): Promise<void> =>
          askPerson(surgeon, { agent, toolName: name, callId, signal }, question)
        return JSON.stringify(await run(data as never, { agent, signal, approve }))
      } catch (error) {
        throw new Error(surgeon.say(textOfError(error)))
      }
    },
  })
}
