import type { CommanderError } from 'commander'
import type { Text } from '../text/text.ts'

/** Commander gives its facts only inside an English sentence. One that is not here stays in English. */
const CHINESE: readonly [sentence: RegExp, translation: string][] = [
  [/^unknown command '(.*)'$/s, '未知命令“$1”'],
  [/^unknown option '(.*)'$/s, '未知选项“$1”'],
  [/^missing required argument '(.*)'$/, '缺少必需的参数 <$1>'],
  [/^option '(.*)' argument missing$/, '选项 $1 缺少取值'],
  [/^required option '(.*)' not specified$/, '缺少必需的选项 $1'],
  [
    /^too many arguments for '(.*)'\. Expected (\d+) arguments? but got (\d+)$/,
    '$1 的参数过多：应为 $2 个，实际有 $3 个',
  ],
  [/^option '(.*?)' argument '(.*)' is invalid\. Allowed choices are (.*)$/s, '选项 $1 的取值“$2”无效。可选值：$3'],
  [/^option '(.*?)' argument '(.*)' is invalid\. (.*?)。?$/s, '选项 $1 的取值“$2”无效。$3'],
]

function inChinese(cause: string): string {
  const [, sentence = cause, similar] = /^(.*)\n\(Did you mean (?:one of )?(.*)\?\)$/s.exec(cause) ?? []
  const known = CHINESE.find(([pattern]) => pattern.test(sentence))
  const suggestion = similar ? `（是否想输入 ${similar.replaceAll(', ', ' 或 ')}？）` : ''
  return (known ? sentence.replace(...known) : sentence) + suggestion
}

/** What is wrong with a command line that commander has refused. */
export function usageText({ code, message }: CommanderError, program: string): Text {
  const cause = message.replace(/^error: /, '').replace(/\.$/, '')
  const { en, zh } =
    code === 'commander.help' ? { en: 'Name a command', zh: '请指定一个命令' } : { en: cause, zh: inChinese(cause) }
  return { en: `${en}. See ${program} --help.`, zh: `${zh}。参见 ${program} --help。` }
}
