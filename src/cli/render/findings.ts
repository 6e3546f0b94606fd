import type { HostFields } from '../../context/context.ts'
import type { Finding } from '../../index.ts'
import { grouped, printable } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'

export function hostName({ host, hostRelease, hostOrigin }: HostFields): string {
  const name = hostRelease ? `${hostRelease} (${host})` : host
  return `host ${name}${hostOrigin === 'guess' ? ', a guess' : hostOrigin === 'installed' ? ', installed' : ''}`
}

export function placeOf({ seq, turn, frame, offset, plugin, count }: Finding): string {
  const parts = { seq, turn, frame, byte: offset, plugin }
  const known = Object.entries(parts).filter(([, value]) => value !== undefined)
  const place = known.map(([label, value]) => `${label} ${value}`).join(', ')
  return count > 1 ? `${grouped(count)} times${place && `, first at ${place}`}` : place
}

export function findingLines(finding: Finding, { colour }: Terminal, withFix = true): string[] {
  const { severity, code, message, hostError, upgrade, fix } = finding
  const label = severity === 'error' ? colour.red('error  ') : colour.yellow('warning')
  const details = [
    placeOf(finding),
    hostError && `${upgrade ? 'a newer host would say' : 'the host says'}: ${hostError}`,
  ]
  return [
    `  ${label} ${colour.bold(code)}: ${printable(message)}`,
    ...details.flatMap((detail) => (detail ? `          ${colour.dim(printable(detail))}` : [])),
    ...(withFix && fix ? [`          fix: ${colour.cyan(fix)}`] : []),
  ]
}

export function sessionHeading(
  { id, title }: { id: string; title?: string | null | undefined },
  { colour }: Terminal,
): string {
  return colour.bold(printable(id)) + (title ? `  ${printable(clipped(title, 60))}` : '')
}

export function clipped(text: string, most: number): string {
  if (text.length <= most) return text.replace(/\s+/g, ' ')
  const characters = [...text.slice(0, most * 2 + 2).replace(/\s+/g, ' ')]
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : characters.join('')
}

export function byteSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3))
  return power === 0 ? `${bytes} B` : `${(bytes / 1000 ** power).toFixed(1)} ${' kMG'[power]}B`
}
