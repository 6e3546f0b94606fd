// What a cut or a hole may not change about the way a session resumes.
import { expect, test } from 'vitest'
import { framesOf, readLog, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { dsh, scratch } from './support/harness.ts'

const FULL = 'danger-full-access'
const talk = (first?: string) =>
  (first ? new Story(4, 'session-a').preset(first) : new Story(4, 'session-a')).turn('one', '1')
const lastSeq = ({ events }: Story, type: string) => events.findLast((event) => event.type === type).seq

/** Repairs the log with the frames of the `lost` seqs zeroed, and returns what the result resumes with. */
async function resumed(story: Story, lost: number[], ...flags: string[]) {
  const home = scratch()
  const frames = framesOf(story, 1).map(({ bytes, rows }) =>
    lost.includes(rows[0]?.seq) ? Buffer.alloc(bytes.length) : bytes,
  )
  const file = writeLog(home, story, Buffer.concat(frames))
  const [{ notes, status }] = (await dsh(home, 'repair', 'a', ...flags)).sessions
  expect(status).toBe('changed')
  const { events } = readLog(file)
  const last = (wanted: string) => events.findLast(({ type }) => type === wanted)?.data
  const splices = events.filter(({ type }) => type === 'agent/inbox/spliced')
  return {
    mode: last('sandbox/mode')?.mode,
    approval: last('approval/policy')?.policy,
    waiting: splices.reduce((sum, { data }) => sum + data.inserted.length - (data.removedCount ?? 0), 0),
    notes: notes.join(' '),
  }
}

test('a cut never takes over wider access from what it drops', async () => {
  const story = talk('read-only').turn('two', '2').preset(FULL)
  expect(await resumed(story, [lastSeq(story, 'step/end')], '--truncate-frames')).toMatchObject({
    mode: 'read-only',
    notes: expect.not.stringContaining('narrowed'),
  })
})

test('a cut keeps full access only if a readable event behind all the damage chose it', async () => {
  const [chosen, unknown] = [talk(FULL).turn('two', '2').preset(FULL), talk(FULL).turn('two', '2')]
  const lost = [lastSeq(unknown, 'step/end')]
  expect((await resumed(chosen, lost, '--truncate-frames')).mode).toBe(FULL)
  expect(await resumed(unknown, lost, '--truncate-frames')).toMatchObject({
    mode: 'workspace-write',
    approval: 'ask',
    notes: expect.stringContaining('may have ended full access'),
  })
})

test('an unreadable end narrows full access, and leaves narrower access alone', async () => {
  for (const [preset, mode] of [
    [FULL, 'workspace-write'],
    ['read-only', 'read-only'],
  ]) {
    const story = talk(preset)
    expect((await resumed(story, [story.nextSeq - 1])).mode).toBe(mode)
  }
})

test('one hole behind the choice of full access narrows it, whatever lies before', async () => {
  const story = talk().preset(FULL).turn('two', '2').turn('three', '3')
  expect((await resumed(story, [lastSeq(talk(), 'step/end'), lastSeq(story, 'step/end')])).mode).toBe('workspace-write')
})

test('the user is told when no readable event sets the mode, and only then', async () => {
  for (const [preset, told] of [
    [undefined, true],
    ['read-only', false],
  ] as const) {
    const story = talk(preset).turn('two', '2')
    for (const lost of [lastSeq(story, 'step/end'), story.nextSeq - 1])
      expect((await resumed(story, [lost])).notes.includes("host's default applies")).toBe(told)
  }
})

test('a prompt that was queued behind a hole still waits, and one before an unreadable end does not', async () => {
  const story = talk('read-only')
  const hole = lastSeq(story, 'step/end')
  story.queue('Next')
  expect(await resumed(story, [hole])).toMatchObject({ waiting: 1, notes: expect.not.stringContaining('queued') })
  const end = story.emit('turn/start', { turn: 2 })
  expect(await resumed(story, [end])).toMatchObject({ waiting: 0, notes: expect.stringContaining('1 queued message') })
})
