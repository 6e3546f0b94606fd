// Copies the host's own JavaScript out of its executable.
import { once } from 'node:events'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { pluginRow, startHost } from './host.ts'
import { startModel } from './mock-model.ts'

/** Fills `folder` with a folder for each of the host's packages. */
export async function unpackHost(folder: string): Promise<void> {
  const home = fs.mkdtempSync(path.join(tmpdir(), 'dsh-unpack-'))
  const model = await startModel()
  try {
    const plugin = fileURLToPath(new URL('unpack-plugin.mjs', import.meta.url))
    const rows = [pluginRow(home, plugin, { to: path.resolve(folder) })]
    const [status] = await once(startHost({ home, rows, modelUrl: model.url }), 'exit')
    if (status !== 0) throw new Error(`The host ended with status ${status} before it was unpacked.`)
  } finally {
    model.close()
    fs.rmSync(home, { recursive: true })
  }
}
