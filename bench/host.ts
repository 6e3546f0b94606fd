import { judgeHome } from '../conformance/real-host.ts'
import type { Job } from './timing.ts'

/** The real host's time to open and read each session, or each of `ids`, without its start-up. */
export function hostOpens(home: string, ids: string[] = []): Job {
  return async () => {
    const { sessions, peakMB } = (await judgeHome(home, { upTo: 'opens', ids })) as any
    if (!sessions.every(({ opens }: any) => opens)) throw new Error(`The host does not open all of ${home}`)
    return { seconds: sessions.reduce((sum: number, { ms }: any) => sum + ms, 0) / 1000, megabytes: peakMB }
  }
}
