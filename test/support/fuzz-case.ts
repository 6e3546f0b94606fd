import assert from 'node:assert/strict'
import fs from 'node:fs'
import { logPath, put, readLog, wordsOf } from '../../fixtures/builder/files.ts'
import { mutant } from '../../fixtures/builder/fuzz.ts'
import { Random } from '../../fixtures/builder/random.ts'
import { readPieces } from '../../src/frames/read.ts'
import { ByteSource } from '../../src/frames/source.ts'
import { doctor, exportSession, type Outcome, recall, repair, SurgeonError, undo } from '../../src/index.ts'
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

/** Whatever was said in these events is still in the log or in a branch that was split off, or the report names its event as lost or dropped. */
function checkWords(events: any[], files: string[], { lost, dropped }: Outcome): void {
  const kept = JSON.stringify(files.map((file) => readLog(file).events))
  const announced = [...lost, ...dropped]
  for (const event of events) {
    const isAnnounced = announced.some(([first, last]) => event?.seq >= first && event.seq <= (last ?? event.seq))
    for (const words of isAnnounced ? [] : saidIn([event]))
      assert.ok(
        kept.includes(JSON.stringify(words).slice(1, -1)),
        `"${words}" is kept, or seq ${event.seq} is announced`,
      )
  }
}

/** Puts one mutated log through the frame walker, the readers and `repair`. Returns what became of it. */
export async function fuzzCase(seed: number, home: string): Promise<'unchanged' | 'mended' | 'improved' | 'refused'> {
  const random = new Random(seed)
  const { header, bytes, plain, intact } = mutant(random)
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
  const outcome = report.sessions[0] as Outcome
  const files = sessions.map(({ path }) => path)
  checkWords(intact, files, outcome)
  await undo(undefined, options)
  assert.deepEqual(snapshot(home), original)
  return left.length === 0 ? 'mended' : 'improved'
}
