import type { PageContext, SessionSnapshot } from './host.ts'

const PATIENCE_MS = 3000
const POLL_MS = 16

/**
 * The page keeps a session that it shows, with its old history and its error, until nothing refers to it. So we let go
 * of it, wait until the other parts of the page have too, and open it again. Where that does not work, loading the
 * page again does the same.
 */
export async function reopen(host: PageContext, { sessionId, subagent }: SessionSnapshot): Promise<void> {
  const isHeld = (): boolean => host.sessions.binding(sessionId) !== undefined
  try {
    host.uiWorkspace.clearMain()
    const deadline = Date.now() + PATIENCE_MS
    while (isHeld() && Date.now() < deadline) await new Promise((resolve) => setTimeout(resolve, POLL_MS))
    const isStillHeld = isHeld()
    host.uiWorkspace.openSession(subagent?.address ?? sessionId)
    if (isStillHeld) location.reload()
  } catch {
    location.reload()
  }
}
