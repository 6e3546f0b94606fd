import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { type TestContext, test } from 'node:test'
import { isDeepStrictEqual } from 'node:util'
import { withBadSectors } from '../fixtures/builder/bad-sector.ts'
import { linesOf, put, unpacked, wordsOf, writeLog } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { type Log, randomStory, Story } from '../fixtures/builder/story.ts'
import { backup, hasErrors, type Outcome, repair } from '../src/index.ts'
import { hostFrame, hostFrames } from './frames.ts'
import { caseNumbers, emptyHome, logsIn, PRESETS, readWithHost, refusalsIn } from './host.ts'
import { judgeHome } from './real-host.ts'
import { CORPUS_FOR_THE_PACKAGES, FOR_THE_PACKAGES, logsForThePackages, testOn } from './real-logs.ts'
import { randomWounds, type Wound, wounded } from './wounds.ts'

/** A disk fails a page at a time, so we do not probe for good bytes between two bad ranges that are closer than that. */
function betweenBadSectors(wounds: Wound[]): Wound[] {
  const bad = wounds.filter(({ kind }) => kind === 'unreadable')
  const removed = wounds.reduce((sum, { kind, start, end }) => sum + (kind === 'remove' ? end - start : 0), 0)
  return bad.flatMap((a) =>
    bad
      .filter((b) => b.start > a.end && b.start - a.end < 4096 + removed)
      .map((b) => ({ ...a, start: a.end, end: b.start })),
  )
}

const isMessage = ({ type, data }: any) =>
  type === 'assistant/message' || (type === 'user/message' && data.source.kind === 'user')
const inRanges = (ranges: Outcome['lost'], seq: number) =>
  ranges.some(([first, last]) => seq >= first && seq <= (last ?? seq))

/** Which original events are in the repaired log. Times and types identify them, since seqs may have moved. */
function survivors(healthy: Log, repaired: any[], { invented, dropped, lost }: Outcome): string | undefined {
  const stored = repaired.filter(({ seq }) => !inRanges(invented, seq))
  const claimed = healthy.events.filter(({ seq }) => !inRanges(lost, seq) && !inRanges(dropped, seq))
  return stored.length === claimed.length
    ? undefined
    : `${stored.length} stored events are left, and the report accounts for ${claimed.length}`
}

function judgeLosses(
  healthy: Log,
  intact: any[],
  repaired: any[],
  outcome: Outcome,
  endRemoved: boolean,
): string | undefined {
  const wronglyLost = intact.find(({ seq }) => inRanges(outcome.lost, seq))
  if (wronglyLost) return `seq ${wronglyLost.seq} is in an intact frame and is reported lost`
  const kept = new Map(repaired.filter(isMessage).map((event) => [(event.data.message ?? event.data).id, event]))
  const gone = intact
    .filter(isMessage)
    .find(
      (event) => !isDeepStrictEqual(wordsOf([kept.get((event.data.message ?? event.data).id) ?? {}]), wordsOf([event])),
    )
  if (gone) return `the message at seq ${gone.seq} did not survive`
  // Where whole frames were removed from the end, nothing in the file shows that they ever were there.
  return endRemoved && !outcome.lost.some(([, last]) => last === null)
    ? undefined
    : survivors(healthy, repaired, outcome)
}

test('a flipped bit anywhere in a frame of up to 2 KB costs nothing', async (t) => {
  const random = new Random(1)
  const story = new Story(4, 'session-flip').preset('read-only')
  for (const bytes of [1900, 1]) story.emit('feedback/record', { text: random.bytes(bytes).toString('base64') })
  const frames = [story.header, ...story.events].map((row) => hostFrame(linesOf([row])))
  const every = (index: number) => Array.from({ length: (frames[index]?.length ?? 0) * 8 }, (_, bit) => [index, bit])
  // Every bit of a small frame in the middle and of the last one; some of the header's and of the large one's.
  const flips = [
    ...every(2),
    ...every(5),
    ...random.shuffled(every(0)).slice(0, 100),
    ...random.shuffled(every(4)).slice(0, 20),
  ]
  for (const [index, bit] of flips as [number, number][]) {
    const flipped = Buffer.from(frames[index] as Buffer)
    flipped.writeUInt8(flipped.readUInt8(bit >> 3) ^ (1 << (bit & 7)), bit >> 3)
    const home = emptyHome()
    const file = writeLog(home, story, Buffer.concat(frames.with(index, flipped)))
    const [{ lost, unverified }] = (await repair([file])).sessions as [Outcome]
    assert.deepEqual(
      [lost, unverified, readWithHost(file)],
      [[], [], { header: story.header, events: story.events }],
      `bit ${bit} of frame ${index}`,
    )
  }
  t.diagnostic(`${flips.length} flips; the largest frame has ${frames[4]?.length} bytes`)
})

