import { Help, type HelpConfiguration, type Option } from 'commander'
import type { Text } from '../text/text.ts'
import type { CommandSpec } from './command.ts'
import { displayWidth } from './render/width.ts'
import type { Terminal } from './terminal.ts'

const HEADINGS: readonly Text[] = [
  { en: 'Usage:', zh: '用法：' },
  { en: 'Arguments:', zh: '参数：' },
  { en: 'Options:', zh: '选项：' },
  { en: 'Global Options:', zh: '全局选项：' },
  { en: 'Commands:', zh: '命令：' },
]

/** The width of help that goes to a pipe or a file. */
const PIPED_WIDTH = 100

function optionText({ description, argChoices, defaultValue }: Option): Text {
  const choices = argChoices?.map((choice) => JSON.stringify(choice))
  const fallback = JSON.stringify(defaultValue)
  const extras: Text[] = [
    ...(choices ? [{ en: `choices: ${choices.join(', ')}`, zh: `可选值：${choices.join('、')}` }] : []),
    ...(defaultValue === undefined ? [] : [{ en: `default: ${fallback}`, zh: `默认：${fallback}` }]),
  ]
  if (extras.length === 0) return { en: description, zh: description }
  return {
    en: `${description} (${extras.map(({ en }) => en).join(', ')})`,
    zh: `${description}（${extras.map(({ zh }) => zh).join('；')}）`,
  }
}

/** Commander's own part of the help, in the terminal's language. */
export function helpConfiguration(terminal: Terminal): HelpConfiguration {
  const { say } = terminal
  return {
    showGlobalOptions: true,
    helpWidth: terminal.width ?? PIPED_WIDTH,
    minWidthToWrap: 10,
    displayWidth,
    // Each command's own help has its arguments. Here they would leave no room for what it does.
    subcommandTerm: (command) => command.name(),
    styleTitle(title) {
      const heading = HEADINGS.find(({ en }) => en === title)
      return heading ? say(heading) : title
    },
    optionDescription: (option) => say(optionText(option)),
    boxWrap: (text, width) => terminal.wrapper.fill(text, width).join('\n'),
    formatHelp(command, helper) {
      const sections = Help.prototype.formatHelp.call(this, command, helper).trimEnd().split('\n\n')
      // Commander puts the options above the commands, which a newcomer needs first.
      const isOptions = (section: string): boolean => /^(Global )?Options:|^(全局)?选项：/.test(section)
      return `${[...sections.filter((section) => !isOptions(section)), ...sections.filter(isOptions)].join('\n\n')}\n`
    },
  }
}

export function helpFooter({ examples, fails, writes }: CommandSpec, { io, say }: Terminal): string {
  const meanings: (Text | false | undefined)[] = [
    { en: 'done', zh: '完成' },
    fails,
    {
      en: 'refused: bad usage, not found, ambiguous, not allowed or unsupported. Nothing changed',
      zh: '已拒绝：用法有误、未找到、有歧义、不允许或不支持。未做任何更改',
    },
    writes && {
      en: 'locked by a host, or changed meanwhile. That session is untouched',
      zh: '被宿主锁定，或期间发生了变化。该会话保持原样',
    },
    writes && { en: 'a write failed. Rolled back', zh: '写入失败，已回滚' },
  ]
  return [
    '',
    say({ en: 'Examples:', zh: '示例：' }),
    ...examples.map((example) => `  ${io.program} ${example}`),
    '',
    say({ en: 'Exit codes:', zh: '退出码：' }),
    ...meanings.flatMap((meaning, code) => (meaning ? `  ${code}  ${say(meaning)}` : [])),
  ].join('\n')
}
