// What the real host must be able to do at the end of a sequence.
import { judgeHome } from '../real-host.ts'
import { isArchive } from './archives.ts'
import type { StoredLog } from './logs.ts'
import { promptFor, visitHome } from './web-host.ts'

/** The judge works on a copy. It continues children too, on a model that is sent every image. */
async function complaintsOfJudge(home: string, logs: readonly StoredLog[]): Promise<string[]> {
  const { root, sessions } = await judgeHome(home, { ids: logs.map(({ id }) => id) })
  if (!root.list) return [`The host cannot list the home: ${root.error}`]
  return sessions
    .filter(({ listed, continues }) => !listed || !continues)
    .map(({ id, error }) => `The host does not go on with ${id}: ${error ?? 'it is not listed'}`)
}

/** The web app starts on the home itself, with its profiles, its stores and each session's own model. */
async function complaintsOfWebApp(home: string, logs: readonly StoredLog[]): Promise<string[]> {
  // The web app takes no prompt for an archived session. The judge has continued those.
  const visits = logs
    .filter(({ id, isChild }) => !isChild && !isArchive(id))
    .map(({ id }) => ({ id, text: promptFor(`end of ${id}`) }))
  const { listed, errors } = await visitHome(home, visits, { together: true })
  if (errors.length > 0) return errors.map((error) => `In the web app: ${error}`)
  return visits.filter(({ id }) => !listed.includes(id)).map(({ id }) => `The web app does not list ${id}`)
}

export async function complaintsOfHost(home: string, logs: readonly StoredLog[]): Promise<string[]> {
  const complaints = await complaintsOfJudge(home, logs)
  return complaints.length > 0 ? complaints : complaintsOfWebApp(home, logs)
}
