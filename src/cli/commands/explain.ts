import { SurgeonError } from '../../errors.ts'
import type { Explanation } from '../../index.ts'
import type { Text } from '../../text/text.ts'
import { printable } from '../../text/words.ts'
import { type Call, command, show } from '../command.ts'
import { doctorLines } from '../render/doctor.ts'
import { padEnd } from '../render/width.ts'
import type { Terminal } from '../terminal.ts'

/** Enough for any pasted error. The rest of a longer input is not waited for. */
const MAX_INPUT = 1 << 20

function lines(
  { code, damage, title, cause, cost, remedy, forAuthor, host, fix }: Explanation,
  { colour, say }: Terminal,
): string[] {
  const parts: [label: Text, text: string | undefined][] = [
    [{ en: 'Cause:', zh: '原因：' }, cause],
    [{ en: 'Cost:', zh: '影响：' }, cost],
    [{ en: 'Remedy:', zh: '对策：' }, remedy],
    [
      { en: 'Plugin:', zh: '插件：' },
      forAuthor && say({ en: `If you are its author: ${forAuthor}`, zh: `如果你是插件作者：${forAuthor}` }),
    ],
    [{ en: 'Host:', zh: '宿主：' }, host && printable(host)],
    [{ en: 'Next:', zh: '下一步：' }, fix && colour.cyan(fix)],
  ]
  const harmless = damage || fix ? '' : say({ en: '. This is not damage to a log', zh: '。这不是日志损坏' })
  return [
    colour.bold(code) + say({ en: ': ', zh: '：' }) + title + harmless,
    ...parts.flatMap(([label, text]) => (text ? `  ${padEnd(say(label), 10)}${text}` : [])),
  ]
}

async function inputOf({ args, terminal }: Call<unknown>): Promise<string> {
  if (args.length > 0 && args[0] !== '-') return args.join(' ')
  let text = ''
  if (terminal.io.stdin.isTTY && args.length === 0) return text
  for await (const chunk of terminal.io.stdin.setEncoding('utf8')) {
    text += chunk
    if (text.length > MAX_INPUT) break
  }
  return text
}

/** For a text that we do not know, the logs may still show the cause. It remains a failure, with its exit code. */
async function showDiagnosis(call: Call<unknown>, unknown: SurgeonError): Promise<number> {
  const { terminal, flags, options } = call
  const operations = await import('../../index.ts')
  const report = await operations.doctor([], options).catch((error) => {
    // If the home cannot be examined, report the unknown text and not that second failure.
    throw error instanceof SurgeonError && error.code === 'interrupted' ? error : unknown
  })
  const message = terminal.say(unknown.text)
  if (!flags.json) terminal.warn(printable(message))
  await show(call, { error: { code: unknown.code, message }, doctor: report }, () => [
    terminal.say({
      en: 'Here is what it finds, which may or may not be the cause:',
      zh: '以下是它的检查结果，不一定就是这条报错的原因：',
    }),
    '',
    ...doctorLines(report, terminal, { named: false, verbose: flags.verbose === true }),
  ])
  return unknown.exitCode
}

export const explain = command({
  usage: 'explain [text...]',
  summary: {
    en: 'Say what a problem code or a pasted host error means, and what to run',
    zh: '解释问题代码或粘贴的宿主报错，并给出该运行的命令',
  },
  details: {
    en: 'The error can come on standard input. With no text it lists the codes. For a text that it does not know, it shows what doctor finds, and exits with 2.',
    zh: '报错也可以从标准输入读取。不给文本时列出所有问题代码。遇到不认识的文本时，会显示 doctor 的检查结果，并以 2 退出。',
  },
  examples: [
    'explain seq-gap',
    `explain 'history unavailable for session "session-7d1c": … seq gap in committed region'`,
    'explain < error.txt',
  ],
  async run(call) {
    const operations = await import('../../index.ts')
    const text = await inputOf(call)
    if (text.trim() === '') {
      await show(call, { schemaVersion: 1, codes: operations.problemCodes(call.options) }, ({ codes }) =>
        codes.map(({ code, title }) => `${code.padEnd(20)}  ${title}`),
      )
      return 0
    }
    try {
      await show(call, operations.explain(text, call.options), lines)
      return 0
    } catch (error) {
      if (error instanceof SurgeonError && error.code === 'not-found') return showDiagnosis(call, error)
      throw error
    }
  },
})
