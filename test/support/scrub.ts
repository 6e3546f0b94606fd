import { expect } from 'vitest'
import { Story } from '../../fixtures/builder/story.ts'
import { cli, scratch } from './harness.ts'
import { KEY } from './secrets.ts'

export const STARS = '*'.repeat(KEY.length)

export const leaky = (format: number, id = 'session-leak') =>
  new Story(format, id)
    .preset('workspace-write')
    .turn(`Use ${KEY} for it`, `Your key is ${KEY}.`, { calls: [1], output: `KEY=${KEY}\n` })
    .turn('Go on.', 'Done.')

export async function scrub(home: string, argv: string[] = [], input = KEY, temporary = scratch()) {
  const { exit, stdout, stderr } = await cli(['scrub', '--stdin', '--yes', '--json', '--home', home, ...argv], {
    input,
    env: { TMPDIR: temporary },
  })
  expect(stdout + stderr).not.toContain(KEY.slice(3, 11))
  return { exit, ...JSON.parse(stdout) }
}
