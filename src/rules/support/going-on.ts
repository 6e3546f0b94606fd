// What the problems share that only the user's choice can mend.
import type { Replay } from '../../log/replay/index.ts'

/** In a fault's `fix`, the session's name. The other words of such a fix are ours, so they may be flags. */
export const THIS_SESSION = '\0session'

const MAX_CHOICES = 12

/** A one-shot child never takes another prompt, so nothing can stand in the way of one. */
export function takesPrompts({ header, facts }: Replay): boolean {
  return !header.isChild || facts.descriptors[0]?.data.mode === 'continuable'
}

export function choices(names: Iterable<string>): string {
  const all = [...names]
  return [...all.slice(0, MAX_CHOICES), ...(all.length > MAX_CHOICES ? ['…'] : [])].join(', ') || 'none'
}
