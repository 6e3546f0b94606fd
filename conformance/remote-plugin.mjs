// Runs inside the host, and lets a check do what a person does on the page. It answers on loopback only.
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

export const inject = ['appReady']

export function apply(ctx, { portFile }) {
  const never = new AbortController().signal
  const agent = (id) => ctx.get('agents').get(id)
  const approvals = { answer: 'rejected', asked: [] }
  ctx.on(
    'approval/request',
    async ({ toolName, reason, displayReason }) => {
      approvals.asked.push({ toolName, reason, displayReason })
      return approvals.answer
    },
    { prepend: true },
  )
  const actions = {
    async prompt(sessionId, text, cwd) {
      const controller = ctx.get('sessionController')
      if (cwd) await controller.create({ sessionId, workspaceId: (await ctx.get('workspaceRegistry').create(cwd)).id })
      await controller.prompt({ sessionId, requestId: randomUUID(), content: [{ type: 'text', text }] }, never)
    },
    /** Until no agent runs and every child has been closed. */
    async settle() {
      const isBusy = ({ status, session }) => status !== 'idle' || session.header.origin === 'subagent'
      for (let quiet = 0; quiet < 3; quiet = ctx.get('agents').list().some(isBusy) ? 0 : quiet + 1)
        await new Promise((resolve) => setTimeout(resolve, 20))
      for (const { session } of ctx.get('agents').list()) await ctx.get('sessions').flush(session)
    },
    command: async (id, line) => (await ctx.get('commands').execute(agent(id), line, [], never))?.result,
    listed: async () => ({
      ids: (await ctx.get('sessionController').list({}, never)).items.map(({ sessionId }) => sessionId),
      workspaces: Object.fromEntries(
        ctx
          .get('workspaceRegistry')
          .list()
          .map(({ path, sessionIds }) => [path, sessionIds]),
      ),
    }),
    /** The single-file build cannot publish a migrated log by itself. It needs judge-plugin.mjs beside this file. */
    async migrate(id) {
      const { read, publishMigration } = await import(new URL('judge-plugin.mjs', import.meta.url).href)
      const services = { sessionPersistence: ctx.get('sessionPersistence') }
      publishMigration(services, await read(services, id))
    },
    pick: (sessionId, route) => ctx.get('sessionController').selectModel({ sessionId, ...route }),
    append: (id, type, data) => void agent(id).session.append(type, data),
    cancel: (id) => agent(id).cancel({ kind: 'user' }),
    /** The ids in the page's list, after a search. The search may fail on a broken session. */
    async browse(query) {
      const controller = ctx.get('sessionController')
      await controller.search({ query }, never).catch(() => {})
      return (await controller.list({}, never)).items.map(({ sessionId }) => sessionId)
    },
    wrappedMethods: () =>
      Object.entries({ agents: 'resume', sessionQuery: 'observeSession' })
        .filter(([service, method]) => Object.hasOwn(ctx.get(service)[Symbol.for('cordis.original')], method))
        .map(([, method]) => method),
    async unload(id) {
      await [...ctx.get('loader').entries()].find(({ options }) => options.id === id).fiber.dispose()
    },
    /** The milliseconds until the host has read a closed session, and its agent can take a prompt. */
    async timeOpen(id) {
      const started = performance.now()
      const { error } = await ctx.get('sessionController').resolveAgent(id)
      if (error) throw error
      return performance.now() - started
    },
    /** What the page does on a click: it follows the session, which the host then opens in the background. */
    async view(sessionId) {
      const leave = new AbortController()
      const frames = ctx.get('sessionController').follow({ address: { kind: 'session', sessionId } }, leave.signal)
      try {
        const { value } = await frames.next()
        frames.next().catch(() => {})
        return { cursor: value.cursor }
      } catch (error) {
        return { refusal: String(error) }
      } finally {
        leave.abort()
      }
    },
    pin: (id) => ctx.get('workspaceRegistry').pinSession(id),
    schedule: (id) => ctx.get('schedule').create(id, { title: 'Later', prompt: 'Look again.', after_seconds: 86_400 }),
    scheduled: async () => (await ctx.get('schedule').catalog()).map(({ sessionId }) => sessionId),
    archive: (id) => ctx.get('workspaceRegistry').archiveSession(id),
    async createWithPreset(sessionId, cwd, agentPreset) {
      const { id: workspaceId } = await ctx.get('workspaceRegistry').create(cwd)
      await ctx.get('sessionController').create({ sessionId, workspaceId, agentPreset })
    },
    isOpen: (id) => agent(id) !== undefined,
    /** Returns what was asked since the last call. */
    approvals(answer) {
      approvals.answer = answer
      return approvals.asked.splice(0)
    },
    /** The mean milliseconds of the two waterfalls that come before each request. */
    async timeRequests(id, rounds) {
      const { dispatch, options } = agent(id)
      const started = performance.now()
      for (let round = 0; round < rounds; round++) {
        await ctx.get('systemPrompt').assemble({ agent: agent(id), scope: agent(id), signal: never })
        await dispatch.waterfall('agent/request', { turn: 1, step: 1, signal: never }, async () => options)
      }
      return (performance.now() - started) / rounds
    },
  }
  const server = createServer(async (request, response) => {
    const [name, ...args] = await json(request)
    const answer = await Promise.try(() => actions[name](...args)).then(
      (result) => ({ result }),
      (error) => ({ error: String(error) }),
    )
    response.end(JSON.stringify(answer))
  })
  // A check can be busy for longer than the default, and would then send on a connection that has just been closed.
  server.keepAliveTimeout = 0
  ctx.effect(() => () => server.close())
  ctx.appReady.onReady(() =>
    server.listen(0, '127.0.0.1', () => fs.writeFileSync(portFile, String(server.address().port))),
  )
}
