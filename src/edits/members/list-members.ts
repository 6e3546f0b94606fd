import { diagnoseLog } from '../../check/diagnose.ts'
import { errorsOf } from '../../check/hit.ts'
import { type Context, isLocalFailure } from '../../context/context.ts'
import { textOfError } from '../../errors.ts'
import { isBefore } from '../../home/host.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { name } from '../../json.ts'
import { withLog } from '../../log/file.ts'
import { type Route, routeOf } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Text } from '../../text/text.ts'

export interface MemberReport {
  id: string
  /** Name and phase are those on the roster. Other children have neither. */
  name: string | null
  phase: string | null
  label: string | null
  model: Route | null
  /** The route that a plugin forces, which beats `model`. */
  override?: Route
  preset: string | null
  sandbox: string | null
  resumable: boolean
  /** Why not: the cause that the host hides behind `subagent/not-resumable`. */
  cause?: string
  fix?: string
}

type Details = Omit<MemberReport, 'id' | 'name' | 'phase'>

function unresumable(cause: string): Details {
  return { label: null, model: null, preset: null, sandbox: null, resumable: false, cause }
}

async function detailsOf(context: Context, id: string, leadId: string): Promise<Details> {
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
      descriptor?.version === 3 && isBefore(context.host, '0.1.2'),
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

/** A lead's members, and then its other children. */
export async function listMembers(
  context: Context,
  entry: SessionEntry,
  { team, facts }: Replay,
): Promise<MemberReport[]> {
  const catalogued = facts.catalog.flatMap(({ data }) => name(data.childId) ?? [])
  const ids = new Set([...team.members.keys(), ...catalogued, ...context.childrenOf(entry.id).map(({ id }) => id)])
  const reports: MemberReport[] = []
  for (const id of ids) {
    const member = team.members.get(id)
    const details = await detailsOf(context, id, entry.id).catch((error) =>
      isLocalFailure(error) ? unresumable(context.say(textOfError(error))) : Promise.reject(error),
    )
    const failed = member?.phase === 'failed' && {
      resumable: false,
      cause: context.say({
        en: `It failed to start${member.error ? `: ${member.error}` : ''}`,
        zh: `它启动失败${member.error ? `：${member.error}` : ''}`,
      }),
    }
    reports.push({ id, name: member?.name ?? null, phase: member?.phase ?? null, ...details, ...failed })
  }
  return reports
}
