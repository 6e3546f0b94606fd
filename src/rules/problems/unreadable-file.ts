import type { Text } from '../../text/text.ts'
import { problem } from '../problem.ts'
import { plainly, rule, UNUSABLE, WARNING } from '../rule.ts'

const unlistableFolder = rule<{ path: string; code: string }>({
  id: 'unreadable-file/unlistable',
  variant: ({ path }) => path,
  effect: { is: 'refused', takesDown: 'list' },
  message: ({ path, code }) =>
    plainly({ en: `${path} cannot be listed (${code})`, zh: `无法列出 ${path} 的内容（${code}）` }),
})

const notUtf8 = rule({
  id: 'unreadable-file/not-utf8',
  effect: WARNING,
  message: () =>
    plainly({
      en: 'Some text is not UTF-8, so the host shows it garbled. If the log was saved as GBK, convert it: iconv -f GBK -t UTF-8',
      zh: '有些文本不是 UTF-8，宿主会显示为乱码。如果日志被保存成了 GBK，请转换：iconv -f GBK -t UTF-8',
    }),
})

/** Raised by whoever tried to examine the log, and failed. */
export const unexamined = rule<{ reason: Text; takesDownList: boolean }>({
  id: 'unreadable-file/unexamined',
  effect: ({ takesDownList }) => (takesDownList ? { is: 'unusable', takesDown: 'list' } : UNUSABLE),
  message: ({ reason }) => plainly(reason),
})

export const unreadableFile = problem({
  code: 'unreadable-file',
  title: { en: 'A file or folder could not be examined', zh: '有文件或文件夹无法检查' },
  cause: {
    en: 'Its permissions forbid reading it, it is not UTF-8, or it is past one of our limits on size and nesting.',
    zh: '没有读取权限、不是 UTF-8 编码，或超出了本工具对大小和嵌套深度的限制。',
  },
  cost: {
    en: 'There is no verdict for it. A folder that the host cannot read fails its whole list.',
    zh: '无法对它给出结论。如果宿主读不了某个文件夹，整个会话列表都会加载失败。',
  },
  remedy: {
    en: 'Remove the cause that the message names. `quarantine` sets a session aside.',
    zh: '请排除提示中指出的原因。`quarantine` 可以隔离会话。',
  },
  needsDiagnosis: true,
  hostErrors: [/\bEACCES\b|\bEPERM\b/],
  watch: (_check, report) => ({
    flaw(place) {
      if (place.flaw === 'not-utf8') report(notUtf8, undefined, { place })
    },
  }),
  inspectHome({ unlistable }, _host, report) {
    for (const { path, code } of unlistable) report(unlistableFolder, { path, code })
  },
})
