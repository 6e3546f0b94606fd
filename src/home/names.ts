import type { Encoding } from '../frames/read.ts'

function escapeUnits(text: string): string {
  return text.replace(
    /[^A-Za-z0-9._-]/g,
    (unit) => `~${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`,
  )
}

/** The folder name of a session. No id can leave its project folder. */
export function encodeId(id: string): string {
  return id === '.' || id === '..' ? id.replaceAll('.', '~002E') : escapeUnits(id)
}

export function decodeId(folder: string): string {
  return folder.replace(/~([0-9A-F]{4})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
}

export const NO_PROJECT = '_no-cwd'

export function isProjectKey(folder: string): boolean {
  return /^(--.*--|_no-cwd)$/.test(folder)
}

/** The folder name of a project. It cannot be decoded: several paths share one name. */
export function projectKey(cwd: string | undefined): string {
  if (cwd === undefined) return NO_PROJECT
  const key = escapeUnits(cwd.replace(/[/\\:]+/g, '-')).replace(/^-+/, '') || 'root'
  return `--${key.slice(0, 251)}--`
}

export function logFileName(format: number, encoding: Encoding): string {
  return `session${format === 0 ? '' : `.v${format}`}.jsonl${encoding === 'zstd' ? '.zstd' : ''}`
}

/** The generation that a file name stands for, if the host would take the file for a log. */
export function parseLogName(name: string): { format: number; encoding: Encoding } | undefined {
  const match = /^session(?:\.v([1-9]\d{0,8}))?\.jsonl(\.zstd)?$/.exec(name)
  return match ? { format: Number(match[1] ?? 0), encoding: match[2] ? 'zstd' : 'plain' } : undefined
}

export function encodingByName(name: string): Encoding {
  return /\.zstd?(\.|$)/.test(name) ? 'zstd' : 'plain'
}
