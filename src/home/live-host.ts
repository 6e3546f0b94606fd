import path from 'node:path'
import type { Encoding } from '../frames/read.ts'
import { name } from '../json.ts'
import type { Preset } from './config.ts'
import { type Host, readHost } from './host.ts'
import { manifestIn } from './host-traces.ts'
import type { StoreEdit } from './store-edits.ts'

/** What only a running host knows about itself. The plugin passes it, so that nothing has to be read off patch files. */
export interface LiveHost {
  /** Without it, the release is told from the traces in the home. */
  release?: string | undefined
  /** The folder that holds its sessions, and their encoding. */
  root?: string | undefined
  encoding?: Encoding | undefined
  presets?: Record<string, Preset> | undefined
  maxMembers?: number | undefined
  /**
   * Makes edits to the host's stores through its own services, since it would write over a changed file. It is called
   * under the locks, before any log is replaced. The journal does not hold these edits.
   */
  editStores?: ((edits: StoreEdit[]) => Promise<void>) | undefined
}

/** The host that a `package.json` belongs to. An app that embeds the host may name its own, whose version says nothing. */
export function hostOfManifest(file: string): Host | undefined {
  const manifest = manifestIn(path.dirname(file))
  return manifest.name === '@deepseek-ai/dsh' ? readHost(name(manifest.version) ?? '', 'running') : undefined
}
