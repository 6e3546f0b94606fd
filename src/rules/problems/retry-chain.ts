import type { Dict } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { drop, type Edit, patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'

interface Scheduled {
  /** What the retry should say, and the id and number that it does. */
  proper: { retryId: unknown; retry: number; turn: unknown; step: unknown }
  storedKey: string
  started: boolean
}

const keyOf = ({ retryId, retry }: Readonly<Dict>): string => JSON.stringify([retryId, retry])

export const retryChain = problem({
  code: 'retry-chain',
  title: 'Retries are misnumbered',
  cause: 'The retry count or id restarted within one chain of attempts.',
  cost: 'A host that migrates the log, and every v4 host, refuses it.',
  remedy: '`repair` numbers the chain again.',
  hostErrors: [/llm\/retry(-started)? (skips|must|reuses|provider|pairs|changes|repeats|does not match its)/],
  phase: 'references',
  watch({ replay, strict }, report) {
    const chains = new Map<string, Scheduled>()
    const usedIds = new Set<unknown>()
    const byKey = new Map<string, Scheduled>()
    let latest: Scheduled | undefined
    const raise = (rule: string, message: string, hostError: string, edit: Edit, quiet = false): void =>
      report({
        rule,
        message,
        hostError,
        since: strict,
        echo: replay.breakInTurn || (rule === 'provider' && replay.lastBreak),
        quiet,
        mend: () => [edit],
      })
    return {
      on: {
        'llm/retry'(event, { row, seq }) {
          const data = dataOf(event)
          const { turn, step, policyKey, maxRetries } = data
          const { provider } = replay.facts
          if (data.provider !== provider) {
            // With its request lost, the retry's own provider is the true one, and nothing is left to match it to.
            const edit = provider === undefined || replay.lastBreak ? drop(row) : patchData(row, { provider })
            raise(
              'provider',
              'The retry names another provider than its request',
              'llm/retry provider does not match the open request/header',
              edit,
            )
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
          const hostError =
            retry === data.retry
              ? 'llm/retry must keep one retryId per policy chain'
              : 'llm/retry skips its policy attempt sequence'
          const edit = patchData(row, { retryId, retry, ...(Number(maxRetries) < retry && { maxRetries: retry }) })
          raise('numbering', `This should be retry ${retry} of its chain, under one id`, hostError, edit)
        },
        'llm/retry-started'(event, { row }) {
          const data = dataOf(event)
          const named = byKey.get(keyOf(data))
          const scheduled = named && !named.started ? named : latest?.started ? undefined : latest
          if (!scheduled)
            return raise(
              'start',
              'A retry starts that was not scheduled, or starts twice',
              'llm/retry-started pairs no prior scheduled attempt',
              drop(row),
            )
          scheduled.started = true
          if (Object.entries(scheduled.proper).every(([key, value]) => data[key] === value)) return
          const follows = scheduled === named && keyOf(scheduled.proper) !== scheduled.storedKey
          raise(
            follows ? 'numbering' : 'start',
            'The start of a retry does not match its schedule',
            'llm/retry-started changes scheduled coordinates',
            patchData(row, scheduled.proper),
            follows,
          )
        },
      },
    }
  },
})
