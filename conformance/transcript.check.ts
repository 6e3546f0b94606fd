import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import zlib from 'node:zlib'
import { writeLog } from '../fixtures/builder/files.ts'
import { NOT_STARTED_TEXT } from '../src/log/drafts.ts'
import { HOST_TYPES } from '../src/log/vocabulary.ts'
import { KEYS, WORDS } from '../src/transcript/redact/allow-list.ts'
import { codesOf, dsh } from '../test/support/run.ts'
import { damagedHomes, damagedRecordings } from './damaged.ts'
import { emptyHome } from './host.ts'
import { folderOf, HEALTHY, logsOf, testOn } from './real-logs.ts'

/** The names and the text of all files, with every frame that decodes decoded. */
function textIn(home: string): string {
  return fs
    .readdirSync(home, { recursive: true, encoding: 'utf8' })
    .map((name) => {
      if (fs.statSync(path.join(home, name)).isDirectory()) return ''
      const bytes = fs.readFileSync(path.join(home, name))
      const texts = [name, name.endsWith('.zstd') ? '' : bytes.toString()]
      for (let at = bytes.indexOf('28b52ffd', 'hex'); at >= 0; at = bytes.indexOf('28b52ffd', at + 1, 'hex')) {
        try {
          texts.push((zlib as any).zstdDecompressSync(bytes.subarray(at)).toString())
        } catch {}
      }
      return texts.join('\n')
    })
    .join('\n')
}

const wordsIn = (text: string) => new Set(text.match(/\p{Script=Han}|\p{L}[\p{L}\p{N}]{3,}/gu))
/** A lone surrogate is a fault, so `redact` keeps its escape. */
const OURS = wordsIn(
  `${[...KEYS, ...WORDS, ...HOST_TYPES].join(' ')} ${NOT_STARTED_TEXT} true false null sessions jsonl zstd forked ud83d`,
)

async function keepsCodesAndNoWords(home: string): Promise<void> {
  const out = emptyHome()
  const diagnosis = await dsh(home, 'doctor', '--host', 'v4')
  assert.equal((await dsh(home, 'redact', diagnosis.sessions[0].id, '--out', out)).exit, 0)
  assert.deepEqual(codesOf(await dsh(out, 'doctor', '--host', 'v4')), codesOf(diagnosis))
  const left = wordsIn(textIn(path.join(out, 'sessions')))
  const source = [...wordsIn(textIn(home))].filter((word) => !OURS.has(word))
  assert.ok(source.length > 20)
  assert.deepEqual(
    source.filter((word) => left.has(word)),
    [],
  )
}

test('each fault in a recorded log has the same codes after redact, and none of its words', async (t) => {
  for (const { name, log } of damagedRecordings()) {
    const home = emptyHome('damaged')
    writeLog(home, log)
    await t.test(name, () => keepsCodesAndNoWords(home))
  }
})

testOn(
  ['corpus/damaged'],
  'corpus/damaged: each home has the same codes after redact, and none of its words',
  async (t) => {
    for (const { name, folder } of damagedHomes()) await t.test(name, () => keepsCodesAndNoWords(folder))
  },
)

for (const name of HEALTHY) {
  testOn([name], `${name}: every session has the same findings after redact`, async () => {
    const home = folderOf(name)
    const findings = ({ findings: all }: any) =>
      // A redacted home has no images.
      all
        .filter(({ code }) => code !== 'broken-attachment')
        .map(({ code, severity, seq, count }) => ({ code, severity, seq, count }))
    const { sessions: originals } = await dsh(home, 'doctor', '--host', 'v4')
    assert.ok(originals.length > 0)
    for (const session of originals) {
      const out = emptyHome()
      const { sessions } = await dsh(home, 'redact', session.path, '--out', out)
      const [after] = (await dsh(out, 'doctor', sessions[0].redactedId, '--host', 'v4')).sessions
      assert.deepEqual([after.events, findings(after)], [session.events, findings(session)], session.id)
    }
  })
}

for (const [first, middle, last] of [
  ['recorded/v0', 'recorded/v1', 'recorded/v2'],
  ['corpus/host-v0', 'corpus/host-v2', 'corpus/host-v3'],
] as const)
  testOn(
    [first, middle, last],
    `recall and export give the same conversation in ${first}, ${middle} and ${last}`,
    async () => {
      for (const { id } of logsOf(last).map(({ header }) => header)) {
        const read = async (name: string) => {
          const home = folderOf(name)
          return [(await dsh(home, 'recall', id, '--rounds', '99')).rounds, (await dsh(home, 'export', id)).content]
        }
        const oldest = await read(first)
        assert.ok(oldest[0].length > 0 && oldest[1].includes('### User'))
        for (const name of [middle, last]) assert.deepEqual(await read(name), oldest, `${id} in ${name}`)
      }
    },
  )
