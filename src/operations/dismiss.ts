import { matchingSessions } from '../context/by-name.ts'
import { failure } from '../errors.ts'
import { dismissalFile, dismissalText } from '../home/dismissed.ts'
import { currentRevision } from '../home/file-state.ts'
import { findVanished, type Vanished } from '../inventory/vanished.ts'
import { brief } from '../json.ts'
import { phrase } from '../text/phrase.ts'
import { outcomeFor, type WriteReport } from '../write/outcome.ts'
import { stageText } from '../write/stage.ts'
import { type Part, type WriteOptions, write } from '../write/write.ts'

const notReported = phrase('dismiss/not-reported', () => ({
  en: '`doctor` will not report it as vanished. Any copy of it stays where it is.',
  zh: '`doctor` 不会再报告它已消失。它的副本（如有）仍保留在原处。',
}))

const noneVanished = phrase('dismiss/none', () => ({ en: 'No session has vanished.', zh: '没有消失的会话。' }))

function named(all: readonly Vanished[], text: string): Vanished {
  const found = matchingSessions(all, text)
  if (found.length === 1) return found[0] as Vanished
  throw failure(found.length === 0 ? 'not-found' : 'ambiguous', {
    en: `"${brief(text)}" matches ${found.length} vanished sessions. \`dismiss --dry-run\` lists them.`,
    zh: `“${brief(text)}”匹配到 ${found.length} 个已消失的会话。可用 \`dismiss --dry-run\` 查看。`,
  })
}

/** Notes that these vanished sessions, or all of them, are meant to be gone. */
export function dismiss(sessions: readonly string[] = [], options: WriteOptions = {}): Promise<WriteReport> {
  return write({ command: 'dismiss', args: sessions }, options, async ({ context }, vault) => {
    const all = await findVanished(context)
    const parts: Part[] = all.length === 0 ? [{ changes: [], storeEdits: [], notes: [noneVanished()] }] : []
    for (const { id, title } of sessions.length === 0 ? all : new Set(sessions.map((text) => named(all, text)))) {
      const file = dismissalFile(context.home.vault, id)
      const staged = await stageText(vault, dismissalText())
      parts.push({
        outcome: outcomeFor(id, { title, status: 'changed', applied: ['dismiss'], notes: [notReported()] }),
        changes: [{ path: file, session: id, expected: currentRevision(file), staged }],
        storeEdits: [],
      })
    }
    return { parts }
  })
}
