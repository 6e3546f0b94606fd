import path from 'node:path'
import { logFileName } from '../../home/names.ts'
import type { Flaw } from '../../log/rows.ts'
import type { Edit } from '../../plan/edits.ts'
import { type Check, problem } from '../problem.ts'
import { wrongEncodingError } from './dual-format.ts'

function describe({ flaw, row }: Flaw, { file, layout, host }: Check): Omit<Fault, 'rule'> {
  const takesDown = host.format < 4 ? 'list' : undefined
  switch (flaw) {
    case 'shared-first-frame':
      return {
        message: 'The header shares its frame with events, as after recompressing with the zstd tool',
        hostError: 'corrupt Zstandard session log: first frame is not exactly one header line',
        takesDown,
      }
    case 'skippable-frame':
      return {
        message: 'The log has skippable frames, as pzstd writes them',
        hostError: 'corrupt Zstandard session log: invalid frame magic',
        reader: 'hard',
      }
    case 'unterminated':
      return file.encoding === 'plain'
        ? { message: 'The last line has no line break, so the host would drop it', effect: 'unusable' }
        : {
            message: 'The last line has no line break',
            hostError: 'corrupt Zstandard session log: complete frame contains a torn JSONL record',
            reader: 'hard',
          }
    default: {
      const message =
        flaw === 'blank-line' ? 'The log has blank lines' : 'The log has a byte-order mark, as some editors add'
      return row === 0 && (flaw === 'byte-order-mark' || !layout.header)
        ? { message, hostError: 'corrupt session log: header line is not valid JSON' }
        : {
            message,
            hostError: `corrupt session log: unparsable committed event at line ${row + 1}`,
            reader: 'bad-row',
          }
    }
  }
}

const rewrite = (): Edit[] => [{ kind: 'rewrite' }]

export const frameLayout = problem({
  code: 'frame-layout',
  title: 'The log was saved in a form that the host does not read',
  cause:
    'It was unpacked and edited, then compressed as one frame, left plain, or saved with a byte-order mark or blank lines.',
  cost: 'The session does not open, and one such file can empty the whole sidebar.',
  remedy: '`repair` frames the same rows again and puts the session back in its workspace.',
  hostErrors: [/first frame is not exactly one header line/],
  phase: 'header',
  watch: (check, report) => ({
    reads: true,
    flaw: (flaw) => report({ rule: flaw.flaw, ...describe(flaw, check), place: flaw, mend: rewrite }),
    end() {
      const { file, entry } = check
      if (file.path !== entry.log.path || file.encoding === entry.log.encoding) return
      const message = `The file holds ${file.encoding === 'zstd' ? 'zstd frames' : 'plain text'}, though its name says otherwise`
      report({ rule: 'misnamed', message, takesDown: check.host.format < 4 ? 'list' : undefined, mend: rewrite })
    },
  }),
  inspect({ home, entry, format, portable }, report) {
    if (entry.kind !== 'folder' || portable || entry.log.encoding === home.encoding) return
    report({
      rule: 'wrong-encoding',
      message: `The log is ${entry.log.encoding}, in a root where the host takes only ${home.encoding} logs`,
      hostError: wrongEncodingError(entry.log, home.encoding),
      takesDown: 'root',
      settle(settlement) {
        settlement.moveTo ??= path.join(entry.dir, logFileName(entry.log.format ?? format, home.encoding))
      },
    })
  },
})
