import type { Encoding } from '../frames/read.ts'
import type { Preset } from './config.ts'
import type { StoreEdit } from './store-edits.ts'

/** What only a running host knows about itself. The plugin passes it, so that nothing has to be read off patch files. */
export interface LiveHost {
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
