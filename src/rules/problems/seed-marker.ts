import { draft } from '../../log/drafts.ts'
import { dataOf } from '../../log/events.ts'
import { nextSeq } from '../../log/layout.ts'
import { append, type Edit, insert, patchData } from '../../plan/edits.ts'
import { type Check, problem, type Watcher } from '../problem.ts'
import type { Report } from '../rule.ts'

/** In v0 and v1 the header says how many events were inherited. */
function watchSeedLength(cut: number, check: Check, report: Report): Watcher {
  const { replay, layout } = check
  const cutAt = (seedLength: number) => (): Edit[] => [
    { kind: 'header', header: { ...replay.header.stored, seedLength } },
  ]
  const splits = (first: number | undefined, last: number): void => {
    if (first === undefined || first >= cut || last < cut) return
    const hostError = `inherited Session cut ${cut} splits one Assistant attempt`
    report({
      rule: 'splits-attempt',
      message: 'The inherited events end in the middle of a model call',
      hostError,
      since: 2,
      mend: cutAt(first),
    })
  }
  return {
    row(event, { seq, count }) {
      const { attempts } = replay
      if (replay.isChunk) splits(attempts.pending?.seqs[0]?.[0], seq + count - 1)
      else if (event.type === 'assistant/message' && attempts.citation === 'exact')
        splits(attempts.offered?.seqs[0]?.[0], seq)
    },
    end() {
      const events = check.dropsFrom?.seq ?? nextSeq(layout)
      if (cut <= events) return
      const hostError = 'Session inheritedEventCount exceeds its event count'
      const mend = cut > nextSeq(layout) ? cutAt(nextSeq(layout)) : undefined
      report({
        rule: 'too-long',
        message: `The header says ${cut} events were inherited, but the host can read ${events}`,
        hostError,
        since: 2,
        mend,
      })
    },
  }
}

/** From v2 a marker event ends the inherited events, and the header must agree that there is one. */
function watchMarker(check: Check, report: Report): Watcher {
  const { header } = check.replay
  const marker = draft('session/end-seed', { inherited: true })
  const markerRows: number[] = []
  /** Inherited events are older than the session, so its own start with the first that is not. */
  let firstOwn: Edit | undefined
  return {
    event(event, { row }) {
      const isMarker = event.type === 'session/end-seed'
      if (isMarker && dataOf(event).inherited === true) markerRows.push(row)
      if (!header.isSeeded || firstOwn || Number(event.time) < (header.createdAt ?? 0)) return
      firstOwn = isMarker ? patchData(row, { inherited: true }) : insert(row, marker)
    },
    end() {
      const readable = markerRows.some((row) => row < (check.dropsFrom?.row ?? Number.POSITIVE_INFINITY))
      if (header.isSeeded === readable || typeof header.stored.isSeeded !== 'boolean') return
      const seeded = (): Edit[] => [{ kind: 'header', header: { ...header.stored, isSeeded: true } }]
      report(
        header.isSeeded
          ? {
              rule: 'no-marker',
              message: 'The session is a fork, but no marker ends its inherited events',
              hostError: 'released v2 seeded Session lacks an inherited end-seed marker',
              mend: markerRows.length > 0 ? undefined : () => [firstOwn ?? append(marker)],
            }
          : {
              rule: 'not-seeded',
              message: 'A marker ends inherited events, but the header says there are none',
              hostError: 'released v2 unseeded Session contains an inherited end-seed marker',
              mend: seeded,
            },
      )
    },
  }
}

export const seedMarker = problem({
  code: 'seed-marker',
  title: "A fork's header and events disagree on what it inherited",
  cause: 'The log was cut or edited around the point where the copied events end.',
  cost: 'The host refuses the session, now or at the next upgrade.',
  remedy: '`repair` puts the marker back where the timestamps place it, or corrects the header.',
  hostErrors: [/inherited end-seed marker|inheritedEventCount|splits one Assistant attempt/],
  phase: 'order',
  watch(check, report) {
    const { seedLength } = check.replay.header
    if (check.format >= 2) return watchMarker(check, report)
    return seedLength === undefined ? undefined : watchSeedLength(seedLength, check, report)
  },
})
