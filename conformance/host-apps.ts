// Sends a prompt through each app of the real host. Unlike the judge, these leave the profile's own storage settings alone.
import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { driveHost } from './tools/drive.ts'
import { disabledRows, pluginRow, startHost, WEB_ARGS, WEB_OUTBOUND } from './tools/host.ts'
import { startModel } from './tools/mock-model.ts'

export { WEB_ARGS, WEB_OUTBOUND }

/** A host that hangs must fail its check, not hold up the run. */
const PATIENCE_MS = 120_000

export interface Launch {
  home: string
  profile: string
  prompt: string
  /** Given with `--patch`, so they leave no trace in the home. */
  rows?: object[]
  /** A version on PyPI. Default: the v4 host. */
  release?: string
}

export interface Run {
  /** What the model was sent. */
  requests: any[]
  stderr: string
  error?: string
  /** What a plugin inside the host reported. */
  seen?: any
}

async function withModel(run: (modelUrl: string) => Promise<Omit<Run, 'requests'>>): Promise<Run> {
  const model = await startModel()
  try {
    return { ...(await run(model.url)), requests: model.requests }
  } finally {
    model.close()
  }
}

async function stderrAtExit(host: ChildProcessWithoutNullStreams): Promise<string> {
  let stderr = ''
  host.stderr.on('data', (chunk) => {
    stderr += chunk
  })
  host.stdout.resume()
  const watchdog = setTimeout(() => host.kill('SIGKILL'), PATIENCE_MS)
  await once(host, 'close')
  clearTimeout(watchdog)
  return stderr
}

export function promptSdk({ prompt, ...launch }: Launch, { resume = false, ids = ['session-sdk'] } = {}): Promise<Run> {
  return withModel(async (modelUrl) => {
    const host = await driveHost({ ...launch, modelUrl })
    try {
      for (const sessionId of ids) {
        if (resume) await host.call('session/resume', { sessionId })
        await host.say(sessionId, prompt)
      }
      return { stderr: host.stderr() }
    } catch (error) {
      return { stderr: host.stderr(), error: String(error) }
    } finally {
      await host.stop()
    }
  })
}

export function promptHeadless({ prompt, ...launch }: Launch): Promise<Run> {
  return withModel(async (modelUrl) => {
    const host = startHost({ ...launch, modelUrl, args: [prompt] })
    host.stdin.end()
    const stderr = await stderrAtExit(host)
    return { stderr, ...(host.exitCode !== 0 && { error: `exit ${host.exitCode}` }) }
  })
}

export function promptAcp({ prompt, ...launch }: Launch): Promise<Run> {
  return withModel(async (modelUrl) => {
    const host = startHost({ ...launch, modelUrl })
    const stderr = stderrAtExit(host)
    const lines = createInterface(host.stdout)[Symbol.asyncIterator]()
    const call = async (method: string, params: object) => {
      host.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params })}\n`)
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        const { id, result, error } = JSON.parse(line.value)
        if (id === method && error) throw new Error(JSON.stringify(error))
        if (id === method) return result
      }
      throw new Error(`the host stopped during ${method}`)
    }
    let error: string | undefined
    try {
      await call('initialize', { protocolVersion: 1, clientCapabilities: {} })
      const { sessionId } = await call('session/new', { cwd: launch.home, mcpServers: [] })
      await call('session/prompt', { sessionId, prompt: [{ type: 'text', text: prompt }] })
    } catch (failure) {
      error = String(failure)
    }
    host.stdin.end()
    return { stderr: await stderr, error }
  })
}

/** A prompt to one session. With `folder`, the session is first created in that folder's workspace. */
export interface Visit {
  id: string
  folder?: string
  title?: string
  archive?: boolean
  pin?: boolean
}

export function promptWeb({ prompt, ...launch }: Launch, visits: Visit[]): Promise<Run> {
  return insideWeb(launch, 'web-user-plugin.mjs', { visits, prompt })
}

/** Starts the web app with a plugin of this folder, which writes what it saw to `out` and stops the host. */
export function insideWeb(
  { rows = [], ...launch }: Omit<Launch, 'prompt'>,
  name: string,
  config: object,
): Promise<Run> {
  return withModel(async (modelUrl) => {
    const out = path.join(launch.home, 'seen.json')
    const plugin = pluginRow(launch.home, fileURLToPath(new URL(name, import.meta.url)), { ...config, out })
    const allRows = [...disabledRows(WEB_OUTBOUND), ...rows, plugin]
    const stderr = await stderrAtExit(startHost({ ...launch, modelUrl, args: WEB_ARGS, rows: allRows }))
    const { error, ...seen } = fs.existsSync(out)
      ? JSON.parse(fs.readFileSync(out, 'utf8'))
      : { error: 'the host stopped' }
    for (const ours of [out, plugin.insert[0].name]) fs.rmSync(ours, { force: true })
    return { stderr, error, seen }
  })
}
