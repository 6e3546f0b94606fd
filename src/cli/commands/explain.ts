import type { Explanation } from '../../operations/explain.ts'
import { printable } from '../../text/words.ts'
import { type Call, command, show } from '../command.ts'
import type { Terminal } from '../terminal.ts'

/** Enough for any pasted error. The rest of a longer input is not waited for. */
const MAX_INPUT = 1 << 20

function lines({ code, damage, title, cause, cost, remedy, host, fix }: Explanation, { colour }: Terminal): string[] {
  const parts = {
    Cause: cause,
    Cost: cost,
    Remedy: remedy,
    Host: host && printable(host),
    Next: fix && colour.cyan(fix),
  }
  return [
    `${colour.bold(code)}: ${title}${damage || fix ? '' : '. This is not damage to a log'}`,
    ...Object.entries(parts).flatMap(([label, text]) => (text ? `  ${`${label}:`.padEnd(8)}${text}` : [])),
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

export const explain = command({
  usage: 'explain [text...]',
  summary: 'Say what a problem code or a pasted host error means, and what to run',
  details: 'The error can come on standard input. With no text it lists the codes.',
  examples: [
    'explain seq-gap',
    `explain 'history unavailable for session "session-7d1c": … seq gap in committed region'`,
    'explain < error.txt',
  ],
  async run(call) {
    const operations = await import('../../index.ts')
    const text = await inputOf(call)
    if (text.trim() !== '') await show(call, operations.explain(text, call.options), lines)
    else
      await show(call, { schemaVersion: 1, codes: operations.problemCodes() }, ({ codes }) =>
        codes.map(({ code, title }) => code.padEnd(22) + title),
      )
    return 0
  },
})
