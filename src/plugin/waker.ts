import { failure, textOfError } from '../index.ts'
import type { Agent } from './host.ts'
import { refusal, type Surgeon } from './surgeon.ts'

/** Only a session that was opened for a message has `dispose`. */
interface Handle {
  agent: Agent
  dispose?(): Promise<void>
}

interface Loan {
  opened: Promise<Handle>
  users: number
  closed?: Promise<void>
}

/** Opens sessions for messages. The host lets a session be opened once, so messages that come together share it. */
export class Waker {
  private readonly loans = new Map<string, Loan>()

  constructor(private readonly surgeon: Surgeon) {}

  /** A session that was opened only for this is closed again when it is idle and no other message needs it. */
  async whileAwake<Result>(id: string, use: (agent: Agent) => Promise<Result>): Promise<Result> {
    while (this.loans.get(id)?.closed) await this.loans.get(id)?.closed
    const loan = this.loans.get(id) ?? { opened: this.open(id), users: 0 }
    this.loans.set(id, loan)
    loan.users++
    let handle: Handle | undefined
    try {
      handle = await loan.opened.catch((error) => {
        const { en, zh } = textOfError(error)
        throw failure('not-allowed', {
          en: `${id} could not be woken, so the message was not delivered: ${en}`,
          zh: `无法唤醒 ${id}，消息未送达：${zh}`,
        })
      })
      return await use(handle.agent)
    } finally {
      void this.giveBack(id, loan, handle)
    }
  }

  private async giveBack(id: string, loan: Loan, handle: Handle | undefined): Promise<void> {
    const warn = (error: unknown): void => this.surgeon.warn(`${id} could not be closed`, error)
    if (handle?.dispose) await handle.agent.whenIdle().catch(warn)
    if (--loan.users > 0) return
    if (handle?.dispose)
      loan.closed = handle
        .dispose()
        .catch(warn)
        .then(() => void this.loans.delete(id))
    else this.loans.delete(id)
  }

  private async open(id: string): Promise<Handle> {
    const { host } = this.surgeon
    const { agent = host.call('agents.get', id), error } =
      (await host.find('sessionController.resolveAgent')?.(id)) ?? {}
    if (error) throw error
    if (agent) return { agent }
    // Other senders may wait for this too, so one sender's cancelling does not stop it.
    const { model } = (await this.surgeon.run('members', [id], new AbortController().signal)).lead
    if (!model) throw refusal({ en: 'It has no model yet.', zh: '它还没有模型。' })
    const openedMeanwhile = host.call('agents.get', id)
    if (openedMeanwhile) return { agent: openedMeanwhile }
    // Only top-level sessions are woken, so the option for an owner, which release 0.2.2 renamed, is not given.
    return host.call('agents.resume', { resumeSessionId: id, agentOptions: model })
  }
}
