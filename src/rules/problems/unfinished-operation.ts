import { problem } from '../problem.ts'
import { plainly, rule, UNUSABLE } from '../rule.ts'

/** Raised by the doctor itself, which alone can see the journal. */
export const cutShort = rule<{ command: string; id: string }>({
  id: 'unfinished-operation/journal',
  effect: UNUSABLE,
  message: ({ command, id }) =>
    plainly({
      en: `${command} ${id} was cut short, so only some of its files may have the change`,
      zh: `${command} ${id} 被中断，可能只有部分文件完成了改动`,
    }),
})

export const unfinishedOperation = problem({
  code: 'unfinished-operation',
  title: { en: 'One of our own operations was cut short', zh: '本工具的一次操作被中断了' },
  cause: {
    en: 'dsh-surgeon was killed, or the machine stopped, between the files of one operation.',
    zh: '在一次操作尚未处理完所有文件时，dsh-surgeon 被终止，或机器停机了。',
  },
  cost: {
    en: 'Each log is whole, but some files have the change and some do not, a change of permissions included.',
    zh: '每份日志都是完整的，但有些文件已经改动，有些还没有，权限的更改也不例外。',
  },
  remedy: {
    en: 'The next command that writes, such as `repair`, first completes the operation or rolls it back.',
    zh: '下一条会写入的命令（例如 `repair`）会先完成或回滚该操作。',
  },
  blamesBystanders: true,
  hostErrors: [],
})
