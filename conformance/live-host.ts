// A running host that a check can talk to, with a scripted model that calls the tools which a prompt names.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { driveHost } from './tools/drive.ts'
import { pluginRow, startHost, TEAM_ROWS, WEB_ARGS, WEB_OUTBOUND } from './tools/host.ts'
import { startModel } from './tools/mock-model.ts'

const blocksOf = ({ content }: any): any[] => (typeof content === 'string' ? [{ text: content }] : content)
const textsOf = (message: any): string[] => blocksOf(message).flatMap(({ text }) => text ?? [])

/** All the text of a request's messages. */
export const textIn = (request: any): string => request.messages.flatMap(textsOf).join('\n')

/** A prompt that makes the model call a tool. */
export const calling = (tool: string, input: object): string => `CALL ${JSON.stringify({ tool, input })}`

export async function until<T>(look: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await setTimeout(20)) {
    const found = await look()
    if (found) return found
  }
  assert.fail(`never came true: ${look}`)
}

export interface Setting {
  home: string
  profile?: 'web' | 'sdk'
  teams?: boolean
  /** The plugin's config. */
  config?: object
  rows?: object[]
  /** The model refuses a request of more characters than this. */
  modelLimit?: number
}

export async function liveHost({ home, profile = 'web', teams = false, config, rows = [], modelLimit }: Setting) {
  const held: (() => void)[] = []
  const model = await startModel(async (request: any) => {
    if (modelLimit && JSON.stringify(request.messages).length > modelLimit)
      return { status: 400, message: 'The input exceeds the context window.' }
    const last = request.messages.findLast(({ role }: any) => role === 'user')
    const fresh = textsOf(last).filter((text) => !text.includes('has been shortened'))
    const call = request.tools && /^(?:> )?CALL ([^\n]*)/m.exec(fresh.join('\n'))?.[1]
    if (call && !blocksOf(last).some(({ type }) => type === 'tool_result')) return [JSON.parse(call)]
    if (request.tools && fresh.includes('HOLD')) await new Promise<void>((resolve) => held.push(resolve))
    return [{ text: 'Noted.' }]
  })
  const portFile = path.join(home, 'remote.port')
  fs.rmSync(portFile, { force: true })
  const all = [
    ...(profile === 'web' ? WEB_OUTBOUND.map((id) => ({ id, disabled: true })) : []),
    ...(teams ? TEAM_ROWS : []),
    ...(config ? [{ id: 'dsh-surgeon', config }] : []),
    ...rows,
    pluginRow(home, fileURLToPath(new URL('remote-plugin.mjs', import.meta.url)), { portFile }),
  ]
  const launch = { home, profile, rows: all, modelUrl: model.url }
  const sdk = profile === 'sdk' ? await driveHost(launch) : undefined
  const process = sdk?.process ?? startHost({ ...launch, args: WEB_ARGS })
  let stderr = sdk?.stderr() ?? ''
  process.stderr.on('data', (chunk: Buffer) => (stderr += chunk))
  let stdout = ''
  process.stdout.on('data', (chunk: Buffer) => (stdout += profile === 'web' ? chunk : ''))
  const port = await until(() => {
    assert.equal(process.exitCode, null, stderr)
    return fs.existsSync(portFile) && fs.readFileSync(portFile, 'utf8')
  })
  const remote = async (...call: unknown[]) => {
    const answer = await fetch(`http://127.0.0.1:${port}`, { method: 'POST', body: JSON.stringify(call) })
    const { result, error } = (await answer.json()) as any
    assert.equal(error, undefined)
    return result
  }
  const prompt = (id: string, text: string, cwd?: string) =>
    sdk
      ? sdk.call('session/prompt', { sessionId: id, contentBlocks: [{ type: 'text', text }] })
      : remote('prompt', id, text, cwd)
  /** Returns the requests of agents that it led to. With `cwd`, it first creates the session there. */
  async function say(id: string, text: string, cwd?: string): Promise<any[]> {
    const from = model.requests.length
    await prompt(id, text, cwd)
    await remote('settle')
    return model.requests.slice(from).filter(({ tools }: any) => tools)
  }
  /** What the model was told of its call, once it has been. */
  function resultOf(tool: string, requests: any[]) {
    for (const { messages } of requests) {
      const use = blocksOf(messages.findLast(({ role }: any) => role === 'assistant') ?? { content: [] }).find(
        ({ name }) => name === tool,
      )
      const result =
        use &&
        blocksOf(messages.findLast(({ role }: any) => role === 'user')).find(({ tool_use_id: id }) => id === use.id)
      if (!result) continue
      const text = textsOf(result).join('')
      return result.is_error ? { error: text } : /^\{[^\n]*$/.test(text) ? JSON.parse(text) : { text }
    }
  }
  async function use(id: string, tool: string, input: object) {
    const requests = await say(id, calling(tool, input))
    return Object.defineProperty(resultOf(tool, requests), 'requests', { value: requests })
  }
  async function stop(): Promise<void> {
    if (process.exitCode === null && process.signalCode === null) {
      const gone = once(process, 'exit')
      await (sdk ? sdk.stop() : process.kill('SIGTERM'))
      await gone
    }
    model.close()
  }
  return {
    remote,
    prompt,
    say,
    use,
    resultOf,
    stop,
    sdk,
    held,
    requests: model.requests as any[],
    stderr: () => stderr,
    /** The address that the host prints for its page. */
    pageUrl: () => /http:\/\/127\.0\.0\.1:\d+\S*/.exec(stdout + stderr)?.[0],
  }
}

export type LiveHost = Awaited<ReturnType<typeof liveHost>>
