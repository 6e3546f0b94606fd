import { SurgeonError } from '../errors.ts'
import { LIMITS, mebibytes } from '../limits.ts'
import { type Phrase, phrase, wordingOf } from '../text/phrase.ts'
import type { Text } from '../text/text.ts'

/** `detail` is in the words of the system or of the YAML parser. */
type FileFault =
  | { kind: 'lone-cr' | 'not-a-file' | 'not-a-list' | 'not-a-mapping' }
  | { kind: 'too-large'; limit?: number }
  | { kind: 'not-utf8'; line: number }
  | { kind: 'not-text' | 'not-json' | 'not-yaml'; detail: string }

function predicate(fault: FileFault): Text {
  switch (fault.kind) {
    case 'too-large': {
      const limit = mebibytes(fault.limit ?? LIMITS.settingsBytes)
      return { en: `is larger than ${limit}`, zh: `大于 ${limit}` }
    }
    case 'not-a-file':
      return { en: 'is not a regular file. Remove it', zh: '不是普通文件。请删除它' }
    case 'not-utf8':
      return {
        en: `is not UTF-8 text at line ${fault.line}. If it was saved as GBK or UTF-16, save it as UTF-8`,
        zh: `第 ${fault.line} 行不是 UTF-8 文本。如果它被保存成了 GBK 或 UTF-16，请另存为 UTF-8`,
      }
    case 'not-json':
      return { en: `is not valid JSON: ${fault.detail}`, zh: `不是有效的 JSON：${fault.detail}` }
    case 'lone-cr':
      return {
        en: 'ends its lines with a lone CR. Save it with LF or CRLF',
        zh: '只用 CR 换行。请改用 LF 或 CRLF 保存',
      }
    case 'not-a-list':
      return { en: 'must hold a YAML list of patch rows', zh: '的内容必须是由补丁条目组成的 YAML 列表' }
    case 'not-a-mapping':
      return { en: 'must hold a YAML mapping of sections', zh: '的内容必须是由各配置节组成的 YAML 映射' }
    case 'not-text':
      return { en: `cannot be read as UTF-8 text: ${fault.detail}`, zh: `无法按 UTF-8 文本读取：${fault.detail}` }
    case 'not-yaml':
      return { en: `is not valid YAML: ${fault.detail}`, zh: `不是有效的 YAML：${fault.detail}` }
  }
}

const badFile = phrase<{ path: string; fault: FileFault }>('settings/bad-file', ({ path, fault }) => {
  const { en, zh } = predicate(fault)
  return { en: `${path} ${en}`, zh: `${path} ${zh}` }
})

/** A file around the logs that cannot be understood. A diagnosis reports its `words` and goes on. */
export class BadSetting extends SurgeonError {
  readonly words: Phrase

  constructor(
    path: string,
    readonly fault: FileFault,
  ) {
    const words = badFile({ path, fault })
    super('damaged', wordingOf(words))
    this.words = words
  }
}
