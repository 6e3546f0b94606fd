import type { Route } from '../../log/replay/facts.ts'
import type { MemberReport, MembersReport } from '../../members/list-members.ts'
import { printable } from '../../text/words.ts'
import { command, show } from '../command.ts'
import { clipped, hostName, sessionHeading } from '../render/findings.ts'
import { table } from '../render/table.ts'
import type { Terminal } from '../terminal.ts'

function routeText(route: Route | null): string {
  return route ? `${route.provider}/${route.model}${route.reasoningEffort ? ` (${route.reasoningEffort})` : ''}` : '-'
}

function row({ id, name, label, phase, model, override, preset, sandbox, resumable }: MemberReport): string[] {
  const route = override ? `${routeText(override)} (plugin override)` : routeText(model)
  return [
    name ?? `(${clipped(label ?? 'child', 30)})`,
    phase ?? '-',
    route,
    preset ?? sandbox ?? '-',
    resumable ? 'yes' : 'no',
    id,
  ]
}

async function lines(report: MembersReport, terminal: Terminal): Promise<string[]> {
  const { lead, members, frozen } = report
  const { colour } = terminal
  const causes = members.flatMap(({ name, id, cause, fix }) => [
    ...(cause ? [printable(`${name ?? id} cannot resume. ${cause}.`)] : []),
    ...(fix ? [`  fix: ${colour.cyan(fix)}`] : []),
  ])
  return [
    sessionHeading(lead, terminal),
    printable(`  ${routeText(lead.model)}, ${lead.preset ?? 'no preset'} (${hostName(report)})`),
    ...(frozen ? [colour.yellow(`  The Team is frozen: ${printable(frozen)}`)] : []),
    '',
    ...(members.length > 0
      ? await table(['NAME', 'PHASE', 'MODEL', 'PRESET', 'RESUMES', 'ID'], members.map(row), terminal)
      : ['No members and no children.']),
    ...(causes.length > 0 ? ['', ...causes] : []),
  ]
}

export const members = command({
  usage: 'members <lead>',
  summary: "List a lead's members and other children, and whether each can resume",
  examples: ['members 31aa'],
  async run(call) {
    const operations = await import('../../index.ts')
    await show(call, await operations.members(call.args[0] as string, call.options), lines)
    return 0
  },
})
