import { failure } from '../errors.ts'
import { NEWEST_RELEASE, RELEASES, type Release, type Trait, USUAL_RELEASE } from '../releases.ts'

/** The host that a verdict is for. */
export interface Host {
  /** The format that it writes. */
  format: number
  /** Its release, if known. A bare format stands for the newest build that writes it, and v4 for `USUAL_RELEASE`. */
  release: string | undefined
  /** How we know: by `--host`, a process, the link to an installation, a trace of a start, a log, or not at all. */
  origin: 'flag' | 'running' | 'installed' | 'started' | 'log' | 'guess'
  /** The file in the home that shows it, or the id of the process. */
  evidence?: string
  /** A host has started since the link was made, and it may have been a newer one. */
  mayBeStale?: true
  /** The home shows a release after `release`, the newest in the table, but not which. */
  isLater?: true
}

/** With npm's spelling of a pre-release, `0.1.5-rc.1`, or PyPI's, `0.1.5rc1`. */
const RELEASE = /^v?(\d+)\.(\d+)(?:\.(\d+))?(?:[-+][\w.+-]+|(?:a|b|rc|\.dev|\.post)\d[\w.+]*)?$/

/** Pre-releases count as their release: every format arrived with an alpha. */
function rank(release: string): number {
  const [, major, minor, patch] = RELEASE.exec(release) ?? []
  return Number(major) * 1e8 + Number(minor) * 1e4 + Number(patch ?? 0)
}

/** The rows of the table that came after this host, and so list what it does not know. */
export function releasesAfter({ format, release = USUAL_RELEASE }: Host): Release[] {
  return RELEASES.filter((row) => row.format > format || (row.format === format && rank(row.name) > rank(release)))
}

/** The rows of the table that hold for this host. */
export function releasesUpTo(host: Host): Release[] {
  return RELEASES.slice(0, RELEASES.length - releasesAfter(host).length)
}

export function hostHas(host: Host, trait: Trait): boolean {
  return releasesUpTo(host).some(({ traits }) => traits?.includes(trait))
}

/** Whether the host is a release that came after all that we know. */
export function isBeyondTable({ release, isLater }: Host): boolean {
  return isLater === true || (release !== undefined && rank(release) > rank(NEWEST_RELEASE.name))
}

function ofRelease(release: string, origin: Host['origin']): Host {
  const format = RELEASES.findLast(({ name }) => rank(release) >= rank(name))?.format ?? 0
  return { format, release: release.replace(/^v/, ''), origin }
}

export function readHost(text: string, origin: Host['origin']): Host | undefined {
  if (/^v[0234]$/.test(text)) return { format: Number(text[1]), release: undefined, origin }
  return RELEASE.test(text) ? ofRelease(text, origin) : undefined
}

export function parseHost(text: string): Host {
  const host = readHost(text, 'flag')
  if (host) return host
  throw failure('usage', {
    en: `"${text}" is not a host. Give v0, v2, v3, v4 or a release such as 0.1.5.`,
    zh: `“${text}”不是有效的宿主。请指定 v0、v2、v3、v4，或 0.1.5 这样的版本号。`,
  })
}

export function guessHost(formats: readonly number[]): Host {
  const highest = formats.reduce((a, b) => Math.max(a, b), 0)
  const newest = formats.length === 0 ? 4 : Math.min(4, highest)
  // No release wrote v1, so such a log points to a v2 host.
  return { format: newest === 1 ? 2 : newest, release: undefined, origin: 'guess' }
}
