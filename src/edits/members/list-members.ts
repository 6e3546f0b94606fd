import { diagnoseLog } from '../../check/diagnose.ts'
import { errorsOf } from '../../check/hit.ts'
import { type Context, isLocalFailure } from '../../context/context.ts'
import { textOfError } from '../../errors.ts'
import { takeoverOf } from '../../home/database.ts'
import { hostHas } from '../../home/host.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { name } from '../../json.ts'
import { catalogName } from '../../log/child-names.ts'
import { withLog } from '../../log/file.ts'
import { type Route, routeOf } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Text } from '../../text/text.ts'
import { descendantsOf } from './children.ts'

export interface MemberReport {
  id: string
  /** The name that the host goes by: on the roster, or where members are named children a path such as `reviewer/checker`. */
  name: string | null
  /** Only a roster has phases. */
  phase: string | null
  /** A name that another release gave it, which addresses nobody on this host. */
  ignoredName?: string
  /** For a descendant that is not the lead's own child. */
  parent?: string
  label: string | null
  model: Route | null
  /** The route that a plugin forces, which beats `model`. */
  override?: Route
  preset: string | null
  sandbox: string | null
  /** `null` if only the host's SQLite database could tell. */
  resumable: boolean | null
  /** Why not: the cause that the host hides behind `subagent/not-resumable`. */
  cause?: string
  fix?: string
}

type Details = Omit<MemberReport, 'id' | 'name' | 'phase'>

function unresumable(cause: string): Details {
  return { label: null, model: null, preset: null, sandbox: null, resumable: false, cause }
}

async function detailsOf(context: Context, id: string, leadId: string): Promise<Details> {
  if (takeoverOf(context.home.root, id)) {
    const cause = {
      en: "It is in the host's SQLite database, which is not read",
      zh: '它在宿主的 SQLite 数据库中，本工具不会读取',
    }
    return { ...unresumable(context.say(cause)), resumable: null }
  }
  const entry = context.session(id)
  if (!entry) return unresumable(context.say({ en: 'Its log is not in this home', zh: '此主目录中没有它的日志' }))
  const diagnosis = await withLog(entry.log, context.pace, (file) => diagnoseLog(file, context.around(entry)))
  const { header, facts, format } = diagnosis.replay
  const descriptor = facts.descriptors[0]?.data
  const [found] = context.addressed(errorsOf(diagnosis), entry)
  const error = found && context.finding(found)
  const causes: [boolean, Text][] = [
    [
      format > context.host.format,
      {
        en: `Its log is in format v${format}, which this host does not read`,
        zh: `它的日志是 v${format} 格式，此宿主无法读取`,
      },
    ],
    [error !== undefined, { en: `${error?.code}: ${error?.message}`, zh: `${error?.code}：${error?.message}` }],
    [header.parentId !== leadId, { en: 'Its header names another parent', zh: '它的文件头指向另一个父会话' }],
    [!descriptor, { en: 'It has no descriptor of its own', zh: '它没有自己的描述符' }],
    [descriptor?.mode === 'one-shot', { en: 'It is a one-shot child', zh: '它是一次性子智能体' }],
    [
      descriptor?.version === 3 && !hostHas(context.host, 'route-events'),
      { en: 'Its descriptor is newer than this host', zh: '它的描述符比此宿主新' },
    ],
  ]
  const cause = causes.find(([holds]) => holds)?.[1]
  const override = routeOf(context.home.stores.override(id))
  return {
    label: name(descriptor?.label) ?? null,
    model: facts.route ?? null,
    ...(override && { override }),
    preset: facts.access.preset ?? null,
    sandbox: facts.access.sandbox ?? null,
    resumable: cause === undefined,
    ...(cause && { cause: context.say(cause) }),
    ...(error?.fix && { fix: error.fix }),
  }
}

function detailsOrCause(context: Context, id: string, parentId: string): Promise<Details> {
  return detailsOf(context, id, parentId).catch((error) =>
    isLocalFailure(error) ? unresumable(context.say(textOfError(error))) : Promise.reject(error),
  )
}

async function listDescendants(context: Context, entry: SessionEntry, replay: Replay): Promise<MemberReport[]> {
  const reports: MemberReport[] = []
  for (const { id, path, parent, label, obstacle } of await descendantsOf(context, entry, replay)) {
    const details = await detailsOrCause(context, id, parent.id)
    const ignoredName = path === undefined ? replay.team.members.get(id)?.name : undefined
    reports.push({
      id,
      name: path ?? null,
      phase: null,
      ...(ignoredName && { ignoredName }),
      ...(parent !== entry && { parent: parent.id }),
      ...details,
      label: details.label ?? label ?? null,
      ...(obstacle && { resumable: false, cause: context.say(obstacle) }),
    })
  }
  return reports
}

/** A lead's members, and then its other children. */
async function listRoster(context: Context, entry: SessionEntry, { team, facts }: Replay): Promise<MemberReport[]> {
  const catalogued = facts.catalog.flatMap(({ data }) => name(data.childId) ?? [])
  const newerNames = new Map(facts.catalog.map(({ data }) => [data.childId, catalogName(data)]))
  const ids = new Set([...team.members.keys(), ...catalogued, ...context.childrenOf(entry.id).map(({ id }) => id)])
  const reports: MemberReport[] = []
  for (const id of ids) {
    const member = team.members.get(id)
    const details = await detailsOrCause(context, id, entry.id)
    const ignoredName = newerNames.get(id)
    const tooNew = ignoredName && {
      ignoredName,
      resumable: false,
      cause: context.say({
        en: 'A newer release recorded it, so this host does not open the lead',
        zh: '它由较新的版本登记，因此此宿主无法打开负责人的会话',
      }),
      fix: context.command(['repair', context.nameOf(entry)]),
    }
    const failed = member?.phase === 'failed' && {
      resumable: false,
      cause: context.say({
        en: `It failed to start${member.error ? `: ${member.error}` : ''}`,
        zh: `它启动失败${member.error ? `：${member.error}` : ''}`,
      }),
    }
    reports.push({ id, name: member?.name ?? null, phase: member?.phase ?? null, ...details, ...failed, ...tooNew })
  }
  return reports
}

export function listMembers(context: Context, entry: SessionEntry, replay: Replay): Promise<MemberReport[]> {
  return (hostHas(context.host, 'named-children') ? listDescendants : listRoster)(context, entry, replay)
}
