import { grouped, plural } from '../../text/words.ts'
import { problem } from '../problem.ts'
import { rule } from '../rule.ts'

const unreadable = rule<{ bytes: number; hasHeader: boolean }>({
  id: 'bad-block/unreadable',
  effect: ({ hasHeader }) => ({ is: 'refused', takesDown: hasHeader ? undefined : 'list' }),
  stage: 'reassembly',
  hostError: 'EIO: i/o error, read',
  message: ({ bytes }) => ({
    en: `${plural(bytes, 'byte')} cannot be read from the disk`,
    zh: `有 ${grouped(bytes)} 字节无法从磁盘读出`,
    plain: {
      en: 'The disk cannot read part of the log. The drive may be failing',
      zh: '磁盘读不出日志的一部分，硬盘可能快坏了',
    },
  }),
})

export const badBlock = problem({
  code: 'bad-block',
  title: { en: 'The disk cannot read part of the log', zh: '磁盘读不出日志的一部分' },
  cause: {
    en: 'Reads of these bytes fail with an I/O error. The drive may be failing: back up your other files too.',
    zh: '读取这些字节时发生 I/O 错误。硬盘可能快坏了，请把其他文件也备份一下。',
  },
  cost: {
    en: 'The host refuses the session. If the header is hit, its whole list fails.',
    zh: '宿主拒绝打开该会话。如果坏的是文件头，整个会话列表都无法加载。',
  },
  remedy: {
    en: '`repair` writes all that is readable to a new file and keeps the original file itself, not a copy, as the backup.',
    zh: '`repair` 会把能读出的内容全部写入新文件，并把原文件本身（而非副本）留作备份。',
  },
  hostErrors: [/\b(EIO|EBADMSG|EUCLEAN)\b|Unknown system error -(74|117)|i\/o error/i],
  passes: true,
  watch: ({ file, layout }, report) => ({
    reads: true,
    end() {
      for (const { start, end } of file.source.unreadable) {
        const damage = layout.damage.find((other) => other.start <= start && start < other.end)
        const place = { offset: start, ...(damage && { seq: damage.seq, frame: damage.frame }) }
        report(unreadable, { bytes: end - start, hasHeader: Boolean(layout.header) }, { place })
      }
    },
  }),
})
