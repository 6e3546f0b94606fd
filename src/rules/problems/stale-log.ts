import type { Takeover } from '../../home/database.ts'
import { problem } from '../problem.ts'
import { plainly, rule, WARNING } from '../rule.ts'

/** These are raised in place of a diagnosis, by whoever was about to read the log. */
export const takenOver = rule({
  id: 'stale-log/taken-over',
  effect: WARNING,
  message: () =>
    plainly({
      en: "The host's SQLite database has taken this session over. Its log is out of date, so it is not checked or repaired",
      zh: '宿主的 SQLite 数据库已接管该会话。它的日志已过时，不作诊断，也不作修复',
    }),
})

export const readByOlderHost = rule<Takeover>({
  id: 'stale-log/older-host',
  effect: WARNING,
  message: ({ folder }) =>
    plainly({
      en: `An SQLite database has taken this session over, but this host reads the old log, which lacks every later turn and is not checked. To go on from the logs, move ${folder} into the home folder and run repair`,
      zh: `SQLite 数据库已接管该会话，但当前宿主读取的是过时的日志，其中没有此后的任何轮次，也未经诊断。如果要从日志继续，请把 ${folder} 移到主目录下，再运行 repair`,
    }),
})

export const markerUnseen = rule<Takeover>({
  id: 'stale-log/marker-unseen',
  effect: WARNING,
  message: ({ folder, doubt }) =>
    plainly({
      en: `${folder} cannot be read (${doubt}), so the host's SQLite database may have taken this session over. Its log may be out of date, so it is not checked or repaired`,
      zh: `无法读取 ${folder}（${doubt}），因此宿主的 SQLite 数据库可能已接管该会话。它的日志可能已过时，不作诊断，也不作修复`,
    }),
})

export const staleLog = problem({
  code: 'stale-log',
  title: { en: "A session has moved into the host's SQLite database", zh: '会话已转入宿主的 SQLite 数据库' },
  cause: {
    en: 'A host of 0.2.3 or later that is set to use SQLite imports a log when it first opens the session, and never writes that log again.',
    zh: '0.2.3 及更新的宿主启用 SQLite 后，会在首次打开会话时导入其日志，此后不再写入该日志。',
  },
  cost: {
    en: 'We do not open the database, so there is no verdict on the session, and no command but `scrub` changes it. A host without SQLite reads the stale log, which lacks the later turns.',
    zh: '本工具不会打开该数据库，因此无法对该会话给出结论，除 `scrub` 外的命令也不会更改它。未启用 SQLite 的宿主读取的是过时的日志，其中没有此后的轮次。',
  },
  remedy: {
    en: 'None is needed while the host uses SQLite. To leave SQLite, first export from the host the sessions that you need. Then stop it, turn SQLite off, move `.segments` from the sessions folder into the home folder, and run `repair`.',
    zh: '宿主使用 SQLite 期间无需处理。如果要停用 SQLite，请先在宿主中导出需要的会话，然后停止宿主、关闭 SQLite，把 `.segments` 从会话文件夹移到主目录下，再运行 `repair`。',
  },
  hostErrors: [],
  passes: true,
})
