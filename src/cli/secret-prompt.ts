import { Writable } from 'node:stream'
import { failure } from '../errors.ts'
import type { Terminal } from './terminal.ts'

const MAX_INPUT = 1024 * 1024

async function fromPipe({ io }: Terminal): Promise<string> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of io.stdin) {
    size += chunks[chunks.push(Buffer.from(chunk)) - 1]?.length ?? 0
    if (size > MAX_INPUT)
      throw failure('limit', { en: 'The input is far too long for a secret.', zh: '输入的内容太长，不可能是密钥。' })
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks))
  } catch {
    throw failure('usage', { en: 'The input is not UTF-8 text.', zh: '输入的内容不是 UTF-8 文本。' })
  }
}

async function fromKeyboard(terminal: Terminal): Promise<string> {
  const { io } = terminal
  const { createInterface } = await import('node:readline')
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() })
  const prompt = createInterface({ input: io.stdin, output: nowhere, terminal: true, historySize: 0 })
  io.stderr.write(
    terminal.startQuestion({ en: 'The secret to remove (it is not shown): ', zh: '要删除的密钥（输入时不显示）：' }),
  )
  return new Promise<string>((resolve, reject) => {
    const lines: string[] = []
    let timer: NodeJS.Timeout | undefined
    prompt.once('SIGINT', () =>
      reject(failure('interrupted', { en: 'Interrupted. Nothing was changed.', zh: '已中断。未做任何更改。' })),
    )
    prompt.once('close', () => resolve(lines.join('\n')))
    // The further lines of a pasted key must not spill into the next question, or into the shell.
    prompt.on('line', (line) => {
      lines.push(line)
      clearTimeout(timer)
      // Over a slow link a pasted key file comes in bursts, so after its BEGIN line we wait for its END line.
      if (lines.findLast((one) => /^-----(BEGIN|END) /.test(one))?.includes('BEGIN')) return
      timer = setTimeout(() => resolve([...lines, prompt.line].join('\n')), 100)
    })
  }).finally(() => {
    prompt.close()
    io.stderr.write('\n')
  })
}

/** A secret is never an argument, which other users and the shell's history would see. */
export function readSecret(terminal: Terminal, isPiped: boolean): Promise<string> {
  if (terminal.isInteractive) return fromKeyboard(terminal)
  if (isPiped) return fromPipe(terminal)
  throw failure('usage', {
    en: 'There is no terminal to ask for the secret on. Pipe it in, with --stdin.',
    zh: '没有可用于输入密钥的终端。请通过管道传入，并加上 --stdin。',
  })
}
