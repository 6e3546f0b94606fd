// Runs inside the web host, and reports the sessions that its page would be given.
import fs from 'node:fs'

export const inject = ['appReady']

async function listed(ctx) {
  if (!ctx.get('sessionController')) throw new Error('the session service did not start')
  const { items } = await ctx.get('sessionController').list({}, new AbortController().signal)
  return { listed: items.map(({ sessionId }) => sessionId) }
}

export function apply(ctx, { out }) {
  ctx.appReady.onReady(async () => {
    fs.writeFileSync(out, JSON.stringify(await listed(ctx).catch((error) => ({ error: String(error) }))))
    process.kill(process.pid, 'SIGTERM')
  })
}
