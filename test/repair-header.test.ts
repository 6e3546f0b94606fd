// Where a lost header comes from, and which of its fields the user is told are guesses.
import { expect, test } from 'vitest'
import { framesOf, readLog, writeCache, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { dsh, scratch } from './support/harness.ts'

const story = (header = {}, format = 4) => new Story(format, 'session-a', header).turn('one', '1')

async function rebuilt(log: Story, around: (home: string) => unknown, ...flags: string[]) {
  const home = scratch()
  const [, ...frames] = framesOf(log).map(({ bytes }) => bytes)
  const file = writeLog(home, log, Buffer.concat(frames))
  around(home)
  const { sessions, error } = await dsh(home, 'repair', 'session-a', ...flags)
  return { error, header: readLog(file).header, notes: sessions?.[0].notes.join(' ') }
}

test('a project that only a workspace shows is a guess, and so is the time of the first event', async () => {
  const { header, notes } = await rebuilt(story(), (home) => writeWorkspace(home, '/tmp', []))
  const { time } = story().events[0]
  expect(header).toEqual({ ...story().header, createdAt: time })
  expect(notes).toContain(`guesses: createdAt (${time}), cwd (/tmp), parentSession`)
})

test("a project from the user or from the host's cache is no guess", async () => {
  const named = await rebuilt(story(), () => {}, '--cwd', '/tmp')
  const cached = await rebuilt(story(), (home) => writeCache(home, story(), 'Title'))
  expect(named.notes).toMatch(/guesses: createdAt \(\d+\), parentSession/)
  expect(cached.notes).toContain('guesses: parentSession')
})

test('an older generation gives every field', async () => {
  const fields = { parentSession: 'session-first', agentPreset: 'coder' }
  const { header, notes } = await rebuilt(story(fields), (home) => writeLog(home, story(fields, 3)))
  expect([header, notes]).toEqual([story(fields).header, expect.not.stringContaining('guesses')])
})

test('two projects that share a folder name are both named, and neither is taken', async () => {
  const neighbours = (home: string) =>
    ['/a/b', '/a-b'].map((cwd, n) => writeLog(home, new Story(4, `other-${n}`, { cwd })))
  const { error } = await rebuilt(story({ cwd: '/a/b' }), neighbours)
  expect(error.message).toContain('/a/b and /a-b both fit')
})
