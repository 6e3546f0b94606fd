// Which members of an archive are unpacked. It is a list of what is needed, so credentials and settings are never on it.

const LITTER = /(^|\/)(__MACOSX|node_modules|\.git)\/|(^|\/)\._[^/]*$|(^|[/.])surgeon\/(operations|work)\//
const LOG = /\.jsonl[^/]*$/
const STORE = /(^|\/)storages\/(workspace|schedule|session_projcache|session_projcache\/sessions\/[^/]+)\.json$/
const DATABASE_MARKER = /(^|\/)\.segments\/[0-9a-f]{64}\.json$/
const ATTACHMENT =
  /(^|\/)(v1\/(objects|file-objects)|files)\/[0-9a-f]{2}\/[0-9a-f]{64}(\/[^/]+)?$|(^|\/)media\/sha256[^/]+$/
const SESSION_FOLDER = /(^|\/)(sessions|--[^/]*--(\/[^/]+)?)$/

/** The parts of a member's name, whichever system wrote it. A leading slash or drive is dropped, as `tar` does. */
export function partsOf(name: string): string[] {
  const parts = name.replace(/^[A-Za-z]:/, '').split(/[\\/]/)
  return parts.filter((part) => part !== '' && part !== '.')
}

/** Windows drops the dots and spaces at the end of a name. */
export function leavesItsFolder(parts: readonly string[]): boolean {
  return parts.some((part) => /^[. ]+$/.test(part) || part.includes('\0'))
}

export function isWanted(inside: string): boolean {
  return !LITTER.test(inside) && [LOG, STORE, DATABASE_MARKER, ATTACHMENT].some((kind) => kind.test(inside))
}

/** Whether a link of this name would have led to sessions. */
export function mayHoldSessions(inside: string): boolean {
  return isWanted(inside) || (!LITTER.test(inside) && SESSION_FOLDER.test(inside))
}

/** A compressed log has a checksum in each frame, and an attachment is named by its own. */
export function vouchesForItself(inside: string): boolean {
  return /\.jsonl\.zstd?$/.test(inside) || ATTACHMENT.test(inside)
}
