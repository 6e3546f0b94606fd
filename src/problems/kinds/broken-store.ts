import path from 'node:path'
import { CACHE_STORE, WORKSPACE_STORE } from '../../home/stores.ts'
import { problem } from '../problem.ts'

const LOSSES = {
  [WORKSPACE_STORE]:
    'The host rebuilds its workspaces from the logs. Archive flags, pins and workspace names are lost.',
  [CACHE_STORE]: 'The host rebuilds its cache. Titles are missing from the list until each session is opened.',
}

export const brokenStore = problem({
  code: 'broken-store',
  title: "One of the host's own stores is unreadable",
  cause: 'A crash left `workspace.json` or `session_projcache.json` zeroed, cut short or not JSON.',
  cost: 'The host does not start.',
  remedy:
    '`repair` sets the file aside so that the host rebuilds it. Archive flags are lost, and titles until a session is opened.',
  hostErrors: [/unit '\w+': (file is not|missing or foreign|tables is not)|malformed-medium/],
  inspectHome({ base, stores }, _host, report) {
    for (const [file, loss] of Object.entries(LOSSES)) {
      const fault = stores.fault(file)
      if (!fault) continue
      report({
        rule: path.basename(file),
        message: `${path.join(base, file)} is unreadable, so the host will not start`,
        hostError: `unit '${path.basename(file, '.json')}': ${fault}`,
        takesDown: 'list',
        settle(settlement) {
          settlement.remove.push(path.join(base, file))
          settlement.notes.push(`${file} goes to the backup. ${loss}`)
        },
      })
    }
  },
})
