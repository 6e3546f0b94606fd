import { diagnoseLog } from '../check/diagnose.ts'
import { type Context, type HostFields, hostFields, isLocalFailure, type Options } from '../context/context.ts'
import { findOne } from '../context/targets.ts'
import { isBefore } from '../home/host.ts'
import { name } from '../json.ts'
import { withLog } from '../log/file.ts'
import { type Route, routeOf } from '../log/replay/facts.ts'
import { errorsOf } from '../repair/edit-log.ts'

export interface MemberReport {
  id: string
  /** Name and phase are those on the roster. Other children have neither. */
  name: string | null
  phase: string | null
  label: string | null
  model: Route | null
  /** The route that the conductor plugin forces, which beats `model`. */
  override?: Route
  preset: string | null
  sandbox: string | null
  resumable: boolean
  /** Why not: the cause that the host hides behind `subagent/not-resumable`. */
  cause?: string
  fix?: string
}

export interface MembersReport extends HostFields {
  schemaVersion: 1
  lead: { id: string; title: string | null; model: Route | null; preset: string | null }
  /** Why the host ignores later Team events, if it does. */
  frozen?: string
  members: MemberReport[]
}

type Details = Omit<MemberReport, 'id' | 'name' | 'phase'>

function unresumable(cause: string): Details {
  return { label: null, model: null, preset: null, sandbox: null, resumable: false, cause }
}

async function detailsOf(context: Context, id: string, leadId: string): Promise<Details> {
  const entry = context.session(id)
  if (!entry) return unresumable('Its log is not in this home')
  const diagnosis = await withLog(entry.log, context.pace, (file) => diagnoseLog(file, context.around(entry)))
  const { header, facts, format } = diagnosis.replay
  const descriptor = facts.descriptors[0]?.data
  const [error] = context.findings(errorsOf(diagnosis), entry)
  const causes: [boolean, string][] = [
    [format > context.host.format, `Its log is in format v${format}, which this host does not read`],
    [error !== undefined, `${error?.code}: ${error?.message}`],
    [header.parentId !== leadId, 'Its header names another parent'],
    [!descriptor, 'It has no descriptor of its own'],
    [descriptor?.mode === 'one-shot', 'It is a one-shot child'],
    [descriptor?.version === 3 && isBefore(context.host, '0.1.2'), 'Its descriptor is newer than this host'],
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
    ...(cause && { cause }),
    ...(error?.fix && { fix: error.fix }),
  }
}

/** The roster of a lead and its other children, each with model, preset and whether it can resume. */
export async function members(lead: string, options: Options = {}): Promise<MembersReport> {
  const { context, entry } = await findOne(lead, options)
  const { team, facts } = (await context.replay(entry)).replay
  const catalogued = facts.catalog.flatMap(({ data }) => name(data.childId) ?? [])
  const ids = new Set([...team.members.keys(), ...catalogued, ...context.childrenOf(entry.id).map(({ id }) => id)])
  const reports: MemberReport[] = []
  for (const id of ids) {
    const member = team.members.get(id)
    const details = await detailsOf(context, id, entry.id).catch((error) =>
      isLocalFailure(error) ? unresumable(error.message) : Promise.reject(error),
    )
    const failed = member?.phase === 'failed' && {
      resumable: false,
      cause: `It failed to start${member.error ? `: ${member.error}` : ''}`,
    }
    reports.push({ id, name: member?.name ?? null, phase: member?.phase ?? null, ...details, ...failed })
  }
  const frozen =
    team.firstFailure ??
    (team.version === 1 && context.host.format >= 3 ? 'unsupported Agent Teams event version 1' : undefined)
  const { title = null, route: model = null } = facts
  return {
    schemaVersion: 1,
    ...hostFields(context.host),
    lead: { id: entry.id, title, model, preset: facts.access.preset ?? null },
    ...(frozen && { frozen }),
    members: reports,
  }
}
