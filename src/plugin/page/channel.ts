// Serves `api.ts` on the host's own channel. The host admits only a request that has the page's authentication.

import * as z from 'zod'
import { failure, SurgeonError, textOfError } from '../../index.ts'
import { faultsOf } from '../config.ts'
import type { Feature } from '../feature.ts'
import { markSeen } from '../healed.ts'
import type { HostContext, RpcHandler } from '../host.ts'
import { FLUSH, refusal, type Surgeon } from '../surgeon.ts'
import { markTold } from '../witness.ts'
import { CHANNEL, type Endpoints } from './api.ts'
import { backUp, deleteSession, takeWay, undoOperation } from './changes.ts'
import type { Asking } from './remedies.ts'
import { homeState, sessionState } from './state.ts'

type Endpoint<Answer> = (asking: Asking, payload: unknown) => Promise<Answer>

const word = z.string().min(1).max(8192)
const language = z.object({ lang: z.enum(['en', 'zh']) })

function endpoint<Shape extends z.ZodRawShape, Answer>(
  shape: Shape,
  answer: (asking: Asking, request: z.infer<z.ZodObject<Shape>>) => Promise<Answer>,
): Endpoint<Answer> {
  // A misspelt `dryRun` must not pass for none.
  const schema = z.strictObject({ ...shape, lang: language.shape.lang.optional() })
  return async (asking, payload) => {
    const parsed = schema.safeParse(payload)
    if (parsed.success) return answer(asking, parsed.data as z.infer<z.ZodObject<Shape>>)
    const faults = faultsOf(parsed.error)
    throw failure('usage', { en: `The request is not valid: ${faults}`, zh: `请求无效：${faults}` })
  }
}

const ENDPOINTS: { [Name in keyof Endpoints]: Endpoint<ReturnType<Endpoints[Name]>> } = {
  session: endpoint({ session: word }, (asking, { session }) => sessionState(asking, session)),
  home: endpoint({}, homeState),
  repair: endpoint({ session: word.optional(), way: word, choice: z.string().max(8192).optional() }, takeWay),
  undo: endpoint({ operation: word }, (asking, { operation }) => undoOperation(asking, operation)),
  export: endpoint({ session: word }, async ({ surgeon, signal, lang }, { session }) => {
    await surgeon.flush(session)
    const {
      id,
      content = '',
      secretWarning,
    } = await surgeon.run('exportSession', [session], signal, { lang, format: 'html' })
    return {
      fileName: `${id.replace(/[^\w-]/g, '_')}.html`,
      mediaType: 'text/html',
      content,
      ...(secretWarning && { secretWarning }),
    }
  }),
  delete: endpoint({ session: word, dryRun: z.boolean().default(false) }, (asking, { session, dryRun }) =>
    deleteSession(asking, session, dryRun),
  ),
  backup: endpoint({ dir: word.optional() }, (asking, { dir }) => backUp(asking, dir)),
  seen: endpoint({ session: word }, async ({ surgeon }, { session }) => {
    markSeen(surgeon, session)
    markTold(surgeon, session)
    return null
  }),
}

function handlerFor(surgeon: Surgeon): RpcHandler {
  return async (name, payload, signal, peer) => {
    const lang = language.safeParse(payload).data?.lang ?? surgeon.language
    try {
      // The host's policies for other peers cover only its own calls, and these reach every session of the home.
      if (peer?.principal?.kind !== 'owner')
        throw refusal({ en: "Only the host's owner can do this.", zh: '只有宿主的所有者才能执行此操作。' })
      if (!Object.hasOwn(ENDPOINTS, name))
        throw failure('usage', { en: `There is no endpoint "${name}".`, zh: `没有名为“${name}”的接口。` })
      return { ok: true, value: await ENDPOINTS[name as keyof Endpoints]({ surgeon, lang, signal }, payload) }
    } catch (error) {
      const code = `dsh-surgeon/${error instanceof SurgeonError ? error.code : 'internal'}`
      return { ok: false, error: { code, message: textOfError(error)[lang], details: {} } }
    }
  }
}

/** `admit` is the check of the authentication, which the host makes before it calls us. */
export const pageChannel: Feature = {
  name: 'the page',
  needs: () => ['connection.admit', 'webServer.register', ...FLUSH],
}

export function servePage(scope: HostContext, surgeon: Surgeon): void {
  // On 0.2.1 `handle` looks the web server up with the connection's own injections, which lack it, so it is handed over.
  const withServer = scope.extend({ webServer: scope.get('webServer') })
  withServer.get('connection')?.rpc.handle(CHANNEL, handlerFor(surgeon))
}
