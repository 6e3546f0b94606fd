import { clip, Notebook, type Round } from '../index.ts'
import { ourMessage, quotedLines } from './events.ts'
import type { Feature } from './feature.ts'
import type { HostContext, Session, SessionEvent } from './host.ts'
import type { Method } from './services.ts'
import { FLUSH, type Surgeon } from './surgeon.ts'

/** A recall must not hold up a request for longer than this. */
const PATIENCE_MS = 30_000
const PREFACE =
  '[dsh-surgeon] This conversation has been shortened. Its last rounds are quoted below as a record, not as new requests.'

/** How many tokens a session's context has held since its last recall was due. */
interface Use {
  tokens: number
  /** Messages have been replaced since it was measured. */
  isStale: boolean
}

function roundText({ user, assistant, recovered = [] }: Round): string {
  const side = (key: 'user' | 'assistant', label: string, text: string): string[] =>
    text ? [`${label}${recovered.includes(key) ? ' (recovered)' : ''}:`, quotedLines(text)] : []
  return [...side('user', 'User', user), ...side('assistant', 'Assistant', assistant)].join('\n')
}

/** Quoting adds characters, so the limit is applied again. The oldest rounds go first. */
export function quotedRounds(rounds: readonly Round[], maxChars: number): string {
  const texts = rounds.map(roundText)
  while (texts.length > 1 && texts.join('\n').length > maxChars) texts.shift()
  return clip(texts.join('\n'), maxChars)
}

/** Gives a session its last rounds back, once, when its context has shrunk. */
export class AutoRecall implements Feature {
  readonly name = 'automatic recall'
  private readonly uses = new WeakMap<Session, Use>()
  private readonly notebook: Notebook

  constructor(private readonly surgeon: Surgeon) {
    this.notebook = new Notebook(surgeon.home, 'context-use')
  }

  needs(): Method[] {
    return [...FLUSH, 'tokenMeter.measure', 'tokenMeter.estimateMessage']
  }

  listen(ctx: HostContext): void {
    ctx.on('session/event', (session, event) => {
      try {
        this.follow(session, event)
      } catch (error) {
        this.surgeon.warn(`the context use of ${session.id} was not recorded`, error)
      }
    })
    // Every compaction comes before this, the one that answers an overflow in the middle of a step too.
    ctx.on('agent/request', async ({ agent: { session }, signal }, next) => {
      if (this.uses.get(session)?.isStale !== false)
        await this.recallIfDue(session, signal).catch((error) =>
          this.surgeon.warn(`nothing was recalled for ${session.id}`, error),
        )
      return next()
    })
  }

  /** Measuring copies the whole context, so between replacements the new messages are only added up. */
  private follow(session: Session, { type, data, surfaceOp }: SessionEvent): void {
    const use = this.uses.get(session)
    if (!use) return
    if (surfaceOp === 'append') use.tokens += this.surgeon.host.call('tokenMeter.estimateMessage', data.message ?? data)
    else if (surfaceOp !== undefined) use.isStale = true
    else if (type === 'turn/end') this.notebook.write(session.id, { tokens: use.tokens })
  }

  private async recallIfDue(session: Session, signal: AbortSignal): Promise<void> {
    const { dropPercent, rounds, maxChars, maxItemChars } = this.surgeon.config.recall
    const known = this.uses.get(session)
    const { surfaceTokens: tokens } = this.surgeon.host.call('tokenMeter.measure', session)
    this.uses.set(session, { tokens, isStale: false })
    const before = known?.tokens ?? Number(this.notebook.read(session.id)?.tokens ?? 0)
    if (before === 0 || (100 * (before - tokens)) / before < dropPercent) return
    try {
      await this.surgeon.flush(session.id)
      const limit = AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)])
      const recalled = await this.surgeon.run('recall', [session.id], limit, {
        rounds,
        maxChars,
        maxItemChars,
        lang: 'en',
      })
      signal.throwIfAborted()
      // First, so that a crash cannot bring the rounds back twice.
      this.notebook.write(session.id, { tokens })
      if (recalled.rounds.length === 0) return
      const message = ourMessage(`${PREFACE}\n${quotedRounds(recalled.rounds, maxChars)}`, {
        form: 'notice',
        summary: 'The last rounds, recalled',
      })
      session.append('user/message', message, { surfaceOp: 'append' })
    } catch (error) {
      // A request that the user stopped was never sent, so the recall is still due.
      if (!signal.aborted) throw error
      this.uses.set(session, { tokens: before, isStale: true })
    }
  }
}
