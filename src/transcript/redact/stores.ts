import type { Home } from '../../home/home.ts'
import type { Host } from '../../home/host.ts'
import { LINKED_MANIFEST } from '../../home/host-traces.ts'
import { PATCH_FILE } from '../../home/layers.ts'
import { CACHE_STORE, CONDUCTOR_STORE, cachedSeq, cacheRecordFile, WORKSPACE_STORE } from '../../home/stores.ts'
import { isCount, name } from '../../json.ts'
import type { Redactor } from './values.ts'

/** The least of a home's stores and settings that gives these sessions the same findings, by file. */
export function redactedStores(
  home: Home,
  host: Host,
  ids: readonly string[],
  redactor: Redactor,
): Map<string, string> {
  const { stores, config, encoding } = home
  const files = new Map<string, unknown>()
  const token = (value: unknown): string => redactor.token(name(value) ?? '')
  const count = (value: unknown): number | undefined => (isCount(value) ? value : undefined)
  if (stores.workspaces.length > 0) {
    // Every folder that exists becomes the same one, so their workspaces become one too.
    const listed = new Map<string, string[]>()
    for (const { path: dir, sessionIds } of stores.workspaces) {
      const folder = redactor.folder(dir)
      listed.set(folder, [...(listed.get(folder) ?? []), ...ids.filter((id) => sessionIds.has(id)).map(token)])
    }
    const createdAt = new Date(0).toISOString()
    const workspaces = Object.fromEntries(
      [...listed].map(([folder, sessionIds]) => [
        token(folder),
        { path: folder, title: token(folder), sessionIds, createdAt, updatedAt: createdAt },
      ]),
    )
    files.set(WORKSPACE_STORE, { unit: { name: 'workspace', version: 2 }, tables: { workspaces } })
  }
  const overrides: Record<string, unknown> = {}
  for (const id of ids) {
    const record = stores.cacheRecords(id).at(-1)
    const override = stores.override(id)
    if (override) overrides[token(id)] = { provider: token(override.provider), model: token(override.model) }
    if (!record) continue
    const identity = {
      formatVersion: count(record.identity.formatVersion),
      createdAt: count(record.identity.createdAt),
    }
    const rows = { title: { ver: 1, seq: cachedSeq(record), val: null } }
    files.set(cacheRecordFile(token(id)), {
      version: 7,
      record: { identity, rows },
    })
  }
  if (Object.keys(overrides).length > 0) files.set(CONDUCTOR_STORE, { global: { memberModelOverrides: overrides } })
  for (const store of [WORKSPACE_STORE, CACHE_STORE]) if (stores.refusal(store)) files.set(store, null)
  if (host.origin !== 'guess')
    files.set(LINKED_MANIFEST, { version: host.release ?? `v${host.format}`, redacted: true })
  // JSON is YAML too.
  const persistence = {
    id: 'session-persistence-jsonl',
    config: { compression: encoding === 'plain' ? 'none' : 'zstd' },
  }
  files.set(PATCH_FILE, [persistence, ...(config.catalog.has('auto') ? [{ id: 'auto-review' }] : [])])
  return new Map([...files].map(([file, content]) => [file, `${JSON.stringify(content)}\n`]))
}