/** Every third seed takes a real log, and the others a built one. */
async function salvageWounds(t: TestContext, homes: string[], seeds: number[]): Promise<void> {
  const recorded = logsForThePackages(homes).filter(({ header }) => !(header.version === 0 && header.origin))
  const failures: string[] = []
  const messages = { all: 0, salvage: 0, truncation: 0 }
  for (const seed of seeds) {
    const random = new Random(seed)
    const healthy = seed % 3 === 0 ? random.pick(recorded) : randomStory(random, random.int(0, 4), random.int(4, 30))
    const frames = hostFrames(healthy, random)
    const whole = Buffer.concat(frames.map(({ bytes }) => bytes))
    const wounds = randomWounds(whole.length, random)
    const { bytes, unreadable } = wounded(whole, wounds, random)
    const broken = [...wounds, ...betweenBadSectors(wounds)]
    const intact = unpacked(
      frames
        .filter(({ start, end }) => !broken.some((wound) => wound.start < end && wound.end > start))
        .flatMap(({ rows }) => rows),
    )

    const attempt = async (truncateFrames: boolean) => {
      const home = emptyHome()
      const file = writeLog(home, healthy, bytes)
      const options = {
        home,
        host: seed % 2 && healthy.header.version === 0 ? 'v0' : 'v4',
        presets: PRESETS,
        cwd: healthy.header.cwd,
        truncateFrames,
      }
      const report = await withBadSectors(file, unreadable, () => repair([healthy.header.id], options))
      const outcome = report.sessions[0] as Outcome
      return { home, report, outcome, events: outcome.error ? [] : readWithHost(file).events }
    }
    const cut = await attempt(true)
    const [cutRefused] = cut.outcome.error ? [] : await refusalsIn(cut.home)
    const { home, report, outcome, events } = await attempt(false)
    const endRemoved = wounds.some(({ kind, end }) => kind === 'remove' && end === whole.length)
    const left = outcome.error?.message ?? (hasErrors(report) ? outcome.findings[0]?.message : undefined)
    const failure =
      left ??
      (await refusalsIn(home))[0] ??
      judgeLosses(healthy, intact, events, outcome, endRemoved) ??
      (cutRefused && `after a cut: ${cutRefused}`)
    if (failure)
      failures.push(
        `case ${seed}, ${JSON.stringify(wounds)} of ${whole.length}, v${healthy.header.version}, lost ${JSON.stringify(outcome.lost)}: ${failure}`,
      )
    const ids = new Set(healthy.events.filter(isMessage).map(({ data }) => (data.message ?? data).id))
    const kept = (all: any[]) =>
      all.filter((event) => isMessage(event) && ids.has((event.data.message ?? event.data).id)).length
    messages.all += ids.size
    messages.salvage += kept(events)
    messages.truncation += kept(cut.events)
  }
  const share = (count: number) => `${((100 * count) / messages.all).toFixed(1)}%`
  t.diagnostic(
    `${seeds.length} logs, ${messages.all} messages: salvage keeps ${share(messages.salvage)}, truncation ${share(messages.truncation)}`,
  )
  assert.deepEqual(failures, [])
}

const TITLE = 'salvage keeps every message in an intact frame, and reports exactly what was lost'
test(TITLE, (t) => salvageWounds(t, FOR_THE_PACKAGES, caseNumbers(150)))
testOn(CORPUS_FOR_THE_PACKAGES, `corpus: ${TITLE}`, (t) =>
  salvageWounds(
    t,
    CORPUS_FOR_THE_PACKAGES,
    caseNumbers(150).filter((seed) => seed % 3 === 0),
  ),
)

/** The person's and the model's messages, in order, each with its id and its words. */
const messagesIn = (events: any[]) =>
  events.filter(isMessage).map((event) => JSON.stringify([(event.data.message ?? event.data).id, wordsOf([event])]))

interface Trial {
  /** The real host migrates each session after the copy was taken. */
  migrated?: boolean
  /** A repair with no copy, and a turn of the real host, come between the damage and the repair with the copy. */
  later?: boolean
}

