import { type Diagnosis, diagnoseLog } from '../../check/diagnose.ts'
import { commonStart, isStartOf, Speech } from '../../inventory/speech.ts'
import { type Dict, name } from '../../json.ts'
import { type Draft, draft, unansweredResult } from '../../log/drafts.ts'
import { dataOf, isFromOpening } from '../../log/events.ts'
import type { LogFile } from '../../log/file.ts'
import { unpack } from '../../log/packed.ts'
import { printOf } from '../../log/replay/print.ts'
import { FOLDER_TYPES } from '../../log/vocabulary.ts'
import { isInSequence } from '../../repair/sequence.ts'
import type { Surroundings } from '../../rules/problem.ts'
import { frameLayout } from '../../rules/problems/frame-layout.ts'

/** What has to be known of a log to compare it with another copy of its session. */
export interface Copy {
  diagnosis: Diagnosis
  /** One number for each event. */
  events: number[]
  /** How many events there are up to the last that is more than an opening of the session. */
  worked: number
  speech: number[]
  /** The rows that name a working folder. */
  folders: { row: number; cwd: string }[]
  attachments: Set<string>
  isSound: boolean
  /** The file has no bytes at all, as after a crash. */
  isEmpty: boolean
}

export async function readCopy(file: LogFile, around: Surroundings, visit?: Speech['visit']): Promise<Copy> {
  const speech = new Speech()
  const copy = { events: [] as number[], worked: 0, folders: [] as Copy['folders'], attachments: new Set<string>() }
  const diagnosis = await diagnoseLog(
    file,
    { ...around, portable: true },
    {
      visit(row, replay) {
        speech.visit(row, replay)
        visit?.(row, replay)
        const cwd = FOLDER_TYPES.includes(row.event.type) ? name(dataOf(row.event).cwd) : undefined
        if (cwd) copy.folders.push({ row: row.row, cwd })
        // Two machines name one folder differently, and pack the chunks of a stream as they come.
        for (const event of unpack(row.event, replay.format)) copy.events.push(printOf(event, cwd && event.data, 'cwd'))
        if (!isFromOpening(row.event)) copy.worked = copy.events.length
        for (const [, digest] of row.text.matchAll(/"attachmentId": ?"sha256:([0-9a-f]{64})"/g))
          copy.attachments.add(Buffer.from(digest as string).toString())
      },
    },
  )
  const { layout, verdict } = diagnosis
  const isSound =
    layout.header !== undefined &&
    layout.damage.length === 0 &&
    isInSequence(layout) &&
    !verdict.hits.some(({ code }) => code === frameLayout.code)
  return { ...copy, diagnosis, speech: speech.prints, isSound, isEmpty: file.source.size === 0 }
}

/** How a copy from elsewhere stands to the one that is here. */
export function relationOf(theirs: Copy, ours: Copy): 'contained' | 'longer' | 'diverged' {
  const [their, our] = [theirs.diagnosis.layout.format, ours.diagnosis.layout.format]
  const common = their === our ? commonStart(theirs.events, ours.events) : 0
  if (their === our && common >= ours.worked && common < theirs.worked) return 'longer'
  // A repair or a migration changes events, and not what was said.
  if (isStartOf(theirs.speech, ours.speech)) return 'contained'
  return their > our && isStartOf(ours.speech, theirs.speech) ? 'longer' : 'diverged'
}

/** As the host forks: what is open is closed, and all of it counts as inherited, since some events name their session. */
export function asFork({ diagnosis: { replay } }: Copy, id: string): { header: Dict; drafts: Draft[] } {
  const { format, turns, calls, nextSeq } = replay
  const { origin: _child, ...stored } = replay.header.stored
  const { position } = turns
  const unanswered = turns.step.open ? calls.advertised.filter(({ result }) => !result) : []
  const closers = [
    ...unanswered.map((call) => unansweredResult(format, position, call.id, call.started?.seq)),
    ...(turns.step.open ? [draft('step/end', { ...position })] : []),
    ...(turns.turn.open ? [draft('turn/end', { turn: position.turn, reason: { kind: 'interrupted' } })] : []),
  ]
  const seed = format >= 2 ? { isSeeded: true } : { seedLength: nextSeq + closers.length }
  return {
    header: { ...stored, id, parentSession: stored.id, delegationDepth: 0, ...seed },
    drafts: [...closers, draft('session/end-seed', format >= 2 ? { inherited: true } : {})],
  }
}
