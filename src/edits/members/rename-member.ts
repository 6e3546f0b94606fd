import { randomUUID } from 'node:crypto'
import path from 'node:path'
import type { Diagnosis } from '../../check/diagnose.ts'
import { describeHit, errorsOf } from '../../check/hit.ts'
import { failure } from '../../errors.ts'
import { hostHas } from '../../home/host.ts'
import { notebookFile, notebookText } from '../../home/notebook.ts'
import { brief, dict } from '../../json.ts'
import { dataOf, type LogEvent } from '../../log/events.ts'
import { type Route, sameRoute } from '../../log/replay/facts.ts'
import type { TeamMember } from '../../log/replay/team.ts'
import type { Row } from '../../log/rows.ts'
import { append, type Edit, patch } from '../../plan/edits.ts'
import { phrase } from '../../text/phrase.ts'
import { verbatim } from '../../text/text.ts'
import { grouped, plural } from '../../text/words.ts'
import type { Change } from '../../write/commit/commit.ts'
import { stageText } from '../../write/stage.ts'
import type { Vault } from '../../write/vault.ts'
import { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { diagnoseSound, editLog } from '../edit-log.ts'
import { effectiveRoute, logOf, overrideEdits, requireAuthorised } from './family.ts'
import { cancellingInbox, headerSwap } from './new-logs.ts'
import { diagnoseLead, planNewLog } from './new-member.ts'
import { checkOffered, type ForceChoice } from './offered-route.ts'
import { checkRoom, memberNamed, TeamEvents } from './roster.ts'
import { forkCostsMore } from './route-words.ts'
import { parseRoute } from './routes.ts'
import { verifyCopy } from './verify-copy.ts'

export interface CopyChoice extends ForceChoice {
  /** The new member's label and `provider/model`. Default: the old one's. */
  label?: string | undefined
  model?: string | undefined
}

export interface Renaming {
  parts: Part[]
  id: string
  verified: number
  /** For a lead that a host has open: the events that announce the new member, which that host has to append. */
  leadEvents?: LogEvent[]
}

const renamed = phrase<{ from: string; to: string }>('rename/in-place', ({ from, to }) => ({
  en: `${from} becomes ${to}. Its own history still uses the old name, so tell it the new one in a message.`,
  zh: `${from} 改名为 ${to}。它自己的历史记录仍使用旧名称，请发消息告诉它新名称。`,
}))

const copied = phrase<{ from: string; to: string; events: number }>('rename/copied', ({ from, to, events }) => ({
  en: `${to} gets a copy of the conversation of ${from}, checked against the original (${plural(events, 'event')}).`,
  zh: `${to} 获得 ${from} 的对话副本，副本与原日志核对一致（${grouped(events)} 个事件）。`,
}))

const seededForm = phrase('rename/seeded-form', () => ({
  en: 'The log records uploads under the old id, so the copy holds the conversation as inherited history, as a fork does.',
  zh: '日志中有以旧 ID 上传的记录，因此副本像分叉会话一样，把这段对话作为继承的历史保存。',
}))

const inputMoved = phrase<{ to: string }>('rename/input-moved', ({ to }) => ({
  en: `Its queued input now waits for ${to} alone.`,
  zh: `它排队中的输入现在只由 ${to} 处理。`,
}))

const handedOver = phrase<{ to: string; tasks: number; messages: number }>(
  'rename/handed-over',
  ({ to, tasks, messages }) => ({
    en: `${to} takes over ${plural(tasks, 'open task')} and ${plural(messages, 'undelivered message')}.`,
    zh: `${to} 接手 ${grouped(tasks)} 个未完成的任务和 ${grouped(messages)} 条未送达的消息。`,
  }),
)

const tasksHandedOver = phrase<{ to: string; tasks: number }>('rename/tasks-handed-over', ({ to, tasks }) => ({
  en: `${to} takes over ${plural(tasks, 'open task')}.`,
  zh: `${to} 接手 ${grouped(tasks)} 个未完成的任务。`,
}))

const mailStranded = phrase<{ to: string; messages: number }>('rename/mail-stranded', ({ to, messages }) => ({
  en: `${to} will not get ${plural(messages, 'undelivered message')}, since release 0.2.1 delivers no queued mail. Have the lead send what still matters again.`,
  zh: `${to} 不会收到那 ${grouped(messages)} 条未送达的消息，因为 0.2.1 版不会投递排队中的消息。如仍有需要，请让负责人重新发送。`,
}))

const staysOnRoster = phrase<{ name: string }>('rename/stays-on-roster', ({ name }) => ({
  en: `${name} stays on the roster, because the host cannot retire a member, and its children stay with it.`,
  zh: `宿主无法移除成员，因此 ${name} 仍留在成员名单中，它的子智能体也仍归它所有。`,
}))

export async function renameInPlace(bench: Workbench, from: string, to: string): Promise<Renaming> {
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
  const note = renamed({ from: brief(from), to })
  return { parts: [await editLog(bench, lead, 'rename-member', edits, [note])], id, verified: 0 }
}

function checkRenamable({ context, entry }: Workbench, source: Diagnosis, leadId: string): void {
  const [error] = context.addressed(errorsOf(source), entry)
  if (error) {
    const { en, zh } = describeHit(error)
    throw failure('damaged', {
      en: `The member's log is damaged (${en}).${error.fix ? ` Repair it first: ${error.fix}` : ''}`,
      zh: `该成员的日志已损坏（${zh}）。${error.fix ? `请先修复：${error.fix}` : ''}`,
    })
  }
  const { header, facts } = source.replay
  if (header.parentId === leadId && facts.descriptors[0]?.data.mode === 'continuable') return
  throw failure('not-allowed', {
    en: 'This member cannot resume, and neither could a copy. `members` says why; --in-place renames it all the same.',
    zh: '该成员无法恢复，其副本也同样无法恢复。`members` 会说明原因；--in-place 仍可为它改名。',
  })
}

async function stageOverrideCopy(bench: Workbench, session: string, route: Route | undefined): Promise<Change[]> {
  const { home } = bench.context
  const override = home.stores.ownOverride(bench.entry.id)
  if (!override || route) return []
  const staged = await stageText(bench, notebookText(override))
  return [{ path: path.join(home.base, notebookFile('overrides', session)), session, expected: undefined, staged }]
}

async function copyMember(
  bench: Workbench,
  leadBench: Workbench,
  lead: Diagnosis,
  member: TeamMember,
  name: string,
  options: CopyChoice,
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

  const warnings = route ? await checkOffered(context, route, { route: true, effort: false }, options) : []
  const identity = { id: randomUUID(), createdAt: Date.now() }
  const swap = headerSwap(source.replay, identity, options.label, route)
  const edits: Edit[] = [{ kind: 'header', header: swap.header }, append(...swap.appended.map((event) => ({ event })))]
  if (swap.descriptor) edits.push({ kind: 'patch', ...swap.descriptor })
  const copy = await bench.original.apply(source.layout, { edits })
  const verified = await verifyCopy(bench.original.file, copy.file, swap)
  const created = await planNewLog(bench, copy, swap.header, 'rename-member', bench.entry.log)
  created.storeEdits.push(...overrideEdits(context, member.id, identity.id, asked))
  created.changes.push(...(await stageOverrideCopy(bench, identity.id, asked)))
  created.outcome?.notes.push(
    copied({ from: brief(member.name), to: name, events: verified }),
    ...(swap.seeded ? [seededForm()] : []),
    ...(route && header.isSeeded ? [forkCostsMore()] : []),
    ...warnings,
  )
  // The copy is made under the old member's lock, so that no host is in the middle of a turn there.
  created.reads = [bench.replacement(undefined)]
  const cancelled = cancellingInbox(source.replay)
  const old =
    cancelled.length > 0
      ? [await editLog(bench, source, 'rename-member', [append(...cancelled)], [inputMoved({ to: name })])]
      : []

  const events = new TeamEvents(lead.replay)
  const label = options.label ?? String(facts.descriptors[0]?.data.label)
  const { provider, context: start, description } = member
  const joiner = { id: identity.id, name, description, provider, context: start }
  const joining = events.join(joiner, identity.createdAt, label)
  if (context.options.live) {
    created.outcome?.notes.push(staysOnRoster({ name: brief(member.name) }))
    const leadEvents = joining.map(({ event }) => event as LogEvent)
    return { parts: [created, ...old], id: identity.id, verified, leadEvents }
  }
  const tasks = events.handOverTasks(member.id, identity.id)
  const mail = events.forwardMail(member.id, identity.id, randomUUID)
  // The mail is readdressed either way, since a host that is only known as v4 may be an earlier release.
  const delivers = !hostHas(context.host, 'leaves-queued-mail')
  const counts = { to: name, tasks: tasks.length, messages: mail.length }
  const notes = [
    delivers ? handedOver(counts) : tasksHandedOver({ to: name, tasks: tasks.length }),
    ...(delivers || mail.length === 0 ? [] : [mailStranded({ to: name, messages: mail.length })]),
    staysOnRoster({ name: brief(member.name) }),
  ]
  const leadEdits = [append(...joining, ...tasks, ...mail.flat())]
  const leadPart = await editLog(leadBench, lead, 'rename-member', leadEdits, notes)
  return { parts: [created, leadPart, ...old], id: identity.id, verified }
}

export async function renameByCopy(
  leadBench: Workbench,
  vault: Vault,
  from: string,
  to: string,
  options: CopyChoice,
): Promise<Renaming> {
  const { context } = leadBench
  const lead = await diagnoseLead(leadBench, to)
  const member = memberNamed(lead.replay.team, from)
  checkRoom(lead.replay.team, context.home.config.maxMembers)
  const entry = logOf(context, member.id, verbatim(from))
  return Workbench.use({ context, vault, entry }, (bench) => copyMember(bench, leadBench, lead, member, to, options))
}
