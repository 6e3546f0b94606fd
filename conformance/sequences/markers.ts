// Marker words. Each prompt, reply and tool result of a sequence holds one that occurs nowhere else.
import { createHash } from 'node:crypto'

/** No two markers share a long piece, so scrubbing one must leave all the others whole. */
export function marker(name: string): string {
  return `mk${createHash('sha256').update(name).digest('hex').slice(0, 16)}`
}

/** Whether this is the digest that `compact` writes, which quotes earlier turns. */
export function isDigest(text: string): boolean {
  return text.includes('No model wrote this summary')
}

export function markersIn(text: string): string[] {
  return text.match(/mk[0-9a-f]{16}/g) ?? []
}
