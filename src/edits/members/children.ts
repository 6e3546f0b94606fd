// Members as a host with the trait `named-children` knows them: all descendants, each named in its parent's catalog.

import { type Context, unlessLocalFailure } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import { hostHas } from '../../home/host.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { brief, name } from '../../json.ts'
import { CHILD_NAME, catalogName } from '../../log/child-names.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Text } from '../../text/text.ts'
import { describeMembers } from './roster.ts'

export interface Child {
  id: string
  parent: SessionEntry
  /** Its name among its siblings. */
  name: string | undefined
  /** The names from the lead down, as in `reviewer/checker`. Where one is missing, the host goes by the id. */
  path: string | undefined
  label: string | undefined
  /** Why the host would never resume it, as far as its parent's log shows. */
  obstacle: Text | undefined
}

const NEVER_RESUMES = {
  external: { en: 'It runs outside the host, and has no log', zh: '它在宿主之外运行，没有日志' },
  oneShot: { en: 'It is a one-shot child', zh: '它是一次性子智能体' },
  unlisted: { en: "Its parent's log has no record of it", zh: '父会话的日志中没有它的记录' },
} satisfies Record<string, Text>

const BY_MODE = new Map<unknown, Text>([
  ['external', NEVER_RESUMES.external],
  ['one-shot', NEVER_RESUMES.oneShot],
])

/** Migration to v4 completes the catalog, so only there does a missing entry shut a child out. */
function obstacleOfUnlisted({ format }: Replay): Text | undefined {
  return format >= 4 ? NEVER_RESUMES.unlisted : undefined
}

async function replayIfReadable(context: Context, entry: SessionEntry): Promise<Replay | undefined> {
  return (await context.replay(entry).catch(unlessLocalFailure))?.replay
}

function childrenIn(context: Context, parent: SessionEntry, replay: Replay): Omit<Child, 'path'>[] {
  const listed = replay.facts.catalog.flatMap(({ data }) => {
    const id = name(data.childId)
    return id ? { id, parent, name: catalogName(data), label: name(data.label), obstacle: BY_MODE.get(data.mode) } : []
  })
  const unlisted = { parent, name: undefined, label: undefined, obstacle: obstacleOfUnlisted(replay) }
  return [...listed, ...context.childrenOf(parent.id).map(({ id }) => ({ id, ...unlisted }))]
}

/** Gives each child its path. A parent must come before its children. */
export function withPaths(leadId: string, children: readonly Omit<Child, 'path'>[]): Child[] {
  const prefixes = new Map([[leadId, '']])
  return children.map((child) => {
    const prefix = prefixes.get(child.parent.id)
    const path = prefix === undefined || child.name === undefined ? undefined : prefix + child.name
    if (path !== undefined) prefixes.set(child.id, `${path}/`)
    return { ...child, path }
  })
}

/** A lead's children, then theirs, and so on. */
export async function descendantsOf(context: Context, lead: SessionEntry, replay: Replay): Promise<Child[]> {
  const found = new Map<string, Omit<Child, 'path'>>()
  const parents = new Set([lead])
  for (const parent of parents) {
    const log = parent === lead ? replay : await replayIfReadable(context, parent)
    for (const child of log ? childrenIn(context, parent, log) : []) {
      if (child.id === lead.id || found.has(child.id)) continue
      found.set(child.id, child)
      const entry = context.session(child.id)
      if (entry && context.headerOf(entry)?.parentId === parent.id) parents.add(entry)
    }
  }
  return withPaths(lead.id, [...found.values()])
}

export function childNamed({ host }: Context, { team }: Replay, children: readonly Child[], address: string): Child {
  const child = children.find(({ path }) => path === address) ?? children.find(({ id }) => id === address)
  if (child) return child
  const old = [...team.members.values()].find((member) => member.name === address)
  if (old) {
    const now = brief(children.find(({ id }) => id === old.id)?.path ?? old.id)
    throw failure('not-found', {
      en: `"${brief(address)}" is a name from an older Team's roster, which addresses nobody on release ${host.release}. That member goes by ${now}. \`rename-member\` can give it a name that this host knows.`,
      zh: `“${brief(address)}”是旧版团队成员名单中的名称，在 ${host.release} 版上不指向任何成员。该成员的称呼是 ${now}。\`rename-member\` 可以为它起一个此宿主认识的名称。`,
    })
  }
  const others = describeMembers(children.map(({ path, id }) => path ?? id))
  throw failure('not-found', {
    en: `This session has no member "${brief(address)}". ${others.en}.`,
    zh: `该会话没有名为“${brief(address)}”的成员。${others.zh}。`,
  })
}

export function refuseUnresumable(who: string, obstacle: Text): never {
  throw failure('not-allowed', {
    en: `The host never resumes ${brief(who)}, so this change would have no effect. ${obstacle.en}.`,
    zh: `宿主不会再恢复 ${brief(who)}，因此这项更改不会生效。${obstacle.zh}。`,
  })
}

/** Refuses to change the settings of a child that this host would never run again. */
export async function requireResumable(context: Context, { header, facts }: Replay): Promise<void> {
  if (!header.isChild || !hostHas(context.host, 'named-children')) return
  const { id = '', parentId = '' } = header
  if (facts.descriptors[0]?.data.mode === 'one-shot') refuseUnresumable(id, NEVER_RESUMES.oneShot)
  const entry = context.session(parentId)
  const parent = entry && (await replayIfReadable(context, entry))
  if (!parent || parent.facts.catalog.some(({ data }) => data.childId === id)) return
  const obstacle = obstacleOfUnlisted(parent)
  if (obstacle) refuseUnresumable(id, obstacle)
}

/** Refuses a name that the host would not take in this parent's catalog. It would refuse the whole log for it. */
export function checkChildName({ header, facts, format }: Replay, wanted: string): void {
  if (format < 4)
    throw failure('unsupported', {
      en: `The log of ${header.id} is in format v${format}, which cannot hold a child's name. Resume it once so that the host migrates it, and try again.`,
      zh: `${header.id} 的日志是 v${format} 格式，无法保存子智能体的名称。请先恢复一次该会话，让宿主迁移它，然后重试。`,
    })
  if (!CHILD_NAME.test(wanted))
    throw failure('not-allowed', {
      en: `"${brief(wanted)}" is not a valid name. A name has at most 32 lower-case letters, digits and hyphens, starts with a letter, and is not "lead".`,
      zh: `“${brief(wanted)}”不是有效的名称。名称由小写字母、数字和连字符组成，以字母开头，最多 32 个字符，且不能是“lead”。`,
    })
  if (facts.catalog.some(({ data }) => catalogName(data) === wanted))
    throw failure('not-allowed', {
      en: `The name "${wanted}" is used by a child of ${header.id}.`,
      zh: `名称“${wanted}”已被 ${header.id} 的一个子智能体占用。`,
    })
}
