import { randomUUID } from 'node:crypto'
import type { Diagnosis } from '../check/diagnose.ts'
import { SurgeonError } from '../errors.ts'
import { dict } from '../json.ts'
import { dataOf } from '../log/events.ts'
import { type Route, sameRoute } from '../log/replay/facts.ts'
import type { TeamMember } from '../log/replay/team.ts'
import type { Row } from '../log/rows.ts'
import { append, type Edit, patch } from '../plan/edits.ts'
import { diagnoseSound, editLog, errorsOf } from '../repair/edit-log.ts'
import type { Vault } from '../surgery/vault.ts'
import { plural } from '../text/words.ts'
import { Workbench } from '../write/staged-log.ts'
import { type Part, type WriteOptions, write } from '../write/write.ts'
import { carryingOverride, effectiveRoute, logOf, requireAuthorised } from './family.ts'
import { cancellingInbox, headerSwap } from './new-logs.ts'
import { diagnoseLead, type MemberWriteReport, publishing } from './new-member.ts'
import { checkRoom, memberNamed, TeamEvents } from './roster.ts'
import { parseRoute } from './routes.ts'
import { FORK_WARNING } from './set-model.ts'
import { verifyCopy } from './verify-copy.ts'

export interface RenameMemberOptions extends WriteOptions {
  /** Rewrite the name in the lead's log, and leave no second member. */
  inPlace?: boolean | undefined
  /** The new member's label and `provider/model`. Default: the old one's. */
  label?: string | undefined
  model?: string | undefined
}

export interface RenameReport extends MemberWriteReport {
  /** How many events of the copy were compared with their source. */
  verified: number
}

interface Renaming {
  parts: Part[]
  id: string
  verified: number
}

async function renameInPlace(bench: Workbench, from: string, to: string): Promise<Renaming> {
  const mentions: { row: number; key: 'member' | 'message'; id: unknown; sender: unknown }[] = []
  const visit = ({ row, event }: Row): void => {
    const { teamId, member, message } = dataOf(event)
    if (teamId !== bench.entry.id) return
    if (event.type === 'team/member') mentions.push({ row, key: 'member', id: dict(member).id, sender: undefined })
    if (event.type === 'team/message/queued')
      mentions.push({ row, key: 'message', id: dict(message).id, sender: dict(message).senderId })
  }
  const lead = await diagnoseLead(bench, to, { visit })
  const { team } = lead.replay
  const { id } = memberNamed(team, from)
  const edits = mentions.flatMap((mention): Edit[] => {
    if (mention.key === 'member') return mention.id === id ? [patch(mention.row, ['data', 'member', 'name'], to)] : []
    return mention.sender === id && team.undelivered.has(String(mention.id))
      ? [patch(mention.row, ['data', 'message', 'senderName'], to)]
      : []
  })
  const note = `${from} is now ${to}. Its own history still uses the old name, so tell it the new one in a message.`
  return { parts: [await editLog(bench, lead, 'rename-member', edits, [note])], id, verified: 0 }
}

function checkRenamable({ context, entry }: Workbench, source: Diagnosis, leadId: string): void {
  const [error] = context.findings(errorsOf(source), entry)
  if (error)
    throw new SurgeonError(
      'damaged',
      `The member's log is damaged (${error.code}: ${error.message}).${error.fix ? ` Repair it first: ${error.fix}` : ''}`,
    )
  const { header, facts } = source.replay
  if (header.parentId === leadId && facts.descriptors[0]?.data.mode === 'continuable') return
  throw new SurgeonError(
    'not-allowed',
    'This member cannot resume, and neither could a copy. `members` says why; --in-place renames it all the same.',
  )
}

