// Runs inside the web host, and reports what its page is given: the list, and the state of each session.
import fs from 'node:fs'

export const inject = ['appReady']

async function look(ctx) {
  const controller = ctx.get('sessionController')
  if (!controller) throw new Error('the session service did not start')
  const { signal } = new AbortController()
  const { items } = await controller.list({}, signal)
  const state = {}
  for (const { sessionId } of items) state[sessionId] = (await controller.projections({ sessionId }, signal)).values
  return {
    titles: Object.fromEntries(items.map(({ sessionId, projections }) => [sessionId, projections?.values.title])),
    archived: ctx.get('workspaceRegistry').archivedSessionIds,
    state,
  }
}

export function apply(ctx, { out }) {
  ctx.appReady.onReady(async () => {
    fs.writeFileSync(out, JSON.stringify(await look(ctx).catch((error) => ({ error: String(error) }))))
    process.kill(process.pid, 'SIGTERM')
  })
}
