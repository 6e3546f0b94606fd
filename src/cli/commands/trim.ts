import { failure } from '../../errors.ts'
import type { TrimOptions } from '../../index.ts'
import { command, wholeNumber } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

function size(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,12}(?:\.\d+)?) ?([km]?)(?:i?b)?$/i.exec(text) ?? []
  if (!amount)
    throw failure('usage', { en: 'Give a size such as 50000, 50k or 2M.', zh: '请写成 50000、50k 或 2M 这样的形式。' })
  return Math.round(Number(amount) * 1000 ** ['', 'k', 'm'].indexOf(unit.toLowerCase()))
}

function onlyOne(text: string, earlier: number | undefined): number {
  if (earlier !== undefined)
    throw failure('usage', {
      en: 'Give it once, and run `trim` again for the next.',
      zh: '只能指定一次。其余的请再次运行 `trim`。',
    })
  return wholeNumber(text)
}

export const trim = command<TrimOptions>({
  usage: 'trim <session>',
  summary: {
    en: 'Put a short stand-in for some content, and keep the later turns',
    zh: '把指定内容换成简短的占位文字，之后的各轮全部保留',
  },
  details: {
    en: 'For a huge paste, tool result or image, or content that a provider rejects. Calls keep their results.',
    zh: '适用于过大的粘贴内容、工具结果或图片，以及被模型提供方拒绝的内容。每次工具调用仍有对应的结果。',
  },
  examples: ['trim 7d1c --over 100k', 'trim 7d1c --turn 4', 'trim 7d1c --seq 233'],
  writes: true,
  flags: (parsed, say) =>
    parsed
      .option(
        '--turn <n>',
        say({ en: 'the prompt, replies and tool results of this turn', zh: '这一轮的提问、回复和工具结果' }),
        onlyOne,
      )
      .option('--seq <n>', say({ en: 'the message with this seq', zh: '这个序号的消息' }), onlyOne)
      .option(
        '--over <size>',
        say({
          en: 'each message of more characters than this, 500 at least; an image counts by its bytes',
          zh: '字符数超过此值（至少 500）的每条消息；图片按字节数计算',
        }),
        size,
      ),
  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.trim(call.args[0] as string, call.options))
  },
})
