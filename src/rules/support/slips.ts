import { isCount, isDict, patched } from '../../json.ts'
import { draft } from '../../log/drafts.ts'
import { dataOf, isReplacement, type LogEvent, pluginOf, sourceOf } from '../../log/events.ts'
import type { Slip } from '../../log/replay/turns.ts'
import { type Place, placeOf } from '../../log/rows.ts'
import { type Edit, insert, patchData } from '../../plan/edits.ts'
import type { Check, Watcher } from '../problem.ts'
import type { Report } from '../rule.ts'
import { factsOf, hostErrorFor, type SlipFacts, slipped, unnumberedOpenTurn } from './slip-rules.ts'

type Owner = 'turn-structure' | 'outside-turn' | 'message-shape'

function editsFor(slip: Slip, row: number): Edit[] {
  switch (slip.kind) {
    case 'missing': {
      const reason = slip.type === 'turn/end' ? { reason: { kind: 'interrupted' } } : {}
      return [insert(slip.before, draft(slip.type, { ...slip.position, ...reason }))]
    }
    case 'stray':
      return [{ kind: 'drop', row }]
    case 'mislabelled':
      return [patchData(row, slip.position)]
    case 'misnumbered':
      return [{ kind: 'relabel', row: slip.row, level: slip.level, from: slip.from, to: slip.to }]
    case 'early':
      return [{ kind: 'drop', row: slip.closer.row, why: 'unwanted' }]
    case 'postponed': {
      const event = patched(slip.closer.event, [
        { path: ['data'], value: { ...dataOf(slip.closer.event), ...slip.position } },
      ])
      return [insert(slip.before, { event, movedFrom: slip.closer.seq })]
    }
  }
}

function ownerOf(slip: Slip, event: LogEvent): Owner {
  const { turn, step } = dataOf(event)
  const isBoundary = /^(turn|step)\//.test(event.type)
  if (slip.kind === 'mislabelled' && !isBoundary && (turn === undefined || step === undefined)) return 'message-shape'
  if (slip.kind !== 'early') return 'turn-structure'
  const fromWriter = isBoundary || event.type === 'tool/call' || /^(assistant\/|tool\/result)|-chunks$/.test(event.type)
  return fromWriter && !isReplacement(event) ? 'turn-structure' : 'outside-turn'
}

/** Reports the replay's turn and step slips that belong to `own`: one fault a row, with all of that row's edits. */
export function watchSlips(own: Owner, check: Check, report: Report): Watcher {
  const { replay, format } = check
  /** The two edits that move an early `turn/end` or `step/end` belong to the problem that found it. */
  const early = new Map<number, { owner: Owner; edit: Edit }>()
  /** The latest slip that was reported as a fault of its own. Its consequences are reported as part of it. */
  let last: { owner: Owner; slip: SlipFacts } = {
    owner: 'turn-structure',
    slip: { kind: 'missing', type: '', boundary: '', turn: undefined },
  }

  function look(event: LogEvent, row: number): void {
    const { slips, restarted } = replay.turns
    const news = slips.find((slip) => slip.kind !== 'postponed' && (slip.kind !== 'misnumbered' || slip.jumps))
    // The rest of a turn that is out of place is one fault with its start.
    const repeats = news?.kind === 'mislabelled' && last.slip.kind === 'mislabelled' && row === lastRow + 1
    if (news) last = { owner: ownerOf(news, event), slip: factsOf(news, event) }
    lastRow = row
    const edits = slips.flatMap((slip) => {
      const [edit] = editsFor(slip, row) as [Edit]
      if (slip.kind === 'early') early.set(slip.closer.row, { owner: last.owner, edit })
      const origin = slip.kind === 'postponed' ? early.get(slip.closer.row) : undefined
      if (origin) Object.assign(origin.edit, { why: 'moved' })
      return (origin?.owner ?? (slip.kind === 'misnumbered' && !news ? 'turn-structure' : last.owner)) === own
        ? [edit]
        : []
    })
    if (edits.length === 0) return
    // The steps to v2 and to v4 close such a turn by themselves. The rules of v3, and the step to it, refuse it.
    const isClosedByHost = restarted && slips.every((slip) => slip.kind === 'missing') && !replay.breakInTurn
    if (isClosedByHost && format <= 1) return
    const isUnreadableToV0 =
      format === 0 &&
      event.type === 'turn/end' &&
      isDict(event.data) &&
      !(isCount(dataOf(event).turn) && dataOf(event).turn !== 0)
    report(
      slipped,
      { slip: last.slip, isClosedByHost, isUnreadableToV0, hostError: hostErrorFor(event, check) },
      {
        partOf: !news || last.owner !== own || repeats ? slipped : undefined,
        follows: replay.breakInTurn,
        plugin: pluginOf(sourceOf(event)),
        mend: () => edits,
      },
    )
  }

  let lastRow = -2
  let lastStart: { place: Place; turn: unknown } | undefined
  return {
    on: {
      'turn/start'(event, row) {
        lastStart = { place: placeOf(row), turn: dataOf(event).turn }
      },
    },
    row(event, { row }) {
      if (replay.turns.slips.length > 0) look(event, row)
    },
    end() {
      if (replay.turns.slips.length > 0) look(replay.event, check.layout.rows)
      // The v0 host closes an open turn under its stored number, and then refuses the turn/end that it made.
      if (own !== 'turn-structure' || format > 0 || !replay.turns.turn.open || !lastStart) return
      const { place, turn } = lastStart
      if (turn === null || (isCount(turn) && turn > 0)) return
      const mend = (): Edit[] => [patchData(place.row, { turn: replay.turns.turn.number })]
      report(unnumberedOpenTurn, undefined, { place, mend })
    },
  }
}
