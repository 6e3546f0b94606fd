import * as z from 'zod'
import { failure, type Text, textOfError } from '../index.ts'
import { faultsOf } from './config.ts'
import type { Feature } from './feature.ts'
import type { Agent, HostContext } from './host.ts'
import { isMinimal } from './minimal-preset.ts'
import { type Caller, refusal, type Surgeon } from './surgeon.ts'

export interface Tool extends Feature {
  description: Text
  parameters: Record<string, [schema: z.ZodType, description: Text]>
  /** How the person can do the same, for a tool that may need an approval which nobody can give. */
  byHand?(args: never): Text
  run(args: never, caller: Caller): Promise<object>
}

type Parameters = Tool['parameters']
type ArgumentsOf<Given extends Parameters> = z.infer<z.ZodObject<{ [Key in keyof Given]: Given[Key][0] }>>

export function tool<Given extends Parameters>(
  definition: Feature & {
    description: Text
    parameters: Given
    byHand?(args: ArgumentsOf<Given>): Text
    run(args: ArgumentsOf<Given>, caller: Caller): Promise<object>
  },
): Tool {
  return definition
}

async function askPerson(
  surgeon: Surgeon,
  request: { agent: Agent; toolName: string; callId: string; signal: AbortSignal },
  question: Text,
  byHand: Text = { en: '', zh: '' },
): Promise<void> {
  const outcome =
    (await surgeon.host.find('approval.request')?.({ ...request, reason: question.en, displayReason: question })) ??
    'unavailable: this host offers no approval.request'
  if (outcome === 'allowed-once') return
  const isNever = surgeon.host.find('approval.effectivePolicy')?.(request.agent.session) === 'never'
  const why = isNever
    ? {
        en: ' The approval policy of this session is "never", so nobody was asked.',
        zh: '本会话的批准策略是“never”，因此没有询问用户。',
      }
    : { en: '', zh: '' }
  throw refusal({
    en: `This needs the user's approval, which was not given (${outcome}). Nothing was changed.${why.en} ${byHand.en}`.trim(),
    zh: `此操作需要用户批准，但未获批准（${outcome}）。未做任何更改。${why.zh}${byHand.zh}`,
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
  const { parameters, run, byHand } = definition
  const description = surgeon.say(definition.description)
  const schema = z.strictObject(Object.fromEntries(Object.entries(parameters).map(([key, [own]]) => [key, own])))
  const register = (name: string): unknown =>
    scope.get('tools')?.register({
      name,
      description,
      parameters: declared(definition, surgeon),
      output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
      async execute(given, { agent, callId, signal }) {
        try {
          surgeon.host.require(definition.needs())
          const { data, error } = schema.safeParse(given)
          if (error)
            throw failure('usage', { en: `Bad arguments. ${faultsOf(error)}`, zh: `参数有误。${faultsOf(error)}` })
          if (!agent) throw refusal({ en: 'Only a session can call this tool.', zh: '只有会话才能调用此工具。' })
          if (isMinimal(surgeon, agent))
            throw refusal({
              en: 'The minimal agent preset does not have this tool.',
              zh: 'minimal 智能体预设不提供此工具。',
            })
          const approve = (question: Text): Promise<void> =>
            askPerson(surgeon, { agent, toolName: name, callId, signal }, question, byHand?.(data as never))
          return JSON.stringify(await run(data as never, { agent, signal, approve }))
        } catch (error) {
          throw new Error(surgeon.say(surgeon.names.inText(textOfError(error))))
        }
      },
    })
  surgeon.names.claim(scope, 'tools', definition.name, {
    register,
    isHiddenFrom: (agent) =>
      (surgeon.host.find('tools.get')?.(definition.name, agent)?.description ?? description) !== description,
  })
}
