import type { Dict } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { drop, type Edit, patchData } from '../../plan/edits.ts'
import { COSTS, problem } from '../problem.ts'
import { type Circumstances, plainly, refusedWhenStrict, rule } from '../rule.ts'

const otherProvider = rule({
  id: 'retry-chain/provider',
  effect: refusedWhenStrict,
  hostError: 'llm/retry provider does not match the open request/header',
  message: () =>
    plainly({ en: 'The retry names another provider than its request', zh: '重试记录的模型提供方与其请求的不同' }),
})

const numbering = rule<{ retry: number; wrong: 'id' | 'count' }>({
  id: 'retry-chain/numbering',
  effect: refusedWhenStrict,
  hostError: ({ wrong }) =>
    wrong === 'id' ? 'llm/retry must keep one retryId per policy chain' : 'llm/retry skips its policy attempt sequence',
  message: ({ retry }) => ({
    en: `This should be retry ${retry} of its chain, under one id`,
    zh: `这应是这串重试中的第 ${retry} 次，且整串应使用同一个 id`,
  }),
})

const badStart = rule<{ isScheduled: boolean }>({
  id: 'retry-chain/start',
  effect: refusedWhenStrict,
  hostError: ({ isScheduled }) =>
    isScheduled
      ? 'llm/retry-started changes scheduled coordinates'
      : 'llm/retry-started pairs no prior scheduled attempt',
  message: ({ isScheduled }) =>
    isScheduled
      ? { en: 'The start of a retry does not match its schedule', zh: '重试的开始记录与其计划不符' }
      : { en: 'A retry starts that was not scheduled, or starts twice', zh: '一次重试未经计划就开始了，或开始了两次' },
})

interface Scheduled {
  /** What the retry should say, and the id and number that it does. */
  proper: { retryId: unknown; retry: number; turn: unknown; step: unknown }
  storedKey: string
  started: boolean
}

const keyOf = ({ retryId, retry }: Readonly<Dict>): string => JSON.stringify([retryId, retry])

export const retryChain = problem({
  code: 'retry-chain',
  title: { en: 'Retries are misnumbered', zh: '重试的编号有误' },
  cause: {
    en: 'The retry count or id restarted within one chain of attempts.',
    zh: '在同一串重试中，重试次数或 id 被重新计起。',
  },
  cost: COSTS.refusedWhenStrict,
  remedy: { en: '`repair` numbers the chain again.', zh: '`repair` 会为这串重试重新编号。' },
  hostErrors: [/llm\/retry(-started)? (skips|must|reuses|provider|pairs|changes|repeats|does not match its)/],
  stage: 'references',
  watch({ replay }, report) {
    const chains = new Map<string, Scheduled>()
    const usedIds = new Set<unknown>()
    const byKey = new Map<string, Scheduled>()
    let latest: Scheduled | undefined
    const mendedBy = (edit: Edit): Circumstances => ({ follows: replay.breakInTurn, mend: () => [edit] })
    return {
      on: {
        'llm/retry'(event, { row, seq }) {
          const data = dataOf(event)
          const { turn, step, policyKey, maxRetries } = data
          const { provider } = replay.facts
          if (data.provider !== provider) {
            // With its request lost, the retry's own provider is the true one, and nothing is left to match it to.
            const edit = provider === undefined || replay.lastBreak ? drop(row) : patchData(row, { provider })
            report(otherProvider, undefined, { follows: replay.lastBreak, mend: () => [edit] })
          }
          const chain = JSON.stringify([turn, step, provider, policyKey])
          const prior = chains.get(chain)?.proper
          const retryId = prior ? prior.retryId : usedIds.has(data.retryId) ? `${data.retryId}_${seq}` : data.retryId
          const retry = (prior?.retry ?? 0) + 1
          latest = { proper: { retryId, retry, turn, step }, storedKey: keyOf(data), started: false }
          chains.set(chain, latest)
          byKey.set(latest.storedKey, latest)
          usedIds.add(retryId)
          if (retry === data.retry && retryId === data.retryId) return
          const edit = patchData(row, { retryId, retry, ...(Number(maxRetries) < retry && { maxRetries: retry }) })
          report(numbering, { retry, wrong: retry === data.retry ? 'id' : 'count' }, mendedBy(edit))
        },
        'llm/retry-started'(event, { row }) {
          const data = dataOf(event)
          const named = byKey.get(keyOf(data))
          const scheduled = named && !named.started ? named : latest?.started ? undefined : latest
          if (!scheduled) return report(badStart, { isScheduled: false }, mendedBy(drop(row)))
          scheduled.started = true
          if (Object.entries(scheduled.proper).every(([key, value]) => data[key] === value)) return
          const mended = mendedBy(patchData(row, scheduled.proper))
          const isRenumbered = scheduled === named && keyOf(scheduled.proper) !== scheduled.storedKey
          if (isRenumbered)
            report(numbering, { retry: scheduled.proper.retry, wrong: 'count' }, { ...mended, partOf: numbering })
          else report(badStart, { isScheduled: true }, mended)
        },
      },
    }
  },
})
