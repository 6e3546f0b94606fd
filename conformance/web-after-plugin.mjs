// Runs inside the web host: lists the sessions and saves a setting, as the page does.
import fs from 'node:fs'

export const inject = ['appReady']

const SETTING = 'subagent-model-selection-settings'

async function look(ctx, { value, directoryOf }) {
  const [controller, settings] = [ctx.get('sessionController'), ctx.get('settings')]
  if (!controller) throw new Error('the session service did not start')
  const { items } = await controller.list({}, new AbortController().signal)
  const current = () => settings.describe().find(({ ns }) => ns === SETTING).value
  const found = current()
  await settings.update(SETTING, value)
  const opened = directoryOf && (await controller.resolveAgent(directoryOf)).agent
  return {
    listed: items.map(({ sessionId }) => sessionId),
    workspaces: Object.fromEntries(
      ctx
        .get('workspaceRegistry')
        .list()
        .map(({ path, sessionIds }) => [path, sessionIds]),
    ),
    updatedAt: Object.fromEntries(items.map(({ sessionId, updatedAt }) => [sessionId, updatedAt])),
    titles: Object.fromEntries(items.map(({ sessionId, projections }) => [sessionId, projections?.values.title])),
    found,
    saved: current(),
    directory: opened && ctx.get('workingDirectory').get(opened.session),
  }
}

export function apply(ctx, { out, ...asked }) {
  ctx.appReady.onReady(async () => {
    const seen = await look(ctx, asked).catch((failure) => ({ error: String(failure) }))
    fs.writeFileSync(out, JSON.stringify(seen))
    process.kill(process.pid, 'SIGTERM')
  })
}
