// Runs inside the web host, and does through its services what the scenes say that a person does on the page.
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

export const inject = ['appReady']

/**
 * @typedef {import('./scenes.ts').Step} Step
 * @typedef {{ scenes: import('./scenes.ts').Scene[], project: string, known: Record<string, string>, streamingFile: string, presets?: string, out: string }} Config
 */

const NEVER = new AbortController().signal

class Person {
  /** The sessions whose turn is meant to be cut off by a kill. */
  leftRunning = new Set()
  /** The sessions that have called a tool since their last prompt. */
  calling = new Set()

  /**
   * @param {HostContext} ctx
   * @param {string} streamingFile appears once the model is in the middle of an answer
   */
  constructor(ctx, streamingFile) {
    this.streamingFile = streamingFile
    this.ctx = ctx
    this.controller = ctx.get('sessionController')
    ctx.on('session/event', (/** @type {{ id: string }} */ session, /** @type {{ type: string }} */ event) => {
      if (event.type === 'tool/call') this.calling.add(session.id)
    })
  }

  /** Waits until no agent runs and every child has been closed, and has the logs written. */
  async settle() {
    /** @type {() => { status: string, session: { id: string, header: { origin?: string } } }[]} */
    const agents = () => this.ctx.get('agents').list()
    const isBusy = () =>
      agents().some(
        ({ status, session }) =>
          !this.leftRunning.has(session.id) && (status !== 'idle' || session.header.origin === 'subagent'),
      )
    for (let quiet = 0; quiet < 3; quiet = isBusy() ? 0 : quiet + 1) await sleep(15)
    for (const { session } of agents()) await this.ctx.get('sessions').flush(session)
  }

  /** @type {(sessionId: string, step: Extract<Step, { say: string }>) => Promise<void>} */
  async say(sessionId, { say, image, midway }) {
    const pictures = image ? [{ type: 'image', mediaType: 'image/gif', data: image }] : []
    const content = [{ type: 'text', text: say }, ...pictures]
    this.calling.delete(sessionId)
    await this.controller.prompt({ sessionId, requestId: randomUUID(), mode: 'queue', content }, NEVER)
    if (midway === 'cancel') {
      while (!fs.existsSync(this.streamingFile)) await sleep(15)
      // The model has sent its unfinished answer. This gives the host time to take it in.
      await sleep(500)
      await this.controller.cancel({ sessionId })
    }
    if (midway === 'leave running') {
      while (!this.calling.has(sessionId)) await sleep(15)
      this.leftRunning.add(sessionId)
    }
  }

  /** @type {(sessionId: string, step: Step) => Promise<void>} */
  async take(sessionId, step) {
    if ('say' in step) await this.say(sessionId, step)
    if ('model' in step)
      await this.controller.selectModel({ sessionId, provider: 'deepseek-official', model: step.model })
    if ('archive' in step) await this.ctx.get('workspaceRegistry').archiveSession(sessionId)
    if ('command' in step) {
      const { agent } = await this.controller.resolveAgent(sessionId)
      const { result } = await this.ctx.get('commands').execute(agent, step.command, [], NEVER)
      if (result.kind !== 'success') throw new Error(`${step.command}: ${JSON.stringify(result)}`)
    }
    await this.settle()
  }
}

/**
 * The older builds cannot list the agent presets inside their own executable, so they are given an unchanged copy of one.
 * @type {(presets: string) => void}
 */
function copyStandardPreset(presets) {
  const packages =
    '/snapshot/deepseek-harness/python/sdk-runtime/src/deepseek_harness_runtime/runtime/node/node_modules'
  const shipped = `${packages}/@deepseek-ai/dsh-agent-presets/presets/standard`
  fs.mkdirSync(`${presets}/standard`, { recursive: true })
  for (const name of fs.readdirSync(shipped))
    fs.writeFileSync(`${presets}/standard/${name}`, fs.readFileSync(`${shipped}/${name}`))
}

/** @type {(ctx: HostContext, config: Config) => Promise<{ ids: Record<string, string>, kill: boolean }>} */
async function perform(ctx, { scenes, project, known, streamingFile, presets }) {
  if (presets) copyStandardPreset(presets)
  const person = new Person(ctx, streamingFile)
  const workspace = await ctx.get('workspaceRegistry').create(project)
  const ids = { ...known }
  for (const { name, steps } of scenes) {
    let sessionId = `session-${name}`
    if (!ids[name]) await person.controller.create({ sessionId, workspaceId: workspace.id })
    ids[name] = sessionId
    for (const step of steps) {
      if ('forkAs' in step) {
        sessionId = (await person.controller.fork({ sessionId })).sessionId
        ids[step.forkAs] = sessionId
      }
      // If the host hangs, the last of these lines says where.
      console.error(`${name}: ${JSON.stringify(step).slice(0, 60)}`)
      await person.take(sessionId, step)
    }
  }
  return { ids, kill: person.leftRunning.size > 0 }
}

/** @type {(ctx: HostContext, config: Config) => void} */
export function apply(ctx, config) {
  ctx.appReady.onReady(async () => {
    const outcome = await perform(ctx, config).catch((error) => ({ error: String(error?.stack ?? error), kill: false }))
    fs.writeFileSync(config.out, JSON.stringify(outcome))
    process.kill(process.pid, outcome.kill ? 'SIGKILL' : 'SIGTERM')
  })
}
