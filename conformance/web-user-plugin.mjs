// Runs inside the web host, and does through its services what a person does on the page.
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'

export const inject = ['appReady']

async function visit(ctx, { id, folder, title, archive, pin }, prompt) {
  const [controller, registry] = [ctx.get('sessionController'), ctx.get('workspaceRegistry')]
  if (!controller) throw new Error('the session service did not start')
  if (folder) await controller.create({ sessionId: id, workspaceId: (await registry.create(folder, title)).id })
  const request = { sessionId: id, requestId: randomUUID(), content: [{ type: 'text', text: prompt }] }
  await controller.prompt(request, new AbortController().signal)
  const { agent } = await controller.resolveAgent(id)
  await agent.whenIdle()
  await ctx.get('sessions').flush(agent.session)
  if (archive) await registry.archiveSession(id)
  if (pin) await registry.pinSession(id)
}

export function apply(ctx, { visits, prompt, out }) {
  // By then the host has printed which of its plugins did not start.
  ctx.appReady.onReady(async () => {
    let error
    try {
      for (const one of visits) await visit(ctx, one, prompt)
    } catch (failure) {
      error = String(failure)
    }
    fs.writeFileSync(out, JSON.stringify({ error }))
    process.kill(process.pid, 'SIGTERM')
  })
}
