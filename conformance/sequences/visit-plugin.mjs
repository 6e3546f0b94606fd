// Runs inside the web host: lists the sessions, makes the given visits as a person would on the page, and stops.
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import { setTimeout } from 'node:timers/promises'

export const inject = ['appReady']

const never = new AbortController().signal
const imageBlock = (data) => ({ type: 'image', mediaType: 'image/png', data })

/** Waits until no agent runs and every child has been closed, and then has the logs written. */
async function settle(ctx) {
  const isBusy = ({ status, session }) => status !== 'idle' || session.header.origin === 'subagent'
  for (let quiet = 0; quiet < 3; quiet = ctx.get('agents').list().some(isBusy) ? 0 : quiet + 1) await setTimeout(10)
  for (const { session } of ctx.get('agents').list()) await ctx.get('sessions').flush(session)
}

async function prompt(controller, sessionId, text, image) {
  const send = (...more) =>
    controller.prompt({ sessionId, requestId: randomUUID(), content: [{ type: 'text', text }, ...more] }, never)
  if (!image) return send()
  return send(imageBlock(image)).catch((error) => {
    // An earlier command may have switched the session to a model that takes only text.
    if (/does not support image input/.test(error.message)) return send()
    throw error
  })
}

async function visit(ctx, { id, folder, fork, text, image, unsentImage }) {
  const controller = ctx.get('sessionController')
  if (unsentImage) await ctx.get('attachments').admitPromptContent([imageBlock(unsentImage)])
  if (folder) {
    const workspace = await ctx.get('workspaceRegistry').create(folder)
    await controller.create({ sessionId: id, workspaceId: workspace.id })
  }
  const { sessionId } = fork ? await controller.fork({ sessionId: id }) : { sessionId: id }
  await controller.projections({ sessionId }, never)
  await prompt(controller, sessionId, text, image)
  await settle(ctx)
  const { session } = ctx.get('agents').get(sessionId)
  const { reason } = session.snapshotEvents().findLast(({ type }) => type === 'turn/end').data
  if (reason.kind !== 'completed') throw new Error(`the turn ended as ${JSON.stringify(reason)}`)
}

async function run(ctx, { visits, together }) {
  const controller = ctx.get('sessionController')
  if (!controller) throw new Error('the session service did not start')
  const { items } = await controller.list({}, never)
  const errors = []
  const attempt = (one) => visit(ctx, one).catch((error) => errors.push(`${one.id}: ${error}`))
  if (together) await Promise.all(visits.map(attempt))
  else for (const one of visits) await attempt(one)
  const titles = Object.fromEntries(items.map(({ sessionId, projections }) => [sessionId, projections?.values.title]))
  return { listed: items.map(({ sessionId }) => sessionId), titles, errors }
}

export function apply(ctx, { out, ...asked }) {
  ctx.appReady.onReady(async () => {
    const seen = await run(ctx, asked).catch((error) => ({ listed: [], errors: [String(error)] }))
    fs.writeFileSync(out, JSON.stringify(seen))
    process.kill(process.pid, 'SIGTERM')
  })
}
