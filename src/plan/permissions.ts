import { BASE_PRESETS, type Catalog, FULL_ACCESS, type Preset } from '../home/config.ts'
import { type Draft, draft } from '../log/drafts.ts'
import type { Access } from '../log/replay/facts.ts'

const SAFE_PRESET = 'workspace-write'

/** Orders permissions from narrow to wide. Unset values count as the host's default. */
export function width({ preset, sandbox, approval }: Access): number {
  if (sandbox === FULL_ACCESS) return preset === 'auto' ? 4 : 5
  // With `never`, a request for more access is turned down unasked.
  return (sandbox === 'read-only' ? 0 : 2) + (approval === 'never' ? 0 : 1)
}

/** A child has nobody to ask, so it keeps `never` whatever the preset says. */
export function accessFor(preset: string, { sandbox, approval }: Preset, isChild: boolean): Access {
  return { preset, sandbox, approval: isChild ? 'never' : approval }
}

export function safeAccess(catalog: Catalog, isChild: boolean): Access {
  const own = catalog.get(SAFE_PRESET)
  return accessFor(
    SAFE_PRESET,
    own && own.sandbox !== FULL_ACCESS ? own : (BASE_PRESETS.get(SAFE_PRESET) as Preset),
    isChild,
  )
}

/** Always all three: the preset event alone changes the label and leaves the old access on. */
export function accessEvents({ preset, sandbox, approval }: Access, time?: number): Draft[] {
  const envelope = time === undefined ? {} : { time }
  return [
    ...(preset ? [draft('permission/preset', { preset }, envelope)] : []),
    ...(sandbox ? [draft('sandbox/mode', { mode: sandbox }, envelope)] : []),
    ...(approval ? [draft('approval/policy', { policy: approval }, envelope)] : []),
  ]
}

/** Whether a session with this access can do, unasked, what one with the other cannot. */
export function isWider(access: Access, than: Access): boolean {
  return width({ ...access, approval: 'never' }) > width({ ...than, approval: 'never' })
}
