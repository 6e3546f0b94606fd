import { WORKSPACE_STORE } from '../../home/stores.ts'
import { problem } from '../problem.ts'

export const unlistedSession = problem({
  code: 'unlisted-session',
  title: 'A session is missing from its workspace',
  cause: 'The host pruned it from `workspace.json` at a time when it could not see the log.',
  cost: 'The sidebar does not show it under its project.',
  remedy: '`repair` lists it again.',
  hostErrors: [],
  inspect({ home: { stores }, header, portable }, report) {
    if (portable || !header?.id || header.isChild) return
    // What a broken store lists is not known until it is mended.
    if (stores.refusal(WORKSPACE_STORE)) return
    // A headless run never was in the sidebar. It has neither an agent preset nor a cache record.
    if (header.stored.agentPreset === undefined && stores.cacheRecords(header.id).length === 0) return
    const edits = stores.relisting(header.id, header.cwd)
    if (edits.length === 0) return
    const message = 'Its workspace no longer lists the session'
    report({ rule: 'pruned', effect: 'warning', message, settle: (settlement) => settlement.storeEdits.push(...edits) })
  },
})
