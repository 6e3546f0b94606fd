import type { Detector, LikelySecret } from '../../secrets/detect.ts'
import { Secret } from './secret.ts'
import type { LogText } from './texts.ts'

/** Nobody can choose among more, and a log full of made-up keys must not fill the memory. */
export const MOST_FINDS = 1000

/** Where one session has a secret. */
interface Occurrences {
  firstSeq: number
  turns: Set<number>
  /** The turns in which a title, a queued prompt or a stream has it. They count only if no message has the secret. */
  echoTurns: Set<number>
}

export interface Find {
  secret: LikelySecret
  sessions: Map<string, Occurrences>
  isOnlyEchoed: boolean
}

export function turnsOf({ turns, echoTurns }: Occurrences): number[] {
  return [...(turns.size > 0 ? turns : echoTurns)].sort((a, b) => a - b)
}

/** Whether it is the start of the other, cut short by a title or a stream, and goes when the other is scrubbed. */
function isCutCopy({ secret, isOnlyEchoed }: Find, { secret: whole }: Find): boolean {
  const isStart = isOnlyEchoed && whole.value.length > secret.value.length && whole.value.startsWith(secret.value)
  return isStart && !Secret.from(whole.toScrub).masked(secret.toScrub).includes(secret.value)
}

/** Gathers the likely secrets of many logs, each once. */
export class Finds {
  /** There were more than `MOST_FINDS`. */
  isCutShort = false
  private readonly found = new Map<string, Find>()

  constructor(private readonly detect: Detector) {}

  see(session: string, { text, seq, turn, isEcho }: LogText): void {
    for (const secret of this.detect(text)) {
      const known = this.found.get(secret.toScrub)
      if (!known && this.found.size >= MOST_FINDS) {
        this.isCutShort = true
        continue
      }
      const find: Find = known ?? { secret, sessions: new Map(), isOnlyEchoed: true }
      const occurrences = find.sessions.get(session) ?? { firstSeq: seq, turns: new Set(), echoTurns: new Set() }
      if (turn !== undefined) occurrences[isEcho ? 'echoTurns' : 'turns'].add(turn)
      find.isOnlyEchoed &&= isEcho
      find.sessions.set(session, occurrences)
      this.found.set(secret.toScrub, find)
    }
  }

  /** In the order in which they were first seen. */
  all(): Find[] {
    const finds = [...this.found.values()]
    return finds.filter((find) => !finds.some((other) => isCutCopy(find, other)))
  }
}