async function copyMember(
  bench: Workbench,
  leadBench: Workbench,
  lead: Diagnosis,
  member: TeamMember,
  name: string,
  options: RenameMemberOptions,
): Promise<Renaming> {
  const { context } = bench
  const source = await diagnoseSound(bench)
  checkRenamable(bench, source, leadBench.entry.id)
  const { facts, header } = source.replay
  const current = effectiveRoute(context, member.id, facts)
  const asked =
    options.model === undefined ? undefined : parseRoute(options.model, context.home.config.subagentProviders)
  if (asked && !sameRoute(asked, current))
    await requireAuthorised(context, { entry: leadBench.entry, facts: lead.replay.facts }, asked, facts.route)
  const route: Route | undefined = sameRoute(asked, facts.declaredRoute) ? undefined : asked

  const identity = { id: randomUUID(), createdAt: Date.now() }
  const swap = headerSwap(source.replay, identity, options.label, route)
  const edits: Edit[] = [{ kind: 'header', header: swap.header }, append(...swap.appended.map((event) => ({ event })))]
  if (swap.descriptor) edits.push({ kind: 'patch', ...swap.descriptor })
  const copy = await bench.original.apply(source.layout, { edits })
  const verified = await verifyCopy(bench.original.file, copy.file, swap)
  const created = await publishing(bench, copy, swap.header, 'rename-member', source)
  created.storeEdits.push(...carryingOverride(context, member.id, identity.id, asked))
  created.outcome?.notes.push(
    `${name} has the conversation of ${member.name}: ${plural(verified, 'event')} decoded from the copy and compared.`,
    ...(swap.seeded
      ? ['The log has delivery markers that name the old session, so the copy is in the seeded form.']
      : []),
    ...(route && header.isSeeded ? [FORK_WARNING] : []),
  )
  // The copy is made under the old member's lock, so that no host is in the middle of a turn there.
  created.reads = [bench.replacement(undefined)]
  const cancelled = cancellingInbox(source.replay)
  const old =
    cancelled.length > 0
      ? [
          await editLog(
            bench,
            source,
            'rename-member',
            [append(...cancelled)],
            [`Its queued input now waits for ${name} alone.`],
          ),
        ]
      : []

  const events = new TeamEvents(lead.replay)
  const label = options.label ?? String(facts.descriptors[0]?.data.label)
  const { provider, context: start, description } = member
  const joining = events.joining(
    { id: identity.id, name, description, provider, context: start },
    identity.createdAt,
    label,
  )
  const tasks = events.handingOverTasks(member.id, identity.id)
  const mail = events.forwardingMail(member.id, identity.id, randomUUID)
  const notes = [
    `${plural(tasks.length, 'open task')} and ${plural(mail.length, 'undelivered message')} went to ${name}.`,
    `${member.name} stays on the roster, because the host cannot retire a member, and its children stay with it.`,
  ]
  const leadPart = await editLog(
    leadBench,
    lead,
    'rename-member',
    [append(...joining, ...tasks, ...mail.flat())],
    notes,
  )
  return { parts: [created, leadPart, ...old], id: identity.id, verified }
}

async function renameByCopy(
  leadBench: Workbench,
  vault: Vault,
  from: string,
  to: string,
  options: RenameMemberOptions,
): Promise<Renaming> {
  const { context } = leadBench
  const lead = await diagnoseLead(leadBench, to)
  const member = memberNamed(lead.replay.team, from)
  checkRoom(lead.replay.team, context.home.config.maxMembers)
  const entry = logOf(context, member.id, from)
  return Workbench.use({ context, vault, entry }, (bench) => copyMember(bench, leadBench, lead, member, to, options))
}

/** Renames a member. The host never changes a name, so by default this makes a new member with the old one's conversation. */
export async function renameMember(
  lead: string,
  from: string,
  to: string,
  options: RenameMemberOptions = {},
): Promise<RenameReport> {
  if (options.inPlace && (options.label ?? options.model) !== undefined) {
    throw new SurgeonError('usage', '--in-place changes only the name. Use `set-model` for the model.')
  }
  if (options.label?.trim() === '') throw new SurgeonError('usage', 'The label is empty.')
  return write(
    { command: 'rename-member', sessions: [lead], args: [from, to] },
    options,
    async ({ context, entry }, vault) => {
      const { parts, id, verified } = await Workbench.use({ context, vault, entry }, (bench) =>
        options.inPlace ? renameInPlace(bench, from, to) : renameByCopy(bench, vault, from, to, options),
      )
      return { parts, extra: { member: { id, name: to }, verified } }
    },
  )
}
