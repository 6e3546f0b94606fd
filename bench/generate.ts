// Logs in the shape that the v0 host writes: small frames of a few rows, packed deltas, and no content size.
import fs from 'node:fs'
import path from 'node:path'
import { hostFrame } from '../conformance/frames.ts'
import { linesOf, logPath, packed } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { ROUTE, resultMessage, type Story } from '../fixtures/builder/story.ts'

const vocabulary = new Random(0)
const WORDS = Array.from({ length: 3000 }, () => ` ${vocabulary.int(36, 36 ** vocabulary.int(2, 5)).toString(36)}`)

/** Yields the batches of one session, for as many turns as are asked for. */
class Writer {
  private readonly story: Story
  private readonly random: Random
  private flushed = 0

  constructor(story: Story, seed: number) {
    this.story = story
    this.random = new Random(seed)
  }

  *turn(turn: number): Generator<any[]> {
    const { story, random } = this
    const message = story.queue(this.words(20).join(''))
    story.emit('turn/start', { turn })
    story.emit('agent/inbox/spliced', { target: 'next-turn', start: 0, removedCount: 1, inserted: [] })
    yield this.batch()
    for (let step = 1; step <= 4; step++) {
      const at = { turn, step }
      story.emit('step/start', at)
      if (step === 1) story.emit('user/message', message, { surfaceOp: 'append' })
      if (step === 1 && turn === 1)
        story.emit('request/header', { header: { config: ROUTE, system: this.words(200).join('') }, reason: 'initial' })
      yield this.batch()
      const id = `call_${random.bytes(12).toString('hex')}`
      const call = step < 4 ? { type: 'tool-call', id, name: 'bash' } : undefined
      const block = yield* this.reply(at, call)
      if (call) {
        const started = story.emit('tool/call', { ...at, callId: id, name: 'bash', arguments: block.arguments })
        yield this.batch()
        const result = resultMessage(0, `m${started}`, id, this.words(random.int(10, 1500)).join(''))
        story.emit('tool/result', { ...at, message: result }, { sourceEventSeqs: [started], surfaceOp: 'append' })
      }
      story.emit('step/end', at)
      yield this.batch()
    }
    story.emit('turn/end', { turn, reason: { kind: 'completed' } })
    yield this.batch()
  }

  private *reply(at: object, call: object | undefined): Generator<any[], any> {
    const { story, random } = this
    const sourceEventSeqs: number[] = []
    const chunk = (one: object) => sourceEventSeqs.push(story.emit('assistant/chunk', { ...at, chunk: one }))
    const content: any[] = []
    for (const [index, base] of [{ type: 'reasoning' }, call ?? { type: 'text' }].entries() as any) {
      const pieces = this.words(random.int(20, 110))
      chunk({ type: 'block-start', index, blockType: base.type })
      for (const [count, piece] of pieces.entries()) {
        chunk(
          base.id
            ? { type: 'tool-call-delta', index, id: base.id, name: base.name, argumentsDelta: piece }
            : { type: `${base.type}-delta`, index, text: piece },
        )
        if (count % 22 === 21) yield this.batch()
      }
      content.push({ ...base, [base.id ? 'arguments' : 'text']: pieces.join('') })
    }
    const usage = { inputTokens: random.int(1000, 90_000), outputTokens: sourceEventSeqs.length }
    for (const [index, block] of content.entries()) chunk({ type: 'block-end', index, block })
    chunk({ type: 'usage', usage })
    chunk({ type: 'finish', reason: { kind: call ? 'tool-calls' : 'stop' } })
    const message = { id: `m${story.nextSeq}`, role: 'assistant', content, source: { kind: 'model', ...ROUTE } }
    story.emit('assistant/message', { ...at, message, usage }, { sourceEventSeqs, surfaceOp: 'append' })
    return content[1]
  }

  private words(count: number): string[] {
    return Array.from({ length: count }, () => WORDS[Math.floor(this.random.next() ** 3 * WORDS.length)] as string)
  }

  /** The events since the last batch. The story keeps only its last, to know the next seq. */
  private batch(): any[] {
    const rows = packed(this.story.events.slice(this.flushed))
    this.story.events = this.story.events.slice(-1)
    this.flushed = 1
    return rows
  }
}

/** Writes the story's log, with `bytes` of JSON. */
export function generate(home: string, story: Story, bytes: number): void {
  const file = logPath(home, story.header)
  fs.mkdirSync(path.dirname(file), { recursive: true })
  const fd = fs.openSync(file, 'w')
  fs.writeFileSync(fd, hostFrame(linesOf([story.header])))
  const writer = new Writer(story, 1)
  for (let turn = 1, total = 0; total < bytes; turn++) {
    for (const rows of writer.turn(turn)) {
      const lines = Buffer.from(linesOf(rows))
      fs.writeFileSync(fd, hostFrame(lines))
      total += lines.length
    }
  }
  fs.closeSync(fd)
}
