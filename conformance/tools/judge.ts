// Asks the real v4 host how far each session of a home gets. The host works on a copy, so the home is never touched.
import { once } from 'node:events'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { disabledRows, pluginRow, startHost, WEB_ARGS, WEB_OUTBOUND } from './host.ts'
import { startModel } from './mock-model.ts'
import { sessionFolders } from './session-folders.ts'

export type Rung = 'opens' | 'resumes' | 'continues'

export interface Verdict {
  id: string
  /** It is in the host's list of sessions. */
  listed: boolean
  /** Its events can be read, after the migrations if the log is older than v4. */
  opens: boolean
  /** An agent starts on it. */
  resumes?: boolean
  /** A new prompt gets its answer, and the log opens again afterwards. A session whose folder is gone is given another. */
  continues?: boolean
  /** How many old prompts the host ran again on the way. */
  replayed?: number
  events?: number
  /** How long the host took to open and read it. */
  ms?: number
  /** The host's words at the first rung that failed. */
  error?: string
}

export interface Judgement {
  root: { list: boolean; sessions?: number; error?: string }
  sessions: Verdict[]
  /** What the model was sent. */
  requests: any[]
  peakMB: number
}

export interface JudgeOptions {
  ids?: string[]
  upTo?: Rung
  /** As the web app: with the stores, and with each session's own model and agent preset. It refuses children. */
  web?: boolean
  plain?: boolean
  /** The folder in which the host's copy of the home stays. */
  keep?: string
}

const PROMPT = 'Judge: go on with'
const PLUGIN = fileURLToPath(new URL('judge-plugin.mjs', import.meta.url))

/** A host whose plugin failed to load, or whose turn never ends, would wait for ever. */
function whenStalled(file: string, giveUp: () => void): NodeJS.Timeout {
  let lastSize = -1
  const look = (): void => {
    const size = fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0
    if (size === lastSize) giveUp()
    lastSize = size
  }
  return setInterval(look, Number(process.env.JUDGE_PATIENCE_S ?? 45) * 1000)
}

export async function judgeHome(source: string, options: JudgeOptions = {}): Promise<Judgement> {
  const { upTo = 'continues', web = false, plain = false, keep } = options
  const home = keep ?? fs.mkdtempSync(path.join(tmpdir(), 'dsh-judge-'))
  const root = path.join(home, 'sessions')
  const out = path.join(home, 'verdicts.jsonl')
  const model = await startModel()
  try {
    for (const part of ['sessions', 'attachments', ...(web ? ['storages'] : [])]) {
      const from = path.join(source, part)
      if (fs.existsSync(from)) fs.cpSync(from, path.join(home, part), { recursive: true, dereference: true })
    }
    const ids = options.ids?.length ? options.ids : [...new Map(sessionFolders(root)).keys()]
    const host = startHost({
      home,
      modelUrl: model.url,
      ...(web && { profile: 'web', args: WEB_ARGS }),
      rows: [
        ...disabledRows(web ? WEB_OUTBOUND : []),
        { id: 'session-persistence-jsonl', config: { root, compression: plain ? 'none' : 'zstd' } },
        pluginRow(home, PLUGIN, { out, upTo, web, prompt: PROMPT, ids }),
      ],
    })
    let stderr = ''
    host.stderr.on('data', (chunk) => {
      stderr += chunk
    })
    host.stdout.resume()
    const watchdog = whenStalled(out, () => host.kill('SIGKILL'))
    await once(host, 'exit')
    clearInterval(watchdog)
    const written = fs.existsSync(out) ? fs.readFileSync(out, 'utf8').replaceAll(root, '<root>') : ''
    const lines = written.split('\n').flatMap((line) => (line ? JSON.parse(line) : []))
    if (!lines.at(-1)?.done) throw new Error(`the host stopped after ${lines.length} verdicts: ${stderr.slice(-2000)}`)
    return { root: lines[0], sessions: lines.slice(1, -1), requests: model.requests, peakMB: lines.at(-1).peakMB }
  } finally {
    model.close()
    fs.rmSync(keep ? out : home, { recursive: true, force: true })
  }
}
