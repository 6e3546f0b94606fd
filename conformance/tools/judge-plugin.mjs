// Runs inside the host: takes each session as far up the ladder as it goes, and writes one JSON line per session.
import fs from 'node:fs'
import { constants, zstdCompressSync } from 'node:zlib'
import { createUserMessage } from '@deepseek-ai/dsh-llm'
import { sessionFormatCatalog } from '@deepseek-ai/dsh-session-format-catalog'

export const inject = ['sessionPersistence', 'sessions', 'agents', 'agentLoop', 'llm', 'loader', 'workingDirectory']

/**
 * @typedef {import('./judge.ts').Verdict} Verdict
 * @typedef {{ out: string, ids: string[], upTo: import('./judge.ts').Rung, prompt: string, web: boolean }} Config
 * @typedef {{ header: { id: string }, inherited: number, events: { type: string, data: any }[] }} StoredLog
 */

const ROUTE = { provider: 'deepseek-official', model: 'deepseek-flash' }

/** @param {any} error */
const describe = (error) => `${error?.name ?? 'Error'}: ${error?.message ?? error}`

/** @type {(ctx: HostContext, id: string) => Promise<StoredLog>} */
export async function read(ctx, id) {
  const handle = await ctx.sessionPersistence.open(id, 'read')
  try {
    return { header: handle.header, inherited: handle.inheritedEventCount, events: (await handle.read(0)).events }
  } finally {
    await handle.close()
  }
}

// The single-file build cannot start the worker that checks a migrated log, so it reads old logs but never resumes them.
// This writes the host's own migration result with the host's own encoders; the resume then reads it back strictly.
/** @type {(ctx: HostContext, log: StoredLog) => void} */
export function publishMigration(ctx, { header, inherited, events }) {
  const { path } = ctx.sessionPersistence.locate(header)
  if (fs.existsSync(path)) return
  const batches = [
    [sessionFormatCatalog.encodeCurrentHeader(header, inherited)],
    events.map((event) => sessionFormatCatalog.encodeCurrentEvent(event)),
  ]
  const texts = batches
    .filter((rows) => rows.length > 0)
    .map((rows) => Buffer.from(rows.map((row) => `${JSON.stringify(row)}\n`).join('')))
  /** @param {Buffer} text */
  const frame = (text) => zstdCompressSync(text, { params: { [constants.ZSTD_c_checksumFlag]: 1 } })
  fs.writeFileSync(path, Buffer.concat(path.endsWith('.zstd') ? texts.map(frame) : texts))
}

/**
 * Resumes as the web app does: with the session's own agent preset and model, through every projection of its page.
 * @type {(ctx: HostContext, id: string) => Promise<{ agent: object, dispose(): Promise<void> }>}
 */
async function resumeForPage(ctx, id) {
  const controller = ctx.get('sessionController')
  if (!controller) throw new Error('the session service did not start')
  await controller.projections({ sessionId: id }, new AbortController().signal)
  const { agent, error } = await controller.resolveAgent(id)
  if (error) throw error
  return { agent, dispose: () => ctx.sessions.flush(agent.session) }
}

/** @type {(ctx: HostContext, id: string, config: Config) => Promise<Omit<Verdict, 'listed'>>} */
async function judge(ctx, id, { upTo, prompt, web }) {
  /** @type {Omit<Verdict, 'listed'>} */
  const verdict = { id, opens: false }
  try {
    const started = performance.now()
    const log = await read(ctx, id)
    Object.assign(verdict, { opens: true, events: log.events.length, ms: Math.round(performance.now() - started) })
    if (upTo === 'opens') return verdict
    verdict.resumes = false
    publishMigration(ctx, log)
    const handle = await (web
      ? resumeForPage(ctx, id)
      : ctx.agents.resume({ resumeSessionId: id, agentOptions: ROUTE }))
    try {
      verdict.resumes = true
      if (upTo === 'resumes') return verdict
      verdict.continues = false
      if (!fs.existsSync(ctx.workingDirectory.get(handle.agent.session)))
        await ctx.workingDirectory.set(handle.agent, process.cwd())
      let failure
      const stop = ctx.on('agent/error', (/** @type {{ agent: object, error: Error }} */ { agent, error }) => {
        if (agent === handle.agent) failure = error
      })
      handle.agent.followup(
        createUserMessage({ content: [{ type: 'text', text: `${prompt} ${id}` }], source: { kind: 'user' } }),
      )
      await handle.agent.whenIdle()
      stop()
      if (failure) throw failure
    } finally {
      await handle.dispose()
    }
    const added = (await read(ctx, id)).events.slice(verdict.events)
    const reason = added.findLast((event) => event.type === 'turn/end')?.data.reason
    if (reason?.kind !== 'completed') throw new Error(`the next turn ended as ${JSON.stringify(reason)}`)
    const prompts = added.filter((event) => event.type === 'user/message' && event.data.source?.kind === 'user')
    return { ...verdict, continues: true, replayed: prompts.length - 1 }
  } catch (error) {
    return { ...verdict, error: describe(error) }
  }
}

/** @type {(ctx: HostContext, config: Config) => void} */
export function apply(ctx, config) {
  /** @param {object} line */
  const say = (line) => fs.appendFileSync(config.out, `${JSON.stringify(line)}\n`)
  setTimeout(async () => {
    await ctx.loader.await().catch(() => {})
    /** @type {Promise<StoredLog[]>} */
    const listing = ctx.sessionPersistence.list()
    /** @type {{ ids?: string[], error?: string }} */
    const listed = await listing.then(
      (all) => ({ ids: all.map((one) => one.header.id) }),
      (error) => ({ error: describe(error) }),
    )
    say({ list: !listed.error, sessions: listed.ids?.length, error: listed.error })
    const waiting = config.ids.values()
    // A turn mostly waits on the host's timers, so several run at once. A plain read is timed, so it runs alone.
    await Promise.all(
      Array.from({ length: config.upTo === 'opens' ? 1 : 8 }, async () => {
        for (const id of waiting) say({ ...(await judge(ctx, id, config)), listed: listed.ids?.includes(id) ?? false })
      }),
    )
    say({ done: true, peakMB: Math.round(process.resourceUsage().maxRSS / 1024) })
    process.exit(0)
  })
}
