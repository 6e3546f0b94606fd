import type { Readable, Writable } from 'node:stream'
import { Chalk, type ChalkInstance } from 'chalk'
import { errno, failure } from '../errors.ts'
import type { Progress } from '../index.ts'
import type { Language, Text } from '../text/text.ts'
import { printable, printableJson } from '../text/words.ts'
import { cutTo } from './render/width.ts'

type Stream<T> = T & { isTTY?: boolean; columns?: number }

/** All that a command may use of its process. */
export interface Io {
  stdin: Stream<Readable>
  stdout: Stream<Writable>
  stderr: Stream<Writable>
  env: NodeJS.ProcessEnv
  /** The name that the user typed. */
  program: string
  /** The path of the one-file executable, if that is what runs. */
  executable?: string | undefined
  signal?: AbortSignal
}

/** Progress that is gone within this time would only flicker. */
const PROGRESS_DELAY_MS = 400
const CLEAR_LINE = '\r\x1b[K'

/** Ends a stream of output whose reader has gone, as with `| head`. */
export class ReaderGone extends Error {}

export class Terminal {
  readonly colour: ChalkInstance
  private readonly started = Date.now()
  private showsProgress = false
  /** Why the output was lost, unless its reader had merely had enough. */
  outputFailure: Error | undefined

  constructor(
    readonly io: Io,
    readonly language: Language = 'en',
  ) {
    const { NO_COLOR, FORCE_COLOR, TERM } = io.env
    const wanted = FORCE_COLOR ? FORCE_COLOR !== '0' : io.stdout.isTTY && !NO_COLOR && TERM !== 'dumb'
    this.colour = new Chalk({ level: wanted ? 1 : 0 })
  }

  get isInteractive(): boolean {
    return Boolean(this.io.stdin.isTTY && this.io.stderr.isTTY)
  }

  readonly say = (text: Text): string => text[this.language]

  /** Waits for a slow reader, so that long output needs no memory. */
  readonly write = async (text: string): Promise<void> => {
    this.clearProgress()
    const error = await new Promise<Error | null | undefined>((resolve) => this.io.stdout.write(text, resolve))
    if (!error) return
    if (errno(error) === 'EPIPE') throw new ReaderGone()
    this.outputFailure ??= error
    throw failure('write-failed', this.lostOutput)
  }

  get lostOutput(): Text {
    const cause = this.outputFailure?.message
    return { en: `The output could not be written (${cause}).`, zh: `无法写出输出内容（${cause}）。` }
  }

  /** A report is printed when the work is done, so its loss changes no verdict. */
  lines(lines: readonly string[]): Promise<void> {
    return lines.length > 0 ? this.write(lines.map((line) => `${line}\n`).join('')).catch(() => {}) : Promise.resolve()
  }

  json(value: unknown): Promise<void> {
    return this.lines([jsonText(value, 2)])
  }

  warn(text: string): void {
    this.clearProgress()
    this.io.stderr.write(`${text}\n`)
  }

  readonly progress = ({ label, fraction }: Progress): void => {
    const { stderr } = this.io
    if (!stderr.isTTY || Date.now() - this.started < PROGRESS_DELAY_MS) return
    const text = `${String(Math.floor(fraction * 100)).padStart(3)}% ${printable(label)}`
    stderr.write(CLEAR_LINE + cutTo(text, (stderr.columns || 80) - 2))
    this.showsProgress = true
  }

  clearProgress(): void {
    if (this.showsProgress) this.io.stderr.write(CLEAR_LINE)
    this.showsProgress = false
  }

  /** Reads one line. The end of input is an empty answer. */
  async ask(question: Text): Promise<string> {
    this.clearProgress()
    const { createInterface } = await import('node:readline')
    const prompt = createInterface({ input: this.io.stdin, output: this.io.stderr })
    const answer = await new Promise<string | undefined>((resolve, reject) => {
      prompt.once('SIGINT', () => {
        this.io.stderr.write('\n')
        reject(failure('interrupted', { en: 'Interrupted. Nothing was changed.', zh: '已中断。未做任何更改。' }))
      })
      prompt.once('close', () => resolve(undefined))
      prompt.question(this.say(question), resolve)
    }).finally(() => prompt.close())
    // The end of input leaves the cursor behind the question.
    if (answer === undefined) this.io.stderr.write('\n')
    return answer ?? ''
  }

  /** Anything but a yes, the end of input included, is a no. */
  async confirm(question: Text): Promise<boolean> {
    const answer = await this.ask({ en: `${question.en} [y/N] `, zh: `${question.zh}[是 y/否 N] ` })
    return /^(y|yes|是)$/i.test(answer.trim())
  }
}

export function jsonText(value: unknown, indent?: number): string {
  return printableJson(JSON.stringify(value, undefined, indent))
}
