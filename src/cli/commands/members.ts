import type { MemberReport, MembersReport, Route } from '../../index.ts'
import { clipped, printable } from '../../text/words.ts'
import { command, show } from '../command.ts'
import { hostName, idInTable, sessionHeading } from '../render/findings.ts'
import { type Column, table } from '../render/table.ts'
import type { Terminal } from '../terminal.ts'

const COLUMNS: readonly Column[] = [
  { en: 'NAME', zh: '名称', shortensTo: 24 },
  { en: 'PHASE', zh: '阶段', dropOrder: 1 },
  { en: 'MODEL', zh: '模型', shortensTo: 20, keepsEnd: true },
  { en: 'PRESET', zh: '权限预设', dropOrder: 2 },
  { en: 'RESUMES', zh: '可恢复' },
  { en: 'ID', zh: 'ID' },
]

function routeText(route: Route | null): string {
  return route ? `${route.provider}/${route.model}${route.reasoningEffort ? ` (${route.reasoningEffort})` : ''}` : '-'
}

function row(
  { id, name, label, phase, model, override, preset, sandbox, resumable }: MemberReport,
  terminal: Terminal,
): string[] {
  const { say } = terminal
  const route = override
    ? say({ en: `${routeText(override)} (plugin override)`, zh: `${routeText(override)}（插件覆盖）` })
    : routeText(model)
  return [
    name ?? `(${clipped(label ?? say({ en: 'child', zh: '子智能体' }), 30)})`,
    phase ?? '-',
    route,
    preset ?? sandbox ?? '-',
    resumable === null ? '?' : say(resumable ? { en: 'yes', zh: '是' } : { en: 'no', zh: '否' }),
    idInTable(id, terminal),
  ]
}

function lines(report: MembersReport, terminal: Terminal): string[] {
  const { lead, members, frozen } = report
  const { colour, say } = terminal
  const causes = members.flatMap(({ name, id, ignoredName, resumable, cause, fix }) => [
    ...(ignoredName
      ? [
          printable(
            say({
              en: `${id} is called ${ignoredName} by another release. This host does not know that name.`,
              zh: `${id} 在另一个版本中叫 ${ignoredName}。此宿主不认识这个名称。`,
            }),
          ),
        ]
      : []),
    ...(resumable === null
      ? [printable(say({ en: `${name ?? id}: ${cause}.`, zh: `${name ?? id}：${cause}。` }))]
      : []),
    ...(cause && resumable !== null
      ? [printable(say({ en: `${name ?? id} cannot resume. ${cause}.`, zh: `${name ?? id} 无法恢复。${cause}。` }))]
      : []),
    ...(fix ? [say({ en: `  fix: ${colour.cyan(fix)}`, zh: `  修复：${colour.cyan(fix)}` })] : []),
  ])
  return [
    sessionHeading(lead, terminal),
    printable(
      say({
        en: `  ${routeText(lead.model)}, ${lead.preset ?? 'no preset'} (${hostName(report, terminal)})`,
        zh: `  ${routeText(lead.model)}，${lead.preset ?? '无权限预设'}（${hostName(report, terminal)}）`,
      }),
    ),
    ...(frozen
      ? [
          colour.yellow(
            say({ en: `  The Team is frozen: ${printable(frozen)}`, zh: `  团队已冻结：${printable(frozen)}` }),
          ),
        ]
      : []),
    '',
    ...(members.length > 0
      ? table(
          COLUMNS,
          members.map((member) => row(member, terminal)),
          terminal,
        )
      : [say({ en: 'No members and no children.', zh: '没有成员，也没有子智能体。' })]),
    ...(causes.length > 0 ? ['', ...causes] : []),
  ]
}

export const members = command({
  usage: 'members <lead>',
  summary: {
    en: "List a lead's members and other children, and whether each can resume",
    zh: '列出负责人的成员和其他子智能体，以及各自能否恢复',
  },
  examples: ['members 31aa'],
  async run(call) {
    const operations = await import('../../index.ts')
    await show(call, await operations.members(call.args[0] as string, call.options), lines)
    return 0
  },
})
