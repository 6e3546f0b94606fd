import fs from 'node:fs'
import path from 'node:path'
import { orNothing } from '../../errors.ts'
import { digestOf } from '../../inventory/attached.ts'
import { type Placement, type ScratchSpace, stageAttachments } from '../../write/stage.ts'
import type { Holdings } from './holdings.ts'

function filesBelow(dir: string): string[] {
  const found = orNothing(() => fs.readdirSync(dir, { recursive: true, withFileTypes: true })) ?? []
  return found
    .filter((file) => file.isFile() && !file.name.startsWith('._'))
    .map((file) => path.join(file.parentPath, file.name))
}

function inHome(home: string): Placement[] {
  return filesBelow(path.join(home, 'attachments')).flatMap((from) => {
    const digest = digestOf(from)
    return digest ? { from, to: path.relative(home, from), digest } : []
  })
}

/** The host's export has `media/sha256:<digest>.png` and `files/<xx>/<digest>/<name>`. Some systems replace the colon. */
function inExport(dir: string): Placement[] {
  const placed = (from: string, digest: string, area: string, name = ''): Placement => ({
    from,
    to: path.join('attachments', 'v1', area, digest.slice(0, 2), digest, name),
    digest,
  })
  const images = filesBelow(path.join(dir, 'media')).flatMap((from) => {
    const digest = /([0-9a-f]{64})\.\w+$/.exec(from)?.[1]
    return digest ? placed(from, digest, 'objects') : []
  })
  const files = filesBelow(path.join(dir, 'files')).flatMap((from) => {
    const digest = /^[0-9a-f]{64}$/.exec(path.basename(path.dirname(from)))?.[0]
    return digest ? [placed(from, digest, 'file-objects'), placed(from, digest, 'files', path.basename(from))] : []
  })
  return [...images, ...files]
}

/** A folder that has all the attachments of a source where a home keeps them. Unless the source is one home, it is put together. */
export async function homeOfAttachments(
  { roots, loose }: Holdings,
  scratch: ScratchSpace,
): Promise<string | undefined> {
  const homes = [...new Set(roots.map(({ home }) => home.base))]
  const stocked = homes.filter((home) => fs.existsSync(path.join(home, 'attachments')))
  const exported = [...new Set(loose.map(({ dir }) => dir))].flatMap(inExport)
  if (exported.length === 0 && stocked.length <= 1) return stocked[0] ?? homes[0]
  return stageAttachments(scratch, [...stocked.flatMap(inHome), ...exported])
}
