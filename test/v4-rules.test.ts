// conformance/rules.check.ts puts the same logs before the real host.
import { expect, test } from 'vitest'
import { writeLog } from '../fixtures/builder/files.ts'
import { writeImage } from '../fixtures/builder/image.ts'
import { Story } from '../fixtures/builder/story.ts'
import { STUCK } from '../fixtures/builder/stuck.ts'
import { editedStory, type Last, RULES } from '../fixtures/builder/v4-rules.ts'
import { dsh, scratch } from './support/harness.ts'

async function errorsAfter(format: number, edit: (story: Story, last: Last) => unknown, ...argv: string[]) {
  const home = scratch()
  writeLog(home, editedStory(format, edit))
  writeImage(home)
  const codes = async (command: string[]) =>
    (await dsh(home, ...command, ...argv)).sessions[0].findings
      .filter(({ severity }) => severity === 'error')
      .map(({ code }) => code)
  return { found: await codes(['doctor']), left: await codes(['repair', '--yes']) }
}

test.each([...RULES, ...STUCK])('%s', async (_, code, format, edit) => {
  const verdict = (keeps: boolean) => errorsAfter(format, (story, last) => edit(story, keeps, last), '--host', 'v4')
  expect((await verdict(true)).found).toEqual([])
  expect(await verdict(false)).toEqual({ found: [code], left: [] })
})

test('M27 a v3 catalog entry must agree with the child', async () => {
  const verdicts: boolean[] = []
  for (const offset of [0, 1]) {
    const home = scratch()
    const lead = new Story(3, 'session-lead')
    const child = lead.spawn('child', 'helper')
    child.header.createdAt += offset
    for (const log of [lead, child]) writeLog(home, log)
    verdicts.push((await dsh(home, 'doctor', 'lead', '--host', 'v4')).sessions[0].opens)
  }
  expect(verdicts).toEqual([true, false])
})

test.each([
  ['job/registered', '0.1.7', ['unknown-event']],
  ['job/registered', 'v4', []],
  ['session/something-new', 'v4', ['unknown-event']],
  ['session/something-new', '0.3.0', []],
  ['session/something-new', '0.1.7', ['unknown-event']],
])('the type %s on host %s gives the errors %j', async (type, host, codes) => {
  expect((await errorsAfter(4, (story) => story.emit(type, {}), '--host', host)).found).toEqual(codes)
})
