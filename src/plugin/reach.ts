// Which sessions a model may read. As for the host's own tools, a project is the sessions with the same working folder.
import { clip, type Identified, SurgeonError } from '../index.ts'
import type { Caller, Surgeon } from './surgeon.ts'

export interface Reach {
  /** Its jobs see only the sessions that are in reach. */
  surgeon: Surgeon
  /** It is not set where every project is in reach. */
  within?: { id: string; cwd: string | undefined }
}

function ownProject(surgeon: Surgeon, { agent }: Caller): Reach {
  if (surgeon.config.read.scope === 'all') return { surgeon }
  const within = { id: agent.id, cwd: agent.session.header.cwd }
  const run: Surgeon['run'] = (name, args, signal, more) =>
    surgeon.run(name, args, signal, { ...more, within } as never)
  return { surgeon: Object.create(surgeon, { run: { value: run } }), within }
}

/** For a tool that reads many sessions. */
export async function reachOfMany(surgeon: Surgeon, caller: Caller, allProjects: boolean | undefined): Promise<Reach> {
  const own = ownProject(surgeon, caller)
  if (!allProjects || !own.within) return own
  await caller.approve({ en: 'Read the sessions of all projects', zh: '读取所有项目的会话' })
  return { surgeon }
}

export interface Located {
  surgeon: Surgeon
  target: Identified
  /** Asks the person if the session is another project's. Nothing of it may reach the model before that. */
  permit(): Promise<void>
}

const hasCode = (error: unknown, code: string): boolean => error instanceof SurgeonError && error.code === code

/** A name is looked for in the caller's project first, so an ambiguous one lists no title of another project. */
export async function locate(surgeon: Surgeon, caller: Caller, name: string): Promise<Located> {
  const own = ownProject(surgeon, caller)
  try {
    return { ...own, target: await own.surgeon.run('identify', [name], caller.signal), permit: async () => {} }
  } catch (error) {
    if (!own.within || !hasCode(error, 'not-found')) throw error
  }
  const target = await surgeon.run('identify', [name], caller.signal).catch(async (error) => {
    const words = JSON.stringify(clip(name, 80))
    if (hasCode(error, 'ambiguous'))
      await caller.approve({
        en: `List the sessions of other projects that match ${words}`,
        zh: `列出其他项目中与 ${words} 匹配的会话`,
      })
    throw error
  })
  const { id, cwd = '?' } = target
  const question = {
    en: `Read the session ${id} of another project (${cwd})`,
    zh: `读取其他项目（${cwd}）的会话 ${id}`,
  }
  return { surgeon, target, permit: () => caller.approve(question) }
}

/** For a tool that reads one session. With no name, that is the caller's own. */
export async function reachOfOne(surgeon: Surgeon, caller: Caller, name: string | undefined): Promise<Surgeon> {
  if (name === undefined || name === caller.agent.id || surgeon.config.read.scope === 'all') return surgeon
  await surgeon.flush(name)
  const located = await locate(surgeon, caller, name)
  await located.permit()
  return located.surgeon
}

/** For a tool that may ask for approval itself. That covers the reading too, so the person is asked once. */
export async function askingOnce<Result>(
  surgeon: Surgeon,
  caller: Caller,
  name: string,
  work: (surgeon: Surgeon, caller: Caller) => Promise<Result>,
): Promise<Result> {
  const located = await locate(surgeon, caller, name)
  let wasAsked = false
  const approve: Caller['approve'] = (question) => {
    wasAsked = true
    return caller.approve(question)
  }
  try {
    return await work(located.surgeon, { ...caller, approve })
  } finally {
    if (!wasAsked) await located.permit()
  }
}
