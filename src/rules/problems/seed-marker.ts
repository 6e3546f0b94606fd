import { draft } from '../../log/drafts.ts'
import { dataOf } from '../../log/events.ts'
import { nextSeq } from '../../log/layout.ts'
import { append, type Edit, insert, patchData } from '../../plan/edits.ts'
import { grouped } from '../../text/words.ts'
import { type Check, COSTS, problem, type Watcher } from '../problem.ts'
import { REFUSED, type Report, rule } from '../rule.ts'

const splitsAttempt = rule<{ cut: number }>({
  id: 'seed-marker/splits-attempt',
  effect: { is: 'refused', since: 2 },
  hostError: ({ cut }) => `inherited Session cut ${cut} splits one Assistant attempt`,
  message: () => ({
    en: 'The inherited events end in the middle of a model call',
    zh: '继承的事件在一次模型调用的中途结束',
  }),
})

const tooLong = rule<{ cut: number; events: number }>({
  id: 'seed-marker/too-long',
  effect: { is: 'refused', since: 2 },
  followsCut: true,
  hostError: 'Session inheritedEventCount exceeds its event count',
  message: ({ cut, events }) => ({
    en: `The header says ${cut} events were inherited, but the host can read ${events}`,
    zh: `文件头记录继承了 ${grouped(cut)} 个事件，但宿主只能读到 ${grouped(events)} 个`,
  }),
})

const noMarker = rule({
  id: 'seed-marker/no-marker',
  effect: REFUSED,
  hostError: 'released v2 seeded Session lacks an inherited end-seed marker',
  message: () => ({
    en: 'The session is a fork, but no marker ends its inherited events',
    zh: '该会话是分叉，但继承的事件之后没有结束标记',
  }),
})

const notSeeded = rule({
  id: 'seed-marker/not-seeded',
  effect: REFUSED,
  hostError: 'released v2 unseeded Session contains an inherited end-seed marker',
  message: () => ({
    en: 'A marker ends inherited events, but the header says there are none',
    zh: '日志中有继承事件的结束标记，但文件头记录没有继承任何事件',
  }),
})

/** In v0 and v1 the header says how many events were inherited. */
function watchSeedLength(cut: number, check: Check, report: Report): Watcher {
  const { replay, layout } = check
  const cutAt = (seedLength: number) => (): Edit[] => [
    { kind: 'header', header: { ...replay.header.stored, seedLength } },
  ]
  const splits = (first: number | undefined, last: number): void => {
    if (first === undefined || first >= cut || last < cut) return
    report(splitsAttempt, { cut }, { mend: cutAt(first) })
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
      const mend = cut > nextSeq(layout) ? cutAt(nextSeq(layout)) : undefined
      report(tooLong, { cut, events }, { mend })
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
      const marked = (): Edit[] => [firstOwn ?? append(marker)]
      if (header.isSeeded) report(noMarker, undefined, { mend: markerRows.length > 0 ? undefined : marked })
      else report(notSeeded, undefined, { mend: seeded })
    },
  }
}

export const seedMarker = problem({
  code: 'seed-marker',
  title: {
    en: "A fork's header and events disagree on what it inherited",
    zh: '分叉会话对继承了哪些内容的记录前后不一致',
  },
  cause: {
    en: 'The log was cut or edited around the point where the copied events end.',
    zh: '日志在复制来的事件结束处附近被截断或改动过。',
  },
  cost: COSTS.refusedNowOrLater,
  remedy: {
    en: '`repair` puts the marker back where the timestamps place it, or corrects the header.',
    zh: '`repair` 会按时间戳把标记放回原位，或更正文件头。',
  },
  hostErrors: [/inherited end-seed marker|inheritedEventCount|splits one Assistant attempt/],
  stage: 'order',
  watch(check, report) {
    const { seedLength } = check.replay.header
    if (check.format >= 2) return watchMarker(check, report)
    return seedLength === undefined ? undefined : watchSeedLength(seedLength, check, report)
  },
})
