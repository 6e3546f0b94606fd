// Makes one of the benchmark's homes. It has its own process, because a child starts with its parent's peak memory.
import fs from 'node:fs'
import { hostFrame } from '../conformance/frames.ts'
import { linesOf, logPath, put, writeLog } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { Story } from '../fixtures/builder/story.ts'
import { generate, type Shape } from './generate.ts'

const MB = 1_000_000
const [name, home] = process.argv.slice(2) as [string, string]
const start = (id = 'session-large') => new Story(0, id).preset('workspace-write')

function oneLog(shape: Shape): void {
  const sizes = generate(home, start(), shape).sort((a, b) => a - b)
  const at = (share: number) => sizes[Math.floor(sizes.length * share)]
  const stored = (fs.statSync(logPath(home, start().header)).size / MB).toFixed(0)
  console.error(
    `${name}: ${sizes.length} batches, median ${at(0.5)} B, 95th percentile ${at(0.95)} B, ${stored} MB on disk`,
  )
}

const junk = (bytes: Buffer) => put(logPath(home, start().header), bytes)
const magics = (size: number) => junk(Buffer.alloc(size, Buffer.from([0x28, 0xb5, 0x2f, 0xfd])))

const HOMES: Record<string, () => unknown> = {
  small: () => generate(home, start(), { bytes: 50_000 }),
  large: () => oneLog({ bytes: 200 * MB }),
  huge: () => oneLog({ bytes: 2000 * MB }),
  'one-frame': () => oneLog({ bytes: 200 * MB, oneFrame: true }),
  mismatch: () => oneLog({ bytes: 200 * MB, fault: 'mismatch' }),
  unanswered: () => oneLog({ bytes: 200 * MB, fault: 'unanswered' }),
  many() {
    for (let n = 0; n < 2000; n++) generate(home, start(`session-${n}`), { bytes: 50_000 }, n)
  },
  team() {
    const lead = start('session-lead')
    generate(home, lead.spawn('member', 'reviewer'), { bytes: 200 * MB })
    writeLog(home, lead)
  },
  'random bytes 10': () => junk(new Random(1).bytes(10 * MB)),
  'random bytes 100': () => junk(new Random(1).bytes(100 * MB)),
  'frame magics 10': () => magics(10 * MB),
  'frame magics 100': () => magics(100 * MB),
  flip() {
    const story = new Story(4, 'session-flip')
    story.emit('feedback/record', { text: new Random(1).bytes(1900).toString('base64') })
    const [header, frame] = [[story.header], story.events].map((rows) => hostFrame(linesOf(rows))) as [Buffer, Buffer]
    // The search starts twelve bytes before the end and wraps around, so it comes to this bit last.
    frame.writeUInt8(frame.readUInt8(frame.length - 13) ^ 0x80, frame.length - 13)
    console.error(`flip: a frame of ${frame.length} B`)
    writeLog(home, story, Buffer.concat([header, frame]))
  },
}

HOMES[name]?.()
