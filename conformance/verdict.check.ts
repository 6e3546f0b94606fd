import assert from 'node:assert/strict'
import { editLog } from '../fixtures/builder/edits.ts'
import { writeLog } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import type { Log } from '../fixtures/builder/story.ts'
import { doctor, type Finding } from '../src/index.ts'
import { caseNumbers, emptyHome, judge, loadOnV0, refusal } from './host.ts'
import { smallLogsOf, testOn } from './real-logs.ts'

interface Judge {
  name: string
  host: string
  recorded: string[]
  corpus: string[]
  formats: number[]
  ask(home: string, file: string, log: Log): Promise<string | undefined>
}

const JUDGES: Judge[] = [
  {
    name: 'v0 logs on the v0 storage layer',
    host: 'v0',
    recorded: ['v0-early'],
    corpus: ['host-v0', 'recorded-v0'],
    formats: [0],
    ask: (home, _, log) => loadOnV0(home, log.header.id),
  },
  {
    name: 'v0 to v2 logs through the migrations to v3',
    host: 'v3',
    recorded: ['v0', 'v0-early', 'v1', 'v2'],
    corpus: ['host-v0', 'host-v1', 'host-v2', 'recorded-v0', 'recorded-v2-v4'],
    formats: [0, 1, 2],
    ask: (_, file) => refusal(async () => judge.toV3(await judge.toV2(judge.readRows(file)))),
  },
  {
    name: 'stored v3 logs on the v3 relationship rules',
    host: 'v4',
    recorded: ['v3'],
    corpus: ['host-v3', 'recorded-v2-v4'],
    formats: [3],
    ask: (_, file) => refusal(() => judge.restoreV3(judge.readRows(file))),
  },
]

const NOT_IN_THE_JUDGE = /^(session-shape|v4-shape) |^(title|request|duplicate)$/

/** Where we differ from the judge on purpose. docs/verdicts.md gives the same list. */
const DELIBERATE: { reason: string; holds(host: string, ours: Finding[], theirs: string | undefined): boolean }[] = [
  {
    reason:
      'we open it: the judge reads v3 strictly, where the host drops a bad row and what follows if no turn ends later',
    holds: (host, ours, theirs) => host === 'v4' && theirs !== undefined && ours.some(({ dropsRest }) => dropsRest),
  },
  {
    reason: 'we open it: the step to v4 closes a turn that was left open, or the fault shows only at resume',
    holds: (host, ours, theirs) =>
      host === 'v4' && /does not open expected turn/.test(theirs ?? '') && ours.every(({ blocks }) => !blocks),
  },
  {
    reason: 'we open it: the judge wants an object as the data of a permission event, and the real host does not',
    holds: (host, ours, theirs) =>
      host === 'v4' &&
      /(sandbox\/mode|approval\/policy|permission\/preset) \d+ data must be a JSON object/.test(theirs ?? '') &&
      ours.every(({ blocks }) => !blocks),
  },
  {
    reason: 'we refuse it: the judge runs neither session restore nor the v4 rules',
    holds: (host, ours, theirs) =>
      host !== 'v0' && theirs === undefined && ours.every(({ blocks, rule }) => !blocks || NOT_IN_THE_JUDGE.test(rule)),
  },
]

/** Where our verdict is wrong and has yet to be mended. docs/verdicts.md gives the same list. Each may occur only now and then. */
const KNOWN_MISSES: { reason: string; holds(edit: string, ours: Finding[], theirs: string | undefined): boolean }[] = [
  {
    reason: 'a known miss: we refuse a v2 log whose `turn/end` lacks a member of its envelope, and the host opens it',
    holds: (edit, ours, theirs) =>
      /^v2 turn\/end@\d+ remove /.test(edit) && theirs === undefined && ours.some(({ code }) => code === 'bad-row'),
  },
  {
    reason: 'a known miss: we open a log with a moved chunk, which the migration makes an attempt outside its step',
    holds: (edit, ours, theirs) =>
      / move assistant\/chunk@/.test(edit) &&
      ours.length === 0 &&
      /assistant\/attempt does not match an open/.test(theirs ?? ''),
  },
]
const MOST_KNOWN_MISSES = 0.005

const RUNS = JUDGES.flatMap((one) => [
  { ...one, source: 'recorded', homes: one.recorded.map((name) => `recorded/${name}`), usualCount: 1000 },
  { ...one, source: 'corpus', homes: one.corpus.map((name) => `corpus/${name}`), usualCount: 500 },
])

for (const { name, host, source, homes, usualCount, formats, ask } of RUNS) {
  testOn(homes, `${source}: opens is the host's verdict on randomly edited ${name}`, async (t) => {
    const logs = homes.flatMap(smallLogsOf).filter(({ header }) => formats.includes(header.version))
    const tally = new Map<string, number>()
    const failures: string[] = []
    const seeds = caseNumbers(usualCount)
    for (const seed of seeds) {
      const random = new Random(seed)
      const log = structuredClone(random.pick(logs))
      const edit = editLog(log, random)
      const home = emptyHome()
      const theirs = await ask(home, writeLog(home, log), log)
      const [ours] = (await doctor([], { home, host })).sessions
      const findings = ours?.findings.filter(({ severity }) => severity === 'error') ?? []
      const agreed =
        ours?.opens === (theirs === undefined) ? (ours.opens ? 'both open it' : 'both refuse it') : undefined
      const outcome =
        agreed ??
        DELIBERATE.find(({ holds }) => holds(host, findings, theirs))?.reason ??
        KNOWN_MISSES.find(({ holds }) => holds(`v${log.header.version} ${edit}`, findings, theirs))?.reason
      if (outcome) tally.set(outcome, (tally.get(outcome) ?? 0) + 1)
      else
        failures.push(
          `case ${seed} v${log.header.version} ${edit}: host: ${theirs?.replace(/.* Session: /, '') ?? 'opens'}; we: ${findings.map(({ code, rule }) => `${code} ${rule}`)}`,
        )
    }
    for (const [outcome, count] of tally) t.diagnostic(`${count} ${outcome}`)
    assert.deepEqual(failures, [])
    for (const { reason } of KNOWN_MISSES)
      assert.ok((tally.get(reason) ?? 0) <= Math.ceil(MOST_KNOWN_MISSES * seeds.length), reason)
  })
}
