// The common scenarios, and those in which running a command twice would fail or do its work twice.
import fs from 'node:fs'
import path from 'node:path'
import { writeLog } from '../../fixtures/builder/files.ts'
import { SCENARIOS, type Scenario } from '../../fixtures/builder/scenarios.ts'
import { richStory } from '../../fixtures/builder/story.ts'

export interface CrashScenario extends Scenario {
  /** A command to run even before `after`. */
  first?: string[]
  /** The home has logs that the v0 host cannot list. */
  newerFormats?: boolean
}

function misplaced(home: string): void {
  fs.mkdirSync(path.join(home, 'sessions/--elsewhere--'))
  fs.renameSync(
    path.join(home, 'sessions/--tmp--/session-rich'),
    path.join(home, 'sessions/--elsewhere--/session-rich'),
  )
}

export const CRASH_SCENARIOS: CrashScenario[] = [
  ...SCENARIOS,
  { argv: ['repair', 'rich'], breaks: misplaced },
  { argv: ['repair', '<home>/sessions/--elsewhere--/session-rich'], breaks: misplaced },
  {
    argv: ['repair', 'rich', '--older-generation'],
    breaks: (home) => [3, 4].map((format) => writeLog(home, richStory(format))),
    newerFormats: true,
  },
  { argv: ['quarantine', '<home>/sessions/--tmp--/session-rich/session.jsonl.zstd'] },
  {
    argv: ['import', '<home>/incoming'],
    breaks(home) {
      const logs = [richStory(0).turn('More.', 'Yes.'), richStory(0, 'session-new')]
      for (const log of logs) writeLog(path.join(home, 'incoming'), log)
    },
  },
  {
    argv: ['repair', 'rich', '--from', '<home>/copy'],
    breaks(home) {
      const { header, events } = richStory(0)
      writeLog(path.join(home, 'copy'), { header, events })
      writeLog(home, { header, events: events.toSpliced(30, 40) })
    },
  },
  { argv: ['compact', 'rich', '--keep-turns', '1', '--split'] },
  { argv: ['routes', 'settings', 'remove', 'p/gone'], after: ['routes', 'settings', 'enable', 'p/m', 'p/gone'] },
  { argv: ['undo'], first: ['set-preset', 'lead', 'read-only'], after: ['set-preset', 'rich', 'read-only'] },
]

export const argvIn = (home: string, { argv }: CrashScenario) => argv.map((word) => word.replace('<home>', home))
