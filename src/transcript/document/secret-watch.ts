import { type Detector, loadDetector } from '../../secrets/detect.ts'
import { SECRET_KINDS, type SecretKind } from '../../secrets/kinds.ts'
import type { Text } from '../../text/text.ts'

/** Says where to look, and holds no character of the secret. */
export interface ExportedSecrets {
  kind: SecretKind
  /** Empty if it is only in the title, or before the first turn. */
  turns: number[]
}

const BATCH_CHARS = 128 * 1024
/** Slices of a row overlap by this much, so that no secret is only seen in halves. */
const LONGEST_SECRET = 16 * 1024
const NAMED_TURNS = 5

/** Looks for likely secrets in what an export shows. It takes the text before any escaping, which could hide one. */
export class SecretWatch {
  private readonly turnsByKind = new Map<SecretKind, Set<number>>()
  private batch = ''
  private batchTurn = 0

  private constructor(private readonly detect: Detector) {}

  static async load(): Promise<SecretWatch> {
    return new SecretWatch(await loadDetector())
  }

  /** A search has a fixed cost, so the short texts of one turn are searched together. */
  see(text: string, turn: number): void {
    if (turn !== this.batchTurn || this.batch.length + text.length > BATCH_CHARS) this.searchBatch()
    this.batchTurn = turn
    this.batch = this.batch === '' ? text : `${this.batch}\n\n${text}`
  }

  /** A row as it is stored, where quotes are escaped once, or twice in the arguments of a tool call. */
  seeJson(row: string, turn: number): void {
    // Unescaping a huge row at once would take many times its size in memory.
    for (let start = 0; start < row.length; start += BATCH_CHARS) {
      const slice = row.slice(start, start + BATCH_CHARS + LONGEST_SECRET)
      this.see(slice.replace(/\\{1,3}n/g, '\n').replace(/\\{1,3}"/g, '"'), turn)
    }
  }

  finds(): ExportedSecrets[] {
    this.searchBatch()
    return Array.from(this.turnsByKind, ([kind, turns]) => ({
      kind,
      turns: [...turns].filter((turn) => turn > 0).sort((a, b) => a - b),
    }))
  }

  private searchBatch(): void {
    for (const { kind } of this.detect(this.batch))
      this.turnsByKind.set(kind, (this.turnsByKind.get(kind) ?? new Set<number>()).add(this.batchTurn))
    this.batch = ''
  }
}

function described({ kind, turns }: ExportedSecrets): Text {
  const { en, zh } = SECRET_KINDS[kind]
  if (turns.length === 0) return { en, zh }
  const named = turns.slice(0, NAMED_TURNS)
  const more = turns.length - named.length
  return {
    en: `${en} in ${turns.length > 1 ? 'turns' : 'turn'} ${named.join(', ')}${more > 0 ? ` and ${more} more` : ''}`,
    zh: `${zh}（第 ${named.join('、')} 轮${more > 0 ? `，另有 ${more} 轮` : ''}）`,
  }
}

/** `command` is the one that finds them in the session. */
export function secretWarning(finds: readonly ExportedSecrets[], command: string): Text {
  const all = finds.map(described)
  return {
    en: `This export holds a likely secret: ${all.map(({ en }) => en).join('; ')}. Before you send it, remove the secret and export again. To see what was found, run: ${command}`,
    zh: `这份导出内容中疑似含有密钥：${all.map(({ zh }) => zh).join('；')}。发送之前，请先清除密钥并重新导出。查看具体内容请运行：${command}`,
  }
}
