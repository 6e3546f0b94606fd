import fs from 'node:fs'
import { hostFrame } from '../conformance/frames.ts'
import { judgeHome } from '../conformance/real-host.ts'
import { linesOf, logPath, put, writeCache, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { Story } from '../fixtures/builder/story.ts'
import { KEY } from '../test/support/secrets.ts'
import { generate } from './generate.ts'
import { grow, hostWritten } from './grow.ts'

const MB = 1_000_000
const [name, home, amount] = process.argv.slice(2) as [string, string, string]
const size = Number(amount)
const start = (id = 'session-large') => new Story(0, id).preset('workspace-write')
const coding = hostWritten('long-coding')
const junk = (bytes: Buffer) => put(logPath(home, start().header), bytes)

/** Puts a key into every tool result, so that `scrub` has a frame to rewrite in each step. */
function leak(row: any): void {
  if (row.type === 'tool/result') row.data.message.content[0].text += ` ${KEY}`
}

/** Gives the first `count` tool calls other arguments than their message announced, which a repair mends in place. */
function mismatching(count: number): (row: any) => void {
  return (row) => {
    leak(row)
    if (row.type === 'tool/call' && count-- > 0) row.data.arguments = '{"other":true}'
  }
}

const HOMES: Record<string, () => unknown> = {
  small: () => grow(home, 'session-small', hostWritten('chat')),
  large: () => grow(home, 'session-large', coding, { bytes: size * MB }),
  'one-frame': () => grow(home, 'session-large', coding, { bytes: size * MB, oneFrame: true }),
  leaky: () => grow(home, 'session-large', coding, { bytes: size * MB, edit: leak }),
  async upgraded() {
    generate(`${home}-v0`, start(), size * MB)
    await judgeHome(`${home}-v0`, { keep: home, upTo: 'resumes' })
    fs.rmSync(`${home}-v0`, { recursive: true })
  },
  v0: () => generate(home, start(), size * MB),
  many() {
    const sources = ['tools', 'goal', 'long-coding', 'killed-then-resumed', 'chat', 'compaction'].map(hostWritten)
    for (let n = 0; n < size; n++) grow(home, `session-${n}`, sources[n % sources.length] as typeof coding)
  },
  'faulty-sessions'() {
    const ids = Array.from({ length: size }, (_, n) => `session-${n}`)
    for (const id of ids) {
      grow(home, id, coding, { bytes: 30_000, edit: mismatching(1) })
      writeCache(home, { header: { ...coding.header, id }, events: [] }, 'A title', 20)
    }
    writeWorkspace(home, coding.header.cwd, ids)
  },
  'one-fault': () => grow(home, 'session-large', coding, { bytes: size * MB, edit: mismatching(1) }),
  faults: () => grow(home, 'session-large', coding, { bytes: 10 * MB, edit: mismatching(size) }),
  'long-line'() {
    const fault = mismatching(1)
    const text = new Random(1)
      .bytes(0.75 * size * MB)
      .toString('base64')
      .replace(/.{79}/g, '$&\n')
    const { seq } = coding.batches.flat().find(({ type }) => type === 'tool/result')
    const edit = (row: any): void => {
      fault(row)
      if (row.seq === seq) row.data.message.content[0].text = text
    }
    grow(home, 'session-large', coding, { edit })
  },
  team() {
    const lead = start('session-lead')
    generate(home, lead.spawn('member', 'reviewer'), size * MB)
    writeLog(home, lead)
  },
  'random bytes': () => junk(new Random(1).bytes(size * MB)),
  'frame magics': () => junk(Buffer.alloc(size * MB, Buffer.from([0x28, 0xb5, 0x2f, 0xfd]))),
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

await HOMES[name]?.()
