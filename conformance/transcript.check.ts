import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import zlib from 'node:zlib'
import { NOT_STARTED_TEXT } from '../src/log/drafts.ts'
import { HOST_TYPES } from '../src/log/vocabulary.ts'
import { KEYS, WORDS } from '../src/transcript/redact/allow-list.ts'
import { codesOf, dsh } from '../test/support/run.ts'
import { CORPUS, DAMAGED, emptyHome, HEALTHY, logsIn } from './host.ts'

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
const OURS = wordsIn(
  `${[...KEYS, ...WORDS, ...HOST_TYPES].join(' ')} ${NOT_STARTED_TEXT} true false null sessions jsonl zstd forked`,
)

for (const { name } of DAMAGED) {
  test(`damaged/${name} has the same codes after redact, and none of its words`, async () => {
    const home = path.join(CORPUS, 'damaged', name)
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
  })
}

for (const name of HEALTHY) {
  test(`every session of ${name} has the same findings after redact`, async () => {
    const home = path.join(CORPUS, name)
    const findings = ({ findings: all }: any) =>
      // A redacted home has no images.
      all
        .filter(({ code }) => code !== 'broken-attachment')
        .map(({ code, severity, seq, count }) => ({ code, severity, seq, count }))
    for (const session of (await dsh(home, 'doctor', '--host', 'v4')).sessions) {
      const out = emptyHome()
      const { sessions } = await dsh(home, 'redact', session.path, '--out', out)
      const [after] = (await dsh(out, 'doctor', sessions[0].redactedId, '--host', 'v4')).sessions
      assert.deepEqual([after.events, findings(after)], [session.events, findings(session)], session.id)
    }
  })
}

test('recall and export give the same conversation in host-v0, host-v2 and host-v3', async () => {
  for (const id of logsIn(path.join(CORPUS, 'host-v3')).keys()) {
    const read = async (name: string) => {
      const home = path.join(CORPUS, name)
      return [(await dsh(home, 'recall', id, '--rounds', '99')).rounds, (await dsh(home, 'export', id)).content]
    }
    const oldest = await read('host-v0')
    assert.ok(oldest[0].length > 0 && oldest[1].includes('### User'))
    for (const name of ['host-v2', 'host-v3']) assert.deepEqual(await read(name), oldest, `${id} in ${name}`)
  }
})
