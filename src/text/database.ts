import { phrase } from './phrase.ts'
import { grouped, plural } from './words.ts'

export const onlyInDatabase = phrase<{ count: number }>('database/without-log', ({ count }) => ({
  en: `Left out: ${plural(count, 'session')} with no log, which only a host with SQLite can read from its database.`,
  zh: `未包括：${grouped(count)} 个没有日志的会话，只有启用 SQLite 的宿主才能从数据库中读取它们。`,
}))

export const mayLackTurns = phrase<{ id: string }>('database/stale-log', ({ id }) => ({
  en: `The log of ${id} is stale: it lacks whatever the host has since written to its SQLite database.`,
  zh: `${id} 的日志已过时：宿主此后写入 SQLite 数据库的内容都不在其中。`,
}))

/** For the report of a command that reads a log. */
export interface Staleness {
  /** Set if the host's SQLite database has taken the session over. It says so in a sentence. */
  stale?: string
}
