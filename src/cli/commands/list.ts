import { Option } from 'commander'
import type { ListedSession } from '../../index.ts'
import type { ListOptions, ListReport } from '../../operations/list.ts'
import { plural } from '../../text/words.ts'
import { command, show } from '../command.ts'
import { byteSize, clipped, hostName } from '../render/findings.ts'
import { table } from '../render/table.ts'
import type { Terminal } from '../terminal.ts'

function localTime(time: number | null): string {
  const date = new Date(time ?? Number.NaN)
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000)
  return Number.isNaN(shifted.getTime()) ? '-' : shifted.toISOString().slice(0, 16).replace('T', ' ')
}

function row({ id, depth, title, cwd, format, bytes, lastActivity, health, codes }: ListedSession): string[] {
  // The start of a UUID is enough to name the session on a command line.
  const short = id.replace(/^((?:session-)?[0-9a-f]{8})-[0-9a-f-]{27}$/, '$1')
  const branch = depth > 0 ? `${'  '.repeat(Math.min(depth, 8) - 1)}- ` : ''
  const project = cwd?.split(/[\\/]/).findLast(Boolean) ?? cwd ?? '-'
  const state = health === 'ok' ? health : `${health}: ${codes[0]}${codes.length > 1 ? ` +${codes.length - 1}` : ''}`
  return [
    branch + clipped(short, 48),
    clipped(title ?? '-', 32),
    clipped(project, 20),
    `v${format}`,
    byteSize(bytes),
    localTime(lastActivity),
    state,
  ]
}

async function lines(report: ListReport, terminal: Terminal): Promise<string[]> {
  const { sessions } = report
  const head = ['SESSION', 'TITLE', 'PROJECT', 'FORMAT', 'SIZE', 'LAST ACTIVE', 'HEALTH']
  return [
    ...(sessions.length > 0 ? await table(head, sessions.map(row), terminal) : []),
    `${plural(sessions.length, 'session')} (${hostName(report)}).`,
  ]
}

export const list = command<ListOptions>({
  usage: 'list',
  summary: 'List the sessions with their health, children under their parents',
  examples: ['list', 'list --project shop --health error', 'list --sort size'],
  flags: (parsed) =>
    parsed
      .option('--project <text>', "only sessions whose project's path has this in it; . is the current folder")
      .addOption(new Option('--health <state>', 'only sessions in this state').choices(['ok', 'warning', 'error']))
      .addOption(
        new Option('--sort <key>', 'the order')
          .choices(['activity', 'size', 'title', 'project', 'health'])
          .default('activity'),
      ),
  async run(call) {
    const operations = await import('../../index.ts')
    await show(call, await operations.list(call.options), lines)
    return 0
  },
})
