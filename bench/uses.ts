// Each command as a job on a given home.
import fs from 'node:fs'
import path from 'node:path'
import { KEY } from '../test/support/secrets.ts'
import { dsh, type Job, node, onCopy, work } from './timing.ts'

export type Use = (home: string) => Job

const ANY_VERDICT = [0, 1]
const reads =
  (...argv: string[]): Use =>
  (home) =>
    dsh(home, argv, ANY_VERDICT)
const writes =
  (...steps: string[][]): Use =>
  (home) =>
    onCopy(home, (copy) => steps.map((argv) => dsh(copy, argv, ANY_VERDICT)))
const REPAIR = ['repair', '--yes']

export const cleans: Use = writes(['clean', '--yes'])

const HOME_CONTENT: Record<string, Use> = {
  search: reads('search', 'invoice', '--tools'),
  'search --regex': reads('search', '--regex', 'inv.ice\\s+\\w+', '--tools'),
  scrub: (home) =>
    onCopy(home, (copy) => [node(['bin/dsh', 'scrub', '--stdin', '--yes', '--home', copy, '--host', 'v4'], [0], KEY)]),
  import: (home) =>
    onCopy(home, (copy) => {
      const target = path.join(work, 'target')
      fs.rmSync(target, { recursive: true, force: true })
      fs.mkdirSync(path.join(target, 'sessions'), { recursive: true })
      return [dsh(copy, REPAIR, ANY_VERDICT), dsh(target, ['import', copy, '--map', '/tmp=/var'])]
    }),
  usage: reads('usage'),
}

export const CONTENT: Record<string, Use> = {
  ...HOME_CONTENT,
  trim: writes(REPAIR, ['trim', 'large', '--over', '1000']),
  compact: writes(REPAIR, ['compact', 'large', '--keep-turns', '2']),
}

export const EVERYWHERE: Record<string, Use> = {
  ...HOME_CONTENT,
  doctor: reads('doctor'),
  check: (home) => node(['bin/dsh', 'check', home], ANY_VERDICT),
  list: writes(['list']),
  repair: writes(REPAIR),
  history: writes(REPAIR, ['history']),
  undo: writes(REPAIR, ['undo']),
  relocate: writes(REPAIR, ['relocate', '/tmp', '/var']),
}

export const ONE_SESSION: Record<string, Use> = {
  ...EVERYWHERE,
  ...CONTENT,
  show: reads('show', 'large'),
  recall: reads('recall', 'large'),
  export: reads('export', 'large'),
  'export --format jsonl': reads('export', 'large', '--format', 'jsonl'),
  redact: (home) => onCopy(home, (copy) => [dsh(copy, ['redact', 'large', '--out', path.join(copy, 'out')])]),
  members: reads('members', 'large'),
  'routes show': reads('routes', 'show', 'large'),
  rewind: writes(REPAIR, ['rewind', 'large', '--to-turn', '20']),
  quarantine: writes(['quarantine', 'large']),
  'set-preset': writes(REPAIR, ['set-preset', 'large', 'read-only']),
  'set-model': writes(REPAIR, ['set-model', 'large', 'deepseek-official/deepseek-v4-pro', '--force']),
}

export const TEAM: Record<string, Use> = {
  'rename-member': writes(['rename-member', 'lead', 'reviewer', 'auditor', '--host', 'v0']),
  'add-member': writes(['add-member', 'lead', 'tester', '--description', 'Tests', '--host', 'v0']),
}
