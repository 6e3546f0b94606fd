import { plural } from '../../words.ts'
import { problem } from '../problem.ts'

export const badBlock = problem({
  code: 'bad-block',
  title: 'The disk cannot read part of the log',
  cause: 'Reads of these bytes fail with an I/O error. The drive may be failing: back up your other files too.',
  cost: 'The host refuses the session. If the header is hit, its whole list fails.',
  remedy:
    '`repair` writes all that is readable to a new file and keeps the original file itself, not a copy, as the backup.',
  hostErrors: [/\b(EIO|EBADMSG|EUCLEAN)\b|Unknown system error -(74|117)|i\/o error/i],
  watch: ({ file, layout }, report) => ({
    reads: true,
    end() {
      for (const { start, end } of file.source.unreadable) {
        const damage = layout.damage.find((other) => other.start <= start && start < other.end)
        report({
          rule: 'unreadable',
          message: `${plural(end - start, 'byte')} cannot be read from the disk`,
          hostError: 'EIO: i/o error, read',
          place: { offset: start, ...(damage && { seq: damage.seq, frame: damage.frame }) },
          takesDown: layout.header ? undefined : 'list',
          reassembled: true,
        })
      }
    },
  }),
})
