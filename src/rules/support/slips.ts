import { brief, isCount, isDict, patched } from '../../json.ts'
import { draft } from '../../log/drafts.ts'
import { dataOf, isReplacement, type LogEvent, pluginOf, sourceOf } from '../../log/events.ts'
import type { Slip } from '../../log/replay/turns.ts'
import { type Place, placeOf } from '../../log/rows.ts'
import { type Edit, insert, patchData } from '../../plan/edits.ts'
import type { Check, Report, Watcher } from '../problem.ts'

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

function describe(slip: Slip, { type }: LogEvent): string {
  if (slip.kind === 'missing') return `${slip.type} of turn ${slip.position.turn} is missing before ${type}`
  if (slip.kind === 'stray') return `${type} opens or closes nothing`
  if (slip.kind === 'misnumbered') return `${slip.level} ${slip.from} should be ${slip.level} ${slip.to}`
  if (slip.kind === 'mislabelled') return `${type} does not name the turn and step that it is in`
  return `${type} comes after its ${slip.closer.event.type.replace('/end', '')} has ended`
}

function hostErrorFor(event: LogEvent, { host, replay }: Check): string {
  const { type } = event
  const { turn } = dataOf(event)
  const v4 = host.format === 4
  const uncounted = ['turn', 'step'].find((level) => level in dataOf(event) && !isCount(dataOf(event)[level]))
  if (uncounted && !replay.isChunk)
    return `${type}${replay.format <= 2 ? ` ${replay.nextSeq - 1}` : ''} ${uncounted} must be a non-negative safe integer`
  if (type === 'turn/start')
    return v4
      ? 'turn/start does not open the expected turn'
      : `turn/start ${brief(turn)} does not open expected turn ${replay.turns.turn.number - Number(replay.turns.slips[0]?.kind === 'missing')}`
  if (type === 'turn/end')
    return v4
      ? 'turn/end does not match the open turn with no open step'
      : `turn/end ${brief(turn)} has no matching open turn`
  if (type === 'step/start') return 'step/start does not match the open turn and next step'
  if (type === 'llm/retry') return 'llm/retry does not match the current turn and step'
  if (replay.isChunk) return 'assistant/attempt does not match an open turn and step'
  const inTurnOnly = /^request\/|dispatch/.test(type) || (type === 'tool/result' && isReplacement(event))
  return inTurnOnly ? `${type} is outside an open turn` : `${type} does not match an open turn and step`
}

/** Reports the replay's turn and step slips that belong to `own`: one fault a row, with all of that row's edits. */
export function watchSlips(own: Owner, check: Check, report: Report): Watcher {
  const { replay, format } = check
  /** A closer's two edits belong to whichever problem found that it came early. */
  const early = new Map<number, { owner: Owner; edit: Edit }>()
  let last: { owner: Owner; rule: string } = { owner: 'turn-structure', rule: 'missing' }

  function look(event: LogEvent, row: number): void {
    const { slips, restarted } = replay.turns
    const news = slips.find((slip) => slip.kind !== 'postponed' && (slip.kind !== 'misnumbered' || slip.jumps))
    // The rest of a turn that is out of place is one fault with its start.
    const repeats = news?.kind === 'mislabelled' && last.rule === 'mislabelled' && row === lastRow + 1
    if (news) last = { owner: ownerOf(news, event), rule: news.kind }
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
    const unreadableToV0 =
      format === 0 &&
      event.type === 'turn/end' &&
      isDict(event.data) &&
      !(isCount(dataOf(event).turn) && dataOf(event).turn !== 0)
    report({
      rule: last.rule,
      message: news ? describe(news, event) : '',
      hostError: hostErrorFor(event, check),
      since: unreadableToV0 ? 0 : check.strict,
      ...(isClosedByHost && check.host.format === 4 && { effect: 'warning' }),
      quiet: !news || last.owner !== own || repeats,
      echo: replay.breakInTurn,
      plugin: pluginOf(sourceOf(event)),
      phase: 'turns',
      mend: () => edits,
    })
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
      report({
        rule: 'open-turn',
        message: 'The last turn has no usable number',
        until: 0,
        place,
        phase: 'turns',
        mend,
      })
    },
  }
}
