// Who is appending an event, as the call stack shows it.

import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { isThirdParty, ownerOf } from '../index.ts'

const MOST_FRAMES = 40
const SESSION = '@deepseek-ai/dsh-session'
/** These only carry an event from its writer to the log. */
const CARRIERS = [SESSION, '@deepseek-ai/cordis']
/** These put a caller's message into an agent's inbox. */
const INBOX_CARRIERS = [...CARRIERS, '@deepseek-ai/dsh-agent', '@deepseek-ai/dsh-agent-loop']

export interface Writer {
  name: string
  file: string
}

function callersOf(callee: (...args: never[]) => unknown): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error
  try {
    Object.assign(Error, { prepareStackTrace: (_: Error, sites: unknown) => sites, stackTraceLimit: MOST_FRAMES })
    const holder: { stack?: NodeJS.CallSite[] } = {}
    Error.captureStackTrace(holder, callee)
    return holder.stack ?? []
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit })
  }
}

export class Writers {
  private readonly owners = new Map<string, string>()

  constructor(private readonly home: string) {}

  /**
   * The plugin whose append has led to the running call of `listener`. It is `undefined` for the host, for us, and where
   * the stack does not tell. A plugin further up the stack only asked the host for something, and is not the writer.
   */
  of(listener: (...args: never[]) => unknown, type: string): Writer | undefined {
    const carriers = type === 'agent/inbox/spliced' ? INBOX_CARRIERS : CARRIERS
    let isPastSession = false
    for (const site of callersOf(listener)) {
      if (site.isAsync()) return undefined
      const place = site.getFileName() ?? ''
      const file = place.startsWith('file:') ? fileURLToPath(place) : place
      // Code that was evaluated from a string has no file, and its caller did not write it.
      if (site.isEval()) return undefined
      if (!path.isAbsolute(file)) continue
      const name = this.owners.get(file) ?? ownerOf(file, this.home)
      this.owners.set(file, name)
      isPastSession ||= name === SESSION
      // A plugin that wraps a method of the session passes on the events of others.
      if (carriers.includes(name) || (site.getTypeName() === 'Session' && site.getMethodName() === 'append')) continue
      return isPastSession && isThirdParty(name) ? { name, file } : undefined
    }
    return undefined
  }
}
