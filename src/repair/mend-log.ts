import { danglingPreset } from '../rules/problems/dangling-preset.ts'
import { phrase } from '../text/phrase.ts'
import { notMerged } from './copy-notes.ts'
import { reassemble } from './reassemble.ts'
import { mendRounds } from './rounds.ts'
import { spoiltBy } from './spoilt.ts'
import { appendSafeguards, applyAndDiagnose, type MendOptions, type RepairState, withNotes } from './state.ts'

const noProgress = phrase<{ code: string }>('mend/no-progress', ({ code }) => ({
  en: `This tool cannot mend ${code} here, so it is left as it is.`,
  zh: `本工具无法修复此处的 ${code}，因此保持原样。`,
}))

const leftDamaged = phrase('mend/left-damaged', () => ({
  en: 'No event can be edited while the log is damaged, and --only leaves the damage.',
  zh: '日志损坏时无法修改任何事件，而 --only 没有包含这处损坏。',
}))

async function applyMends(state: RepairState): Promise<RepairState> {
  const { round, mends, abandoned, wanted } = await mendRounds(state.round, state.wanted)
  const notes = new Map(mends.flatMap(({ note }) => (note ? [[JSON.stringify(note), note] as const] : [])))
  const left = new Set(round.verdict.hits.filter((hit) => abandoned.has(hit)).map(({ code }) => code))
  const hits = round.verdict.hits.map((hit) => (abandoned.has(hit) ? { ...hit, remedy: undefined } : hit))
  return withNotes(
    {
      ...state,
      round: { ...round, verdict: { ...round.verdict, hits } },
      wanted,
    },
    [...notes.values(), ...Array.from(left, (code) => noProgress({ code }))],
    mends.filter(({ fromBridge }) => !fromBridge).map(({ code }) => code),
  )
}

/** The preset that the user chose may be wider than the old one. */
function withChosenAccess(state: RepairState): RepairState {
  const isChosen = state.bench.around.preset && state.applied.includes(danglingPreset.code)
  return isChosen ? { ...state, bounds: { ...state.bounds, ceiling: undefined } } : state
}

/** The last stages: the mends that are left, the safeguards for a resume, and the encoding of the root. */
export async function finish(start: RepairState): Promise<RepairState> {
  const state = await appendSafeguards(withChosenAccess(await applyMends(start)))
  const { log } = state.round
  return log.file.encoding === state.bench.encoding || log.isOriginal
    ? state
    : applyAndDiagnose(state, [{ kind: 'rewrite' }])
}

/** What comes between the reassembly of a log and its mends. */
type Merge = (state: RepairState) => Promise<RepairState>

async function runAllStages(
  start: RepairState,
  options: MendOptions,
  rescues: boolean,
  merge?: Merge,
): Promise<RepairState> {
  const { state, isWhole } = await reassemble(start, options, rescues)
  if (isWhole) return finish(merge ? await merge(state) : state)
  return withNotes(state, start.round.mends.length > 0 ? [leftDamaged()] : [])
}

/** Takes one log from its first diagnosis to the state that is put to the gate. */
export async function mendLog(start: RepairState, options: MendOptions, merge?: Merge): Promise<RepairState> {
  const state = await withOrWithoutRescues(start, options, merge)
  const isWorse = spoiltBy(state.first, state.round) || !state.round.verdict.opens
  if (!isWorse || !state.applied.includes('from-copy')) return state
  return withNotes(await withOrWithoutRescues(start, options), [notMerged()])
}

async function withOrWithoutRescues(start: RepairState, options: MendOptions, merge?: Merge): Promise<RepairState> {
  const state = await runAllStages(start, options, true, merge)
  const { round, first } = state
  // A line that decoded wrongly can be beyond mending, and then the log is better off without the rescued lines.
  const isSpoilt = round.log.ledger.unverified.length > 0 && (spoiltBy(first, round) || !round.verdict.opens)
  return isSpoilt ? runAllStages(start, options, false, merge) : state
}
