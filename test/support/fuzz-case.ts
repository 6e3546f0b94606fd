import assert from 'node:assert/strict'
import fs from 'node:fs'
import { logPath, put, readLog, wordsOf } from '../../fixtures/builder/files.ts'
import { mutant } from '../../fixtures/builder/fuzz.ts'
import { Random } from '../../fixtures/builder/random.ts'
import { readPieces } from '../../src/frames/read.ts'
import { ByteSource } from '../../src/frames/source.ts'
import { doctor, exportSession, recall, repair, SurgeonError, undo } from '../../src/index.ts'
import { problemFor } from '../../src/rules/catalogue.ts'
import { snapshot } from './run.ts'

/** A refusal is an answer. Any other exception is a crash. */
export function refused(error: unknown): undefined {
  if (error instanceof SurgeonError && error.exitCode === 2) return undefined
  throw error
}

function checkWalker(bytes: Buffer): void {
  let reached = 0
  for (const piece of readPieces(ByteSource.of(bytes), 'zstd', { start: 0, end: bytes.length })) {
    assert.equal(piece.kind === 'bad' ? piece.start : piece.offset, reached, 'each byte is in one piece')
    reached = piece.kind === 'bad' ? piece.end : (piece.frameEnd ?? reached)
  }
  assert.equal(reached, bytes.length)
}

const saidIn = (events: any[]) =>
  wordsOf(
    events.filter(
      ({ data }) =>
        Array.isArray((data?.message ?? data)?.content) &&
        (data.message ?? data).content.every((block) => typeof (block?.text ?? '') === 'string' && block),
    ),
  )

/** Puts one mutated log through the frame walker, the readers and `repair`. Returns what became of it. */
export async function fuzzCase(seed: number, home: string): Promise<'unchanged' | 'mended' | 'improved' | 'refused'> {
  const random = new Random(seed)
  const { header, bytes, plain, log } = mutant(random)
  if (!plain) checkWalker(bytes)
  fs.rmSync(home, { recursive: true, force: true })
  const file = put(logPath(home, header, plain), bytes)
  const options = { home, host: header.version === 0 && random.chance(0.3) ? 'v0' : 'v4' }
  await (seed % 2 ? exportSession(file) : recall(file)).catch(refused)
  const [before] = (await doctor([], options)).sessions
  const original = snapshot(home)

  const repairing = { ...options, cwd: header.cwd, truncateFrames: random.chance(0.15) }
  const report = await repair([file], repairing).catch(refused)
  if (!report?.operation) {
    assert.deepEqual(snapshot(home), original)
    return report && !report.sessions[0]?.error ? 'unchanged' : 'refused'
  }
  const { sessions } = await doctor([], options)
  const errors = (session: any) =>
    session.findings.filter(({ severity }) => severity === 'error').map(({ code }) => code)
  assert.ok(!before?.opens || sessions.every(({ opens }) => opens), 'a log that opened still opens')
  const left = sessions.flatMap(errors)
  assert.deepEqual(
    // A cut can uncover an older route or preset, which only the user can replace.
    left.filter((code) => !errors(before).includes(code) && !before?.damage && !problemFor(code)?.needsChoice),
    [],
    'no error is added',
  )
  if (
    log &&
    !repairing.truncateFrames &&
    !errors(before).includes('seq-gap') &&
    !errors(before).includes('bad-row') &&
    fs.existsSync(file)
  ) {
    const kept = JSON.stringify(readLog(file).events)
    for (const words of saidIn(log.events))
      assert.ok(kept.includes(JSON.stringify(words).slice(1, -1)), `"${words}" is kept`)
  }
  await undo(undefined, options)
  assert.deepEqual(snapshot(home), original)
  return left.length === 0 ? 'mended' : 'improved'
}
