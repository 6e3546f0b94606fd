import type { Context } from '../context/context.ts'
import { SurgeonError } from '../errors.ts'
import { lacking, offerOf } from '../home/offer.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { type Facts, type Route, routeName, sameRoute } from '../log/replay/facts.ts'
import type { Replay } from '../log/replay/index.ts'
import { diagnoseSound, editLog } from '../repair/edit-log.ts'
import type { Workbench } from '../write/staged-log.ts'
import { type Part, type WriteOptions, type WriteReport, write } from '../write/write.ts'
import {
  carryingOverride,
  effectiveRoute,
  logOf,
  type MemberChoice,
  planEach,
  requireAuthorised,
  requireRouteEvents,
} from './family.ts'
import { parseRoute, settingRoute, withEffort } from './routes.ts'

export interface SetModelOptions extends WriteOptions, MemberChoice {
  effort?: string | undefined
  /** Copy the lead's route as it is now. */
  followLead?: boolean | undefined
}

export function describeRoute(route: Route | undefined): string {
  if (!route) return "the host's default"
  return route.reasoningEffort ? `${routeName(route)} (effort ${route.reasoningEffort})` : routeName(route)
}

async function parentOf(context: Context, { header }: Replay): Promise<{ entry: SessionEntry; facts: Facts }> {
  const entry = logOf(context, header.parentId ?? '', 'the parent, which decides what routes a child may have')
  return { entry, facts: (await context.replay(entry)).replay.facts }
}

async function routeFor(
  context: Context,
  replay: Replay,
  text: string | undefined,
  { effort, followLead }: SetModelOptions,
): Promise<Route> {
  const { header, facts } = replay
  const current = effectiveRoute(context, header.id ?? '', facts)
  if (followLead) {
    if (!header.isChild)
      throw new SurgeonError('usage', `${header.id} has no lead. For its members, add --member <name> or --members.`)
    const lead = await parentOf(context, replay)
    const route = effectiveRoute(context, lead.entry.id, lead.facts)
    if (!route)
      throw new SurgeonError(
        'not-found',
        'The lead has made no request and chosen no model, so it has no route to follow.',
      )
    return withEffort(route, effort)
  }
  const named = text === undefined ? current : parseRoute(text, context.home.config.subagentProviders)
  if (!named) throw new SurgeonError('usage', `${header.id} has no route yet. Give provider/model.`)
  // Efforts belong to a model, so one is kept only while the model is.
  const route = withEffort(named, effort ?? (sameRoute(named, facts.route) ? facts.route?.reasoningEffort : undefined))
  if (header.isChild && !sameRoute(route, current))
    await requireAuthorised(context, await parentOf(context, replay), route, facts.route)
  return route
}

async function planModel(bench: Workbench, text: string | undefined, options: SetModelOptions): Promise<Part> {
  const { context, entry } = bench
  const before = await diagnoseSound(bench)
  const { replay } = before
  const { header, facts } = replay
  requireRouteEvents(context, replay, 'model/selection')
  const descriptor = facts.descriptors[0]?.data
  if (header.isChild && descriptor?.mode !== 'continuable') {
    throw new SurgeonError(
      'not-allowed',
      `${entry.id} ${descriptor ? 'is a one-shot child' : 'has no descriptor'}, so it never makes another request.`,
    )
  }
  const route = await routeFor(context, replay, text, options)
  if (descriptor?.version === 2 && route.reasoningEffort) {
    throw new SurgeonError(
      'unsupported',
      'A descriptor of version 2 cannot hold an effort. Run `repair --host v4` on the child when you upgrade.',
    )
  }
  const edits = settingRoute(facts, route)
  const overriding = carryingOverride(context, entry.id, entry.id, route)
  const notes = [
    edits.length > 0
      ? `The model goes from ${describeRoute(facts.route)} to ${describeRoute(route)}.`
      : `The log says ${describeRoute(route)} already.`,
  ]
  if (overriding.length > 0)
    notes.push(
      `The conductor plugin forced ${describeRoute(effectiveRoute(context, entry.id, facts))}. Its override changes too.`,
    )
  const gone = lacking(await offerOf(context.home, context.host), route)
  if (gone)
    notes.push(`This home shows no such ${gone}. Unless the host has it from elsewhere, every prompt will fail.`)
  if (header.isSeeded && edits.length > 0 && !sameRoute(route, facts.route)) notes.push(FORK_WARNING)
  const part = await editLog(bench, before, 'set-model', edits, notes)
  if (overriding.length > 0 && part.outcome) Object.assign(part.outcome, { status: 'changed', applied: ['set-model'] })
  return { ...part, storeEdits: [...part.storeEdits, ...overriding] }
}

export const FORK_WARNING =
  'This session is a fork. On another route the provider cannot reuse its inherited prefix, so its next request costs more.'

/** Switches a session's model for good. `route` is `provider/model`; leave it out to change only the effort, or to follow the lead. */
export async function setModel(
  session: string,
  route: string | undefined,
  options: SetModelOptions = {},
): Promise<WriteReport> {
  if (route !== undefined && options.followLead)
    throw new SurgeonError('usage', 'Give provider/model or --follow-lead, not both.')
  if (route === undefined && !options.followLead && options.effort === undefined)
    throw new SurgeonError('usage', 'Give provider/model, --follow-lead or --effort.')
  return write(
    { command: 'set-model', sessions: [session], args: [route] },
    options,
    async ({ context, entry }, vault) => {
      return { parts: await planEach({ context, vault, entry }, options, (bench) => planModel(bench, route, options)) }
    },
  )
}
