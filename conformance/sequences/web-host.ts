// Real turns: the host's web app runs on a home as it is, with its profiles and stores, against a scripted model.
import { once } from 'node:events'
import fs from 'node:fs'
import { fileURLToPath } from 'node:url'
import { WEB_ARGS, WEB_OUTBOUND } from '../host-apps.ts'
import { hostTool } from '../real-host.ts'
import { isDigest, marker, markersIn } from './markers.ts'

const { startHost, pluginRow, TEAM_ROWS } = await hostTool('host')
const { startModel } = await hostTool('mock-model')

const PLUGIN = fileURLToPath(new URL('visit-plugin.mjs', import.meta.url))
/** A host that hangs must fail its sequence, not hold up the run. */
const PATIENCE_MS = 180_000

/** One prompt to one session. */
export interface Visit {
  id: string
  text: string
  /** The session is first created in this project. */
  folder?: string
  /** The session is first forked, and the prompt goes to the fork. */
  fork?: boolean
  /** A PNG file in base64. */
  image?: string
  /** The same, but the host only stores it, as for a prompt that is then refused. */
  unsentImage?: string
}

export interface Visited {
  listed: string[]
  /** The titles that the list showed before any visit, by id. */
  titles?: Record<string, string | undefined>
  /** Empty if the host started with all its plugins and completed every turn. */
  errors: string[]
}

interface Block {
  type?: string
  text?: string
}

interface ModelRequest {
  tools?: unknown
  messages: { role: string; content: string | Block[] }[]
}

const TOOL_INPUTS = {
  // The quotes split the second marker in the call, so that only the result holds it.
  bash: (word: string) => ({ description: `For ${word}`, command: `echo ${marker(word).replace('mk', 'mk""')}` }),
  subagent: (word: string) => ({ description: 'Look into it', prompt: `Look into ${word}.` }),
  spawn_teammate: (word: string) => ({ name: 'reviewer', description: 'Reviews', prompt: `Review ${word}.` }),
  // As a model would, it calls a subagent by the id that the conversation gave for it.
  send_message(word: string, history: string) {
    const id = /started subagent ([\w-]+)/.exec(history)?.[1]
    return { ...(id ? { agent_id: id } : { target: 'reviewer' }), message: `Review ${word} too.` }
  },
}

export type Tool = keyof typeof TOOL_INPUTS

/** A prompt with the marker of this name. With a tool, the scripted model calls that before it replies. */
export function promptFor(name: string, tool?: Tool): string {
  return `Please note ${marker(name)}.${tool ? ` Use the tool ${tool}.` : ''}`
}

/** The marker of a reply follows from the conversation so far, so a sequence gets the same words when it is run again. */
function reply({ tools, messages }: ModelRequest): object[] {
  if (!tools) return [{ text: 'A title' }]
  const { content } = messages.findLast(({ role }) => role === 'user') ?? { content: [] }
  const latest = JSON.stringify(content)
  const word = marker(markersIn(JSON.stringify(messages)).join())
  const tool = /Use the tool (\w+)\./.exec(latest)?.[1] as Tool | undefined
  // A digest that quotes an old prompt is no request for a tool.
  const isAsked = tool && !latest.includes('"tool_result"') && !isDigest(latest)
  return isAsked
    ? [{ tool, input: TOOL_INPUTS[tool](word, JSON.stringify(messages)) }]
    : [{ text: `I have noted it as ${word}.` }]
}

export interface VisitOptions {
  /** Load the host's Team plugins, which replace its subagent tools. */
  teams?: boolean
  /** Make all the visits at once. */
  together?: boolean
}

export async function visitHome(home: string, visits: Visit[], options: VisitOptions = {}): Promise<Visited> {
  const model = await startModel(reply)
  const out = `${home}-visited.json`
  const plugin = pluginRow(home, PLUGIN, { visits, together: options.together, out })
  const rows = [...WEB_OUTBOUND.map((id) => ({ id, disabled: true })), ...(options.teams ? TEAM_ROWS : []), plugin]
  const host = startHost({ home, profile: 'web', args: WEB_ARGS, modelUrl: model.url, rows })
  let stderr = ''
  host.stderr.on('data', (chunk: Buffer) => {
    stderr += chunk
  })
  host.stdout.resume()
  const watchdog = setTimeout(() => host.kill('SIGKILL'), PATIENCE_MS)
  try {
    await once(host, 'close')
    if (!fs.existsSync(out)) return { listed: [], errors: [`the host did not start, or hung: ${stderr.slice(0, 600)}`] }
    const { errors, ...seen }: Visited = JSON.parse(fs.readFileSync(out, 'utf8'))
    // The host starts without a plugin that it cannot load, and only warns.
    const warnings = stderr.split('\n').filter((line) => line.includes('dsh-surgeon'))
    return { ...seen, errors: [...errors, ...warnings.slice(0, 1)] }
  } finally {
    clearTimeout(watchdog)
    model.close()
    for (const ours of [out, plugin.insert[0].name]) fs.rmSync(ours, { force: true })
  }
}
