// The line of `/repair`: as a person types it, and as `/doctor` suggests it.

import { parseArgs } from 'node:util'
import { failure } from '../index.ts'
import type { CauseSummary, RepairChoices } from './care.ts'

const OPTIONS = {
  'dry-run': { type: 'boolean' },
  'agent-preset': { type: 'string' },
  model: { type: 'string' },
  preset: { type: 'string' },
  cwd: { type: 'string' },
  from: { type: 'string', multiple: true },
  only: { type: 'string' },
  'truncate-frames': { type: 'boolean' },
  'older-generation': { type: 'boolean' },
} as const

function parsed(input: string): ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>> {
  const args = (input.match(/(?:"[^"]*"|\S)+/g) ?? []).map((word) => word.replace(/"([^"]*)"/g, '$1'))
  // An empty name must not come to mean the whole home.
  try {
    if (!args.includes('')) return parseArgs({ args, options: OPTIONS, allowPositionals: true })
  } catch {
    // Node's own words are about a command line, and only in English.
  }
  const flags = Object.entries(OPTIONS).map(([name, { type }]) => `[--${name}${type === 'string' ? ' <…>' : ''}]`)
  const line = `/repair [session] ${flags.join(' ')}`
  throw failure('usage', { en: `Usage: ${line}`, zh: `用法：${line}` })
}

/** The words that belong to no option name one session, since a title has spaces. A value with spaces goes in "quotes". */
export function parseRepair(input: string): { session: string; dryRun: boolean; choices: RepairChoices } {
  const { values, positionals } = parsed(input)
  const { model, preset, cwd, from } = values
  return {
    session: positionals.join(' '),
    dryRun: values['dry-run'] ?? false,
    choices: {
      model,
      preset,
      cwd,
      from,
      agentPreset: values['agent-preset'],
      only: values.only?.split(','),
      truncateFrames: values['truncate-frames'],
      olderGeneration: values['older-generation'],
    },
  }
}

/** The fix as a slash command where there is one, and else as the CLI's. */
export function slashFix({ action, fix, count, sessions: [first] }: CauseSummary): string | undefined {
  const line = ['/repair', ...(first && count === 1 ? [...(first.id.startsWith('-') ? ['--'] : []), first.id] : [])]
  const withFlag = (flag: string): string => line.toSpliced(line[1] === '--' ? 1 : 2, 0, flag).join(' ')
  if (action?.command === 'set-model' && 'choose' in action) return withFlag('--model <provider/model>')
  if (action?.command !== 'repair') return fix
  if (action.olderGeneration) return withFlag('--older-generation')
  return action.choose ? withFlag('--agent-preset <name>') : line.join(' ')
}
