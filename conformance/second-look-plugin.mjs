// Runs inside the real host. It asks the host's own functions about what the judge's way of resuming does not reach.
import fs from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { BlockAssembler, expandAssistantStream } from '@deepseek-ai/dsh-llm'
import { foldSubagentDescriptor } from '@deepseek-ai/dsh-subagent'

export const inject = ['sessionPersistence', 'loader']

const throws = (work) => {
  try {
    return work() === false
  } catch {
    return true
  }
}

function streamRebuilds({ type, data }) {
  const rebuilt = new BlockAssembler()
  const chunks = expandAssistantStream(data.stream)
  for (const { chunk } of chunks) rebuilt.push(chunk)
  if (type === 'assistant/attempt' || chunks.length === 0) return true
  return isDeepStrictEqual(
    [data.message.content, data.usage, data.message.source.replayState],
    [data.interrupted ? rebuilt.interruptedBlocks() : rebuilt.blocks(), rebuilt.usage, rebuilt.replayState],
  )
}

async function look(ctx, { id, format, stored }) {
  const handle = await ctx.sessionPersistence.open(id, 'read')
  const { events } = await handle.read(0)
  await handle.close()
  // Migration renumbers events and folds chunks away, but it keeps the time of every other.
  const read = new Set(events.map(({ time }) => time))
  const count = (type) => events.filter((event) => event.type === type).length
  if (stored.times.some((time) => !read.has(time)) || count('turn/end') < stored.turnEnds) return 'drops events'
  const own = events.slice(handle.inheritedEventCount)
  if (handle.header.origin === 'subagent' && throws(() => foldSubagentDescriptor(own) !== undefined))
    return 'descriptor'
  const streamed = events.filter(({ type }) => type === 'assistant/message' || type === 'assistant/attempt')
  return format < 4 && streamed.some((event) => throws(() => streamRebuilds(event))) ? 'stream' : null
}

export function apply(ctx, { out, sessions }) {
  setTimeout(async () => {
    await ctx.loader.await()
    const found = {}
    for (const session of sessions) found[session.id] = await look(ctx, session)
    fs.writeFileSync(out, JSON.stringify(found))
    process.exit(0)
  })
}
