// Drives the real host as its SDK does, over JSON-RPC on stdio.
import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { type HostOptions, startHost } from './host.ts'

export interface DrivenHost {
  call(method: string, params: object): Promise<any>
  /** One whole turn. An unknown id starts a session; a stored one needs `call('session/resume', {sessionId})` first. */
  say(sessionId: string, text: string): Promise<void>
  notifications: { method: string; params: any }[]
  process: ChildProcessWithoutNullStreams
  stderr(): string
  stop(): Promise<void>
}

export async function driveHost({
  model = 'deepseek-flash',
  ...options
}: HostOptions & { model?: string }): Promise<DrivenHost> {
  const host = startHost(options)
  const waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>()
  const notifications: DrivenHost['notifications'] = []
  let stderr = ''
  let lastId = 0
  host.stderr.on('data', (chunk) => {
    stderr += chunk
  })
  host.on('exit', () => {
    for (const { reject } of waiting.values()) reject(new Error(`the host stopped: ${stderr.slice(-2000)}`))
  })
  createInterface(host.stdout).on('line', (line) => {
    const message = JSON.parse(line)
    if (message.method) notifications.push(message)
    else {
      if (message.error) waiting.get(message.id)?.reject(new Error(message.error.message))
      else waiting.get(message.id)?.resolve(message.result)
      waiting.delete(message.id)
    }
  })
  const call: DrivenHost['call'] = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, { resolve, reject })
      host.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: lastId, method, params })}\n`)
    })
  await call('initialize', { cwd: options.cwd ?? options.home, provider: 'deepseek-official', model })
  return {
    call,
    notifications,
    process: host,
    stderr: () => stderr,
    async say(sessionId, text) {
      await call('session/prompt', { sessionId, contentBlocks: [{ type: 'text', text }] })
      await call('session/wait', { sessionId })
    },
    async stop() {
      const gone = once(host, 'exit')
      // The host may exit before it answers.
      call('shutdown', {}).catch(() => {})
      await gone
    },
  }
}
