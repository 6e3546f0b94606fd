import type { Surgeon } from '../surgeon.ts'

/** Tells the open pages that these sessions have come or gone, and puts each that is there into its project's workspace. */
export async function relist(surgeon: Surgeon, ids: readonly string[]): Promise<void> {
  const { host, ctx } = surgeon
  if (ids.length === 0) return
  try {
    const { items } = await host.call('sessionController.list', {}, new AbortController().signal)
    const listed = new Map(items.map((item) => [item.sessionId, item]))
    for (const id of ids) {
      const item = listed.get(id)
      if (!item) {
        ctx.emit('api-session/removed', id)
        continue
      }
      ctx.emit('api-session/added', item)
      const workspaces = host.find('workspaceRegistry.list')?.() ?? []
      const workspace = workspaces.find(({ path }) => path === item.cwd)
      if (item.origin === 'subagent' || !workspace || workspace.sessionIds.includes(id)) continue
      // The host does not start with a session in two workspaces.
      for (const other of workspaces) if (other !== workspace) await other.detachSession(id)
      // The registry remembers a session's old folder until the session is open.
      await workspace
        .attachSession(id)
        .catch(() => host.call('sessionController.resolveAgent', id).then(() => workspace.attachSession(id)))
        .catch((error) => surgeon.warn(`${id} is in no workspace`, error))
    }
  } catch (error) {
    surgeon.warn('the list of sessions was not refreshed', error)
  }
}
