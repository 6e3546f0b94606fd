import path from 'node:path'
import type { Home } from '../../home/home.ts'
import { type Host, isBefore } from '../../home/host.ts'
import { isZeroed, KEY_STORE } from '../../home/key-store.ts'
import { editsBetween } from '../../home/store-edits.ts'
import { CACHE_STORE, WORKSPACE_STORE } from '../../home/stores.ts'
import { mendWorkspaces } from '../../home/workspace-mend.ts'
import { WORKSPACE_UNIT } from '../../home/workspace-rules.ts'
import { valueAt } from '../../json.ts'
import { problem } from '../problem.ts'
import type { Report, Settlement } from '../rule.ts'
import { sessionFolders } from '../support/session-folders.ts'

const LOSSES = {
  [WORKSPACE_STORE]:
    'The host rebuilds its workspaces from the logs. Archive flags, pins and workspace names are lost.',
  [CACHE_STORE]: 'The host rebuilds its cache. Titles are missing from the list until each session is opened.',
  [KEY_STORE]: 'It holds only zeros, so sign in or enter your API keys again.',
}
/** From this release on, we do not know which version of `workspace.json` the host writes. */
const FIRST_UNKNOWN_RELEASE = '0.2.2'
/** From this format on, the host is known to keep a file for each session, and to pass over a shared one that it cannot read. */
const CACHE_PER_SESSION_SINCE = 3

function setAside({ base }: Home, file: keyof typeof LOSSES, settlement: Settlement): void {
  settlement.remove.push(path.join(base, file))
  settlement.notes.push(`${file} goes to the backup. ${LOSSES[file]}`)
}

function mayBeOfNewerHost(stored: unknown, host: Host): boolean {
  const version = valueAt(stored, ['unit', 'version'])
  const isNewer = host.release !== undefined && !isBefore(host, FIRST_UNKNOWN_RELEASE)
  return isNewer && typeof version === 'number' && version > WORKSPACE_UNIT.version
}

function inspectWorkspaces(home: Home, host: Host, report: Report): void {
  const stored = home.stores.read(WORKSPACE_STORE)
  const refusal = home.stores.refusal(WORKSPACE_STORE)
  if (!refusal || mayBeOfNewerHost(stored, host)) return
  report({
    rule: path.basename(WORKSPACE_STORE),
    message: `${path.join(home.base, WORKSPACE_STORE)} ${refusal.cause}, so the app cannot list or go on with any session`,
    hostError: refusal.hostError,
    takesDown: 'list',
    settle(settlement) {
      const mended = mendWorkspaces(stored, sessionFolders(home))
      if (!mended) return setAside(home, WORKSPACE_STORE, settlement)
      settlement.storeEdits.push(...editsBetween(WORKSPACE_STORE, stored, mended.document))
      settlement.notes.push(...mended.notes.map((note) => `${WORKSPACE_STORE}: ${note}`))
    },
  })
}

function inspectCache(home: Home, host: Host, report: Report): void {
  const refusal = home.stores.refusal(CACHE_STORE)
  if (!refusal) return
  const message = `${path.join(home.base, CACHE_STORE)} ${refusal.cause}`
  report({
    rule: path.basename(CACHE_STORE),
    ...(host.format < CACHE_PER_SESSION_SINCE
      ? { message: `${message}, so the host will not start`, hostError: refusal.hostError, takesDown: 'list' }
      : { message: `${message}. This host goes on without it`, effect: 'warning' }),
    settle: (settlement) => setAside(home, CACHE_STORE, settlement),
  })
}

function inspectKeys(home: Home, report: Report): void {
  const file = path.join(home.base, KEY_STORE)
  if (home.dir === undefined || !isZeroed(file)) return
  report({
    rule: KEY_STORE,
    message: `${file} is zeroed, so the host will not start`,
    hostError: `credentials-local: ${file} must be a mapping`,
    takesDown: 'list',
    settle: (settlement) => setAside(home, KEY_STORE, settlement),
  })
}

export const brokenStore = problem({
  code: 'broken-store',
  title: "One of the host's own stores is unreadable or breaks its rules",
  cause:
    'A crash left `workspace.json`, `session_projcache.json` or `.credentials.yaml` zeroed or cut short. Or an edit left ' +
    '`workspace.json` with a wrong field, one session in two workspaces, two workspaces for one folder, or an order that ' +
    'disagrees with the records.',
  cost: 'The host does not start, or the app comes up without its session service, so that no session can go on.',
  remedy:
    '`repair` mends `workspace.json` and keeps its titles, archive flags and pins. A store with nothing left to mend is set ' +
    'aside so that the host rebuilds it. `.credentials.yaml` is touched only if it is all zeros: correct any other fault in it by hand.',
  hostErrors: [
    /unit '\w+': (file is not|missing or foreign|tables is not)|malformed-medium/,
    /unit 'workspace': (stored version|table ')|domain 'workspace': stored|workspace domain is inconsistent/,
    // A log that breaks the list stops the registry too, so the registry's own error decides if it was pasted.
    /^(?!.*dsh-workspace\): ).*waiting for services?: [\w, ]*workspaceRegistry/,
    /credentials-local: .{1,2000} must be a mapping/,
  ],
  inspectHome(home, host, report) {
    inspectWorkspaces(home, host, report)
    inspectCache(home, host, report)
    inspectKeys(home, report)
  },
})
