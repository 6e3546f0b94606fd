// Each fast path against the slow one that it stands in for.
import { expect, test } from 'vitest'
import { editMember } from '../fixtures/builder/edits.ts'
import { writeLog } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { richStory, Story } from '../fixtures/builder/story.ts'
import { exportSession } from '../src/index.ts'
import { isDict } from '../src/json.ts'
import { printOf } from '../src/log/replay/print.ts'
import { migrationSchemas } from '../src/log/shape/migration.ts'
import { v3RowSchemas, v4Schemas } from '../src/log/shape/modern.ts'
import { quickPass } from '../src/log/shape/quick-pass.ts'
import { resumeSchemas } from '../src/log/shape/resume.ts'
import { sessionSchemas } from '../src/log/shape/session.ts'
import { scratch } from './support/harness.ts'

function* editedEvents(format: number, each: number): Generator<any> {
  const random = new Random(format)
  for (const event of richStory(format).events) {
    for (let edit = 0; edit < each && event.type !== 'assistant/chunk'; edit++) {
      const copy = structuredClone(event)
      if (edit > 0) editMember(copy, random)
      yield JSON.parse(JSON.stringify(copy))
    }
  }
}

test.each([0, 1, 2, 3, 4])('the quick pass lets nothing through that a schema of v%i refuses', (format) => {
  const older = format <= 2 ? [migrationSchemas(format, true)] : [resumeSchemas(format), v3RowSchemas()]
  const layers = [sessionSchemas(format), v4Schemas(format), ...older]
  const counts = { passed: 0, refused: 0 }
  for (const { type, data } of editedEvents(format, 60)) {
    for (const schema of layers.flatMap((layer) => layer(type) ?? [])) {
      const [quick, real] = [quickPass(schema)(data), schema.safeParse(data).success]
      if (quick && !real) expect.fail(`${type} ${JSON.stringify(data)}`)
      if (quick) counts.passed++
      if (!real) counts.refused++
    }
  }
  expect(Math.min(counts.passed, counts.refused)).toBeGreaterThan(500)
})

test('two values have the same print just if they are the same JSON', () => {
  const values = [
    ...editedEvents(4, 60),
    [[], 1],
    [[1]],
    ['1'],
    [1],
    { a: 1, b: 2 },
    { a: 2, b: 1 },
    { b: 2, a: 1 },
    {},
    [],
  ]
  const withSortedKeys = (_key, value) =>
    isDict(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value
  const canonicalJson = (value) => JSON.stringify(value, withSortedKeys)
  const pairs = new Set(values.map((value) => `${printOf(value)} ${canonicalJson(value)}`))
  expect(new Set(values.map((value) => printOf(value))).size).toBe(pairs.size)
  expect(new Set(values.map(canonicalJson)).size).toBe(pairs.size)
})

test.each(['', 'x'])('an export that is written in pieces cuts no character in two', async (shift) => {
  const home = scratch()
  const words = shift + '🙂'.repeat(300_000)
  writeLog(home, new Story(4, 'session-long').turn(words, 'Noted.'))
  const pieces: Buffer[] = []
  await exportSession('long', { home, write: async (text) => void pieces.push(Buffer.from(text)) })
  expect([pieces.length > 2, Buffer.concat(pieces).includes(words)]).toEqual([true, true])
})
