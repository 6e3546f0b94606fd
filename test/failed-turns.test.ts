// What doctor says about turns that the provider refused.
import { describe, expect, test } from 'vitest'
import { emitting, failing, onRoute, REFUSED_HISTORY, TOO_LARGE, talk } from '../fixtures/builder/choice-cases.ts'
import { writeLog } from '../fixtures/builder/files.ts'
import type { Story } from '../fixtures/builder/story.ts'
import { cli, codesOf, dsh, scratch } from './support/harness.ts'

function homeWith(story: Story): string {
  const home = scratch()
  writeLog(home, story)
  return home
}

const failingWith = (...errors: object[]) =>
  errors.reduce<Story>((story, error) => failing(story, 'Go on.', error), talk())
const findingsIn = async (home: string) => (await dsh(home, 'doctor')).sessions[0].findings

describe('the same error in the last turns', () => {
  test('is a warning that quotes it, and ends with the command that it offers', async () => {
    const home = homeWith(failingWith(REFUSED_HISTORY, REFUSED_HISTORY))
    const { exit, stdout } = await cli(['doctor', '--home', home])
    expect(exit).toBe(0)
    expect(stdout).toMatch(
      /last 2 turns failed.*tool_use ids were found.*set-model.*fix: dsh compact session-talk --keep-turns 0/s,
    )
    expect((await dsh(home, 'repair', '--yes')).operation).toBeNull()
    await dsh(home, 'compact', 'talk', '--keep-turns', '0')
    expect(await findingsIn(home)).toEqual([])
  })

  test.each([
    [{ code: 'AUTH', message: 'Invalid key' }, /key and balance/],
    [{ code: 'TRANSPORT', message: 'DeepSeek Messages transport failed' }, /network/],
    [{ code: 'INVALID_REQUEST', message: 'max_tokens is out of range' }, /settings and plugins/],
    [{ code: 'UNKNOWN', message: 'A plugin threw' }, /settings and plugins/],
  ])('%j is not blamed on the history', async (error, advice) => {
    const [{ message, fix }] = await findingsIn(homeWith(failingWith(error, error)))
    expect([message, fix]).toEqual([expect.stringMatching(advice), undefined])
  })

  test('rejected content is traced to the first turn that failed, whatever the request ids', async () => {
    const risk = (id: string) => ({ code: 'INVALID_REQUEST', message: `Content Exists Risk (request ${id})` })
    const home = homeWith(failingWith(risk('a1-f'), risk('9c-e'), risk('77')))
    expect(await findingsIn(home)).toMatchObject([{ fix: expect.stringContaining('trim session-talk --turn 2') }])
    await dsh(home, 'trim', 'talk', '--turn', '2')
    expect(await findingsIn(home)).toEqual([])
  })

  test('another model ends it', async () => {
    const home = homeWith(failingWith(REFUSED_HISTORY, REFUSED_HISTORY))
    expect((await dsh(home, 'set-model', 'talk', 'deepseek-official/deepseek-v4-pro')).exit).toBe(0)
    expect(await findingsIn(home)).toEqual([])
  })

  const mended = { code: 'INVALID_REQUEST', message: 'tool result has no matching call' }
  test.each([
    ['one failure', failingWith(REFUSED_HISTORY), []],
    ['two different errors', failingWith({ code: 'AUTH', message: 'Invalid key' }, REFUSED_HISTORY), []],
    ['an answer since', failingWith(REFUSED_HISTORY, REFUSED_HISTORY).turn('And now?', 'Yes.'), []],
    ['a fault that the log no longer has', failingWith(mended, mended), []],
    ['a failure on size', failingWith(TOO_LARGE, TOO_LARGE), ['context-overflow']],
  ])('is not reported for %s', async (_, story, codes) => {
    expect(codesOf(await dsh(homeWith(story), 'doctor'))).toEqual(codes)
  })
})

describe('a request of too many bytes', () => {
  const TOO_MANY_BYTES = { code: 'INVALID_REQUEST', status: 413, message: 'DeepSeek Messages request failed (413)' }
  function long(): Story {
    const story = talk()
    for (let turn = 0; turn < 20; turn++) story.turn('word '.repeat(2000), 'Noted.')
    return story
  }
  const uploaded = (story: Story, sessionId = 'session-talk') =>
    emitting(story, 'session-log-deepseek/delivery-accepted', {
      sessionId,
      sessionFormatVersion: 4,
      throughSeq: story.nextSeq - 1,
    })

  test('is not offered a compaction while the host uploads a large log, and one does not silence it', async () => {
    const home = homeWith(failing(long(), 'Go on.', TOO_MANY_BYTES))
    const [finding] = await findingsIn(home)
    expect([finding.severity, finding.rule, finding.fix]).toEqual(['error', 'refused', undefined])
    expect(finding.message).toMatch(/does not shorten.*Upload Session Log.*with the upload off, run `compact/)
    const { stdout } = await cli(['compact', 'talk', '--keep-turns', '1', '--home', home])
    expect(stdout).toMatch(/next may fail too.*Upload Session Log/)
    expect(await findingsIn(home)).toMatchObject([{ severity: 'warning', rule: 'upload-remains' }])
  })

  test('is offered a trim where that shortens the upload too', async () => {
    const paste = 'word '.repeat(100_000)
    const home = homeWith(failing(uploaded(long()), paste, TOO_MANY_BYTES))
    const [{ fix, message }] = await findingsIn(home)
    expect([fix, message]).toEqual([expect.stringContaining(' trim '), expect.stringContaining('Upload Session Log')])
    await dsh(home, 'trim', 'talk', '--over', '400k')
    expect(await findingsIn(home)).toEqual([])
    expect((await findingsIn(homeWith(failing(long(), paste, TOO_MANY_BYTES))))[0].fix).toBeUndefined()
  })

  test.each([
    ['the log is uploaded already', failing(uploaded(long()), 'Go on.', TOO_MANY_BYTES)],
    [
      'the provider is sent no log',
      failing(onRoute(long(), { provider: 'other', model: 'm' }), 'Go on.', TOO_MANY_BYTES),
    ],
    ['the limit is on tokens', failing(long(), 'Go on.', TOO_LARGE)],
  ])('is offered a compaction where %s', async (_, story) => {
    const { fix, message } = (await findingsIn(homeWith(story))).find(({ code }) => code === 'context-overflow')
    expect([fix, message]).toEqual([expect.stringContaining(' compact '), expect.not.stringContaining('upload')])
  })
})
