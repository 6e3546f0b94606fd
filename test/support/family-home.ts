// A home in which one lead has an entry in every store, for the tests of `delete`.
import fs from 'node:fs'
import path from 'node:path'
import { put, writeCache, writeLog, writeWorkspace } from '../../fixtures/builder/files.ts'
import { ROUTE, Story } from '../../fixtures/builder/story.ts'
import { dsh } from './run.ts'
import { scratch } from './scratch.ts'

/** Only the lead, its members and the entries for them hold these words. Its fork is older than they are. */
export const PRIVATE = 'Qx7vLm2RkT9wZp4H'

export const storeOf = (home: string, name: string) =>
  JSON.parse(fs.readFileSync(path.join(home, `storages/${name}.json`), 'utf8'))

export const idsIn = async (home: string): Promise<string[]> =>
  (await dsh(home, 'doctor')).sessions.map(({ id }) => id).sort()

export function familyHome(edit: (lead: Story, other: Story, home: string) => unknown = () => {}): string {
  const home = path.join(scratch(), 'home')
  const lead = new Story(4, 'session-lead').preset('workspace-write').turn('Review the cart.', 'I will ask.')
  const fork = lead.fork('session-fork')
  const reviewer = lead.turn(`Keep ${PRIVATE}.`, 'I will.').spawn('member-reviewer', 'reviewer').turn(PRIVATE, 'Seen.')
  lead.emit('session/title', { title: `Plan ${PRIVATE}`, messageSeqs: [], source: { kind: 'user' } })
  const other = new Story(4, 'session-other').preset('workspace-write').turn('One.', 'Yes.').turn('Two.', 'No.')
  edit(lead, other, home)
  for (const log of [lead, fork, reviewer.spawn('member-helper', 'helper'), reviewer, other]) writeLog(home, log)
  writeCache(home, lead, `Plan ${PRIVATE}`)
  writeWorkspace(home, '/tmp', ['session-lead', 'session-fork', 'session-other'])
  const workspace = storeOf(home, 'workspace')
  Object.assign(workspace.global, { archivedSessionIds: ['session-lead'], pinnedSessionIds: ['session-lead'] })
  const cached = ({ header: { createdAt, cwd }, events }: Story, val: string) => ({
    identity: { createdAt, cwd },
    rows: { title: { ver: 1, seq: events.length - 1, val }, stats: { ver: 1, seq: 0, val: 1 } },
  })
  const scheduled = (id: string, prompt: string) => ({ sessionId: id, record: { prompt }, status: 'active' })
  const stores = {
    workspace,
    session_projcache: {
      unit: { name: 'session_projcache', version: 3 },
      tables: {
        sessions: { 'session-lead': cached(lead, `Plan ${PRIVATE}`), 'session-other': cached(other, 'Other') },
      },
    },
    schedule: {
      unit: { name: 'schedule', version: 1 },
      tables: { tasks: { lead: scheduled('session-lead', PRIVATE), other: scheduled('session-other', 'Wake up') } },
    },
    dsh_session_conductor: { global: { memberModelOverrides: { 'member-reviewer': ROUTE } } },
  }
  for (const [name, document] of Object.entries(stores)) put(path.join(home, `storages/${name}.json`), document)
  put(path.join(home, 'surgeon/plugin/overrides/member-reviewer.json'), { version: 1, entry: ROUTE })
  return home
}
