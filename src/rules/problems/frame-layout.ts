import path from 'node:path'
import type { Encoding } from '../../frames/read.ts'
import { logFileName } from '../../home/names.ts'
import type { Flaw } from '../../log/rows.ts'
import type { Edit } from '../../plan/edits.ts'
import type { Text } from '../../text/text.ts'
import { type Check, problem } from '../problem.ts'
import {
  type Circumstances,
  type Effect,
  plainly,
  type Report,
  type Rule,
  rule,
  type Scope,
  UNUSABLE,
} from '../rule.ts'
import { wrongEncodingError } from './dual-format.ts'

function failsOlderLists(_args: unknown, { host }: Scope): Effect {
  return { is: 'refused', takesDown: host.format < 4 ? 'list' : undefined }
}

const sharedFirstFrame = rule({
  id: 'frame-layout/shared-first-frame',
  effect: failsOlderLists,
  hostError: 'corrupt Zstandard session log: first frame is not exactly one header line',
  message: () => ({
    en: 'The header shares its frame with events, as after recompressing with the zstd tool',
    zh: '文件头与事件处在同一帧中，用 zstd 工具重新压缩后就会这样',
    plain: {
      en: 'The log is compressed in a way that the host does not read, as the zstd tool does it',
      zh: '宿主无法读取这种压缩方式，用 zstd 工具重新压缩后就会这样',
    },
  }),
})

const skippableFrame = rule({
  id: 'frame-layout/skippable-frame',
  effect: { is: 'refused', reader: 'hard' },
  hostError: 'corrupt Zstandard session log: invalid frame magic',
  message: () => ({
    en: 'The log has skippable frames, as pzstd writes them',
    zh: '日志含有可跳过的帧，pzstd 会写入这种帧',
    plain: {
      en: 'The log is compressed in a way that the host does not read, as pzstd does it',
      zh: '宿主无法读取这种压缩方式，用 pzstd 压缩后就会这样',
    },
  }),
})

const unterminated = rule<{ isPlain: boolean }>({
  id: 'frame-layout/unterminated',
  effect: ({ isPlain }) => (isPlain ? UNUSABLE : { is: 'refused', reader: 'hard' }),
  hostError: ({ isPlain }) =>
    isPlain ? undefined : 'corrupt Zstandard session log: complete frame contains a torn JSONL record',
  message: ({ isPlain }) =>
    plainly(
      isPlain
        ? {
            en: 'The last line has no line break, so the host would drop it',
            zh: '最后一行没有换行符，宿主会丢弃这一行',
          }
        : { en: 'The last line has no line break', zh: '最后一行没有换行符' },
    ),
})

interface StrayLine {
  row: number
  /** The host takes this line for the header. */
  isFirst: boolean
}

function strayRule(id: string, text: Text): Rule<StrayLine> {
  return rule<StrayLine>({
    id,
    effect: ({ isFirst }) => ({ is: 'refused', reader: isFirst ? undefined : 'bad-row' }),
    hostError: ({ row, isFirst }) =>
      isFirst
        ? 'corrupt session log: header line is not valid JSON'
        : `corrupt session log: unparsable committed event at line ${row + 1}`,
    message: () => plainly(text),
  })
}

const blankLine = strayRule('frame-layout/blank-line', { en: 'The log has blank lines', zh: '日志中有空行' })
const byteOrderMark = strayRule('frame-layout/byte-order-mark', {
  en: 'The log has a byte-order mark, as some editors add',
  zh: '日志带有字节顺序标记（BOM），有些编辑器会自动添加',
})

const misnamed = rule<{ holds: Encoding }>({
  id: 'frame-layout/misnamed',
  effect: failsOlderLists,
  message: ({ holds }) =>
    holds === 'zstd'
      ? {
          en: 'The file holds zstd frames, though its name says otherwise',
          zh: '文件内容是 zstd 帧，与文件名不符',
          plain: { en: 'The file is compressed, though its name says otherwise', zh: '文件是压缩过的，与文件名不符' },
        }
      : plainly({
          en: 'The file holds plain text, though its name says otherwise',
          zh: '文件内容是纯文本，与文件名不符',
        }),
})

const ENCODINGS_ZH: Record<Encoding, string> = { zstd: '经 zstd 压缩', plain: '未压缩' }

const wrongEncoding = rule<{ file: string; encoding: Encoding; root: Encoding }>({
  id: 'frame-layout/wrong-encoding',
  effect: { is: 'refused', takesDown: 'root' },
  hostError: ({ file, root }) => wrongEncodingError(file, root),
  message: ({ encoding, root }) =>
    plainly({
      en: `The log is ${encoding}, in a root where the host takes only ${root} logs`,
      zh: `该日志${ENCODINGS_ZH[encoding]}，而宿主在这个根目录下只接受${ENCODINGS_ZH[root]}的日志`,
    }),
})

const rewrite = (): Edit[] => [{ kind: 'rewrite' }]

function reportFlaw(place: Flaw, { file, layout }: Check, report: Report): void {
  const { flaw, row } = place
  const circumstances: Circumstances = { place, mend: rewrite }
  if (flaw === 'shared-first-frame') report(sharedFirstFrame, undefined, circumstances)
  else if (flaw === 'skippable-frame') report(skippableFrame, undefined, circumstances)
  else if (flaw === 'unterminated') report(unterminated, { isPlain: file.encoding === 'plain' }, circumstances)
  else if (flaw === 'blank-line') report(blankLine, { row, isFirst: row === 0 && !layout.header }, circumstances)
  else if (flaw === 'byte-order-mark') report(byteOrderMark, { row, isFirst: row === 0 }, circumstances)
}

export const frameLayout = problem({
  code: 'frame-layout',
  title: { en: 'The log was saved in a form that the host does not read', zh: '日志被保存成了宿主无法读取的形式' },
  cause: {
    en: 'It was unpacked and edited, then compressed as one frame, left plain, or saved with a byte-order mark or blank lines.',
    zh: '日志被解压并编辑过，之后被压缩成了单独一帧、没有再压缩，或保存时带上了字节顺序标记（BOM）或空行。',
  },
  cost: {
    en: 'The session does not open, and one such file can empty the whole sidebar.',
    zh: '该会话无法打开，而且一个这样的文件就可能让整个侧边栏变空。',
  },
  remedy: {
    en: '`repair` frames the same rows again and puts the session back in its workspace.',
    zh: '`repair` 会把原有的行重新分帧，并把会话放回它的工作区。',
  },
  blamesBystanders: true,
  hostErrors: [/first frame is not exactly one header line/],
  stage: 'header',
  watch: (check, report) => ({
    reads: true,
    flaw: (flaw) => reportFlaw(flaw, check, report),
    end() {
      const { file, entry } = check
      if (file.path !== entry.log.path || file.encoding === entry.log.encoding) return
      report(misnamed, { holds: file.encoding }, { mend: rewrite })
    },
  }),
  inspect({ home, entry, format, portable }, report) {
    if (entry.kind !== 'folder' || portable || entry.log.encoding === home.encoding) return
    report(
      wrongEncoding,
      { file: entry.log.path, encoding: entry.log.encoding, root: home.encoding },
      {
        settle(settlement) {
          settlement.moveTo ??= path.join(entry.dir, logFileName(entry.log.format ?? format, home.encoding))
        },
      },
    )
  },
})
