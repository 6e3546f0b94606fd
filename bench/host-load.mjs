// Baseline: the host's own `load`, from its published package, on every session of a home.
import path from 'node:path'
import { pathToFileURL } from 'node:url'

const { withHost } = await import(pathToFileURL(path.resolve(process.env.JUDGE, 'verdict.mjs')).href)
await withHost(path.join(process.argv[2], 'sessions'), async (host) => {
  for (const { id } of await host.list()) await host.load(id)
})