/** Copies a home of seeded logs, wounds each log, and repairs the home from the copy. */
async function restoreFromCopy(t: TestContext, seeds: number[], { migrated, later }: Trial): Promise<void> {
  const home = emptyHome()
  const recorded = logsForThePackages(FOR_THE_PACKAGES).filter(
    ({ header, events }) =>
      !header.parentSession &&
      (!migrated || header.version < 4) &&
      !events.some((event) => /^(subagent|team)\//.test(event.type) || JSON.stringify(event).includes('attachmentId')),
  )
  for (const seed of seeds) {
    const random = new Random(seed)
    const real = random.pick(recorded)
    const log: Log =
      seed % 3 === 0
        ? JSON.parse(JSON.stringify(real).replaceAll(real.header.id, `$&-${seed}`))
        : randomStory(random, random.int(0, migrated ? 3 : 4), random.int(4, 30), `-${seed}`)
    writeLog(home, log, Buffer.concat(hostFrames(log, random).map(({ bytes }) => bytes)))
  }
  const options = { home, host: 'v4', presets: PRESETS }
  const copy = emptyHome('copy')
  await backup(copy, options)
  // A repair that finds the backup by itself loses nothing, and would leave the later one nothing to do.
  if (later) await backup(undefined, { ...options, forget: true })
  const ids = [...logsIn(home).keys()]
  const read = (dir: string) =>
    new Map([...logsIn(dir)].map(([id, file]) => [id, messagesIn(readWithHost(file).events)]))
  const held = read(copy)
  const hostTurn = async () => {
    const keep = emptyHome('after-turn')
    const { sessions } = await judgeHome(home, { ids, keep })
    assert.deepEqual(
      [sessions.length, sessions.flatMap(({ id, continues, error }) => (continues ? [] : `${id}: ${error}`))],
      [ids.length, []],
    )
    // The copy alone has to do it, so no older generation stays.
    fs.rmSync(path.join(home, 'sessions'), { recursive: true })
    for (const file of logsIn(keep).values()) put(path.join(home, path.relative(keep, file)), fs.readFileSync(file))
  }
  if (migrated) await hostTurn()
  for (const [index, file] of [...logsIn(home).values()].entries()) {
    const random = new Random(index)
    const whole = migrated
      ? Buffer.concat(hostFrames(readWithHost(file), random).map(({ bytes }) => bytes))
      : fs.readFileSync(file)
    // A bad sector and a zeroed one take the same events.
    const wounds = randomWounds(whole.length, random).map(
      (wound): Wound => ({ ...wound, kind: wound.kind === 'unreadable' ? 'zero' : wound.kind }),
    )
    put(file, wounded(whole, wounds, random).bytes)
  }
  let added = new Map<string, string[]>()
  if (later) {
    for (const [id, file] of logsIn(copy)) await repair([id], { ...options, cwd: readWithHost(file).header.cwd })
    const salvaged = read(home)
    await hostTurn()
    added = new Map([...read(home)].map(([id, all]) => [id, all.slice(salvaged.get(id)?.length)]))
  }
  const { sessions } = await repair([], { ...options, from: later ? [copy] : [] })
  const now = read(home)
  const failures: string[] = []
  let [all, back] = [0, 0]
  for (const [id, messages] of held) {
    const expected = [...messages, ...(added.get(id) ?? [])]
    const found = now.get(id) ?? []
    const missing = messages.filter((message) => !found.includes(message)).length
    all += messages.length
    back += messages.length - missing
    if (
      !isDeepStrictEqual(
        found.filter((message) => expected.includes(message)),
        expected,
      )
    )
      failures.push(`${id} lacks ${missing}: ${JSON.stringify(sessions.find((outcome) => outcome.id === id))}`)
  }
  t.diagnostic(`${ids.length} logs, ${all} messages in the copy: ${back} are in the repaired home`)
  assert.deepEqual(failures, [])
  await hostTurn()
}

test('from a copy: every message that it held comes back, and the real host continues every session', (t) =>
  restoreFromCopy(t, caseNumbers(40), {}))
test('from a copy: the same after a lossy repair and another turn', (t) =>
  restoreFromCopy(t, caseNumbers(12), { later: true }))
test('from a copy: the same after the host has migrated the session', (t) =>
  restoreFromCopy(t, caseNumbers(12), { migrated: true }))
