import { type CacheRecord, WORKSPACE_STORE } from '../../home/stores.ts'
import { problem } from '../problem.ts'
import { rule, WARNING } from '../rule.ts'

const pruned = rule({
  id: 'unlisted-session/pruned',
  effect: WARNING,
  message: () => ({ en: 'Its workspace no longer lists the session', zh: '其工作区已不再列出该会话' }),
})

export const unlistedSession = problem({
  code: 'unlisted-session',
  title: { en: 'A session is missing from its workspace', zh: '会话没有出现在它的工作区中' },
  cause: {
    en: 'The host pruned it from `workspace.json` at a time when it could not see the log.',
    zh: '宿主在某次看不到该日志时，把它从 `workspace.json` 中清除了。',
  },
  cost: { en: 'The sidebar does not show it under its project.', zh: '侧边栏不会在其项目下显示该会话。' },
  remedy: { en: '`repair` lists it again.', zh: '`repair` 会把它重新列入。' },
  hostErrors: [],
  inspect({ home: { stores }, header, portable }, report) {
    if (portable || !header?.id || header.isChild) return
    // What a broken store lists is not known until it is mended.
    if (stores.refusal(WORKSPACE_STORE)) return
    // A headless run never was in the sidebar. It has no agent preset, and in its cache the apps' own row is missing.
    const isOfApp = ({ rows }: CacheRecord): boolean => !('turnBoundary' in rows) || 'sessionListMetadata' in rows
    if (header.stored.agentPreset === undefined && !stores.cacheRecords(header.id).some(isOfApp)) return
    const edits = stores.relisting(header.id, header.cwd)
    if (edits.length === 0) return
    report(pruned, undefined, { settle: (settlement) => settlement.storeEdits.push(...edits) })
  },
})
