// Runs inside the web host: leaves a blank session in a workspace, and stores a file and sends it to a session.
import { randomUUID } from 'node:crypto'

export const inject = ['appReady']

export function apply(ctx, { id, folder, text }) {
  ctx.appReady.onReady(async () => {
    const controller = ctx.get('sessionController')
    const workspace = await ctx.get('workspaceRegistry').create(folder)
    await controller.create({ sessionId: 'session-blank', workspaceId: workspace.id })
    const attachment = await ctx.get('attachments').saveFile({ data: Buffer.from(text), name: 'notes.txt' })
    const { agent } = await controller.resolveAgent(id)
    const content = [
      { type: 'text', text: 'Here is a file.' },
      { type: 'file', attachment },
    ]
    agent.followup({ id: randomUUID(), role: 'user', source: { kind: 'user' }, content })
    await agent.whenIdle()
    console.log('prepared')
  })
}
