import type { Readable, Writable } from 'node:stream'
import { Chalk, type ChalkInstance } from 'chalk'
import { errno, failure } from '../errors.ts'
import type { Progress } from '../index.ts'
import type { Language, Text } from '../text/text.ts'
import { printable, printableJson, shellWord } from '../text/words.ts'
import { cutTo } from './render/width.ts'
import { Wrapper } from './render/wrap.ts'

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

/** `undefined` for a pipe or a file, whose lines are never wrapped or shortened. */
function widthOf({ isTTY, columns }: Stream<Writable>): number | undefined {
  return isTTY && columns ? columns : undefined
}

/** Ends a stream of output whose reader has gone, as with `| head`. */
export class ReaderGone extends Error {}

export class Terminal {
  readonly colour: ChalkInstance
  private readonly started = Date.now()
  private showsProgress = false
  private madeWrapper: Wrapper | undefined
  /** `--verbose` was given. */
  isVerbose = false
  /** Why the output could not be written. A reader that stops early, as `head` does, is no failure. */
  outputFailure: Error | undefined

  constructor(
    readonly io: Io,
    readonly language: Language = 'en',
    private readonly argv: readonly string[] = [],
  ) {
    const { NO_COLOR, FORCE_COLOR, TERM } = io.env
    const wanted = FORCE_COLOR ? FORCE_COLOR !== '0' : io.stdout.isTTY && !NO_COLOR && TERM !== 'dumb'
    this.colour = new Chalk({ level: wanted ? 1 : 0 })
  }

  get isInteractive(): boolean {
    return Boolean(this.io.stdin.isTTY && this.io.stderr.isTTY)
  }

  /** The columns of standard output, if it is a terminal. */
  get width(): number | undefined {
    return widthOf(this.io.stdout)
  }

  get wrapper(): Wrapper {
    const { program, env } = this.io
    this.madeWrapper ??= new Wrapper(
      shellWord(printable(program)),
      [...this.argv, env.DSH_HOME ?? '', env.HOME ?? ''].filter((word) => /^(?:[~.]*|[A-Za-z]:)[\\/].* /.test(word)),
    )
    return this.madeWrapper
  }

  /** The text wrapped to the width of the stream, or as it is if the stream is no terminal. */
  fit(text: string, stream: Stream<Writable> = this.io.stdout): string {
    const width = widthOf(stream)
    return width === undefined ? text : this.wrapper.wrap(text, width)
  }

  readonly say = (text: Text): string => text[this.language]

  /** Writes the text as it is. It waits for a slow reader, so that long output needs no memory. */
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

  /** Prints lines for a person, wrapped to the terminal. */
  lines(lines: readonly string[]): Promise<void> {
    return this.data(lines.map((line) => this.fit(line)))
  }

  /** Prints lines as they are. The work is done by then, so a failure to print is only kept in `outputFailure`. */
  data(lines: readonly string[]): Promise<void> {
    return lines.length > 0 ? this.write(lines.map((line) => `${line}\n`).join('')).catch(() => {}) : Promise.resolve()
  }

  json(value: unknown): Promise<void> {
    return this.data([jsonText(value, 2)])
  }

  warn(text: string): void {
    this.clearProgress()
    this.io.stderr.write(`${this.fit(text, this.io.stderr)}\n`)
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

  /** Prints all but the last line of a wrapped question, and returns that line, after which the answer is typed. */
  startQuestion(question: Text): string {
    const text = this.say(question)
    const lines = this.fit(text, this.io.stderr).split('\n')
    const last = lines.pop() ?? ''
    for (const line of lines) this.io.stderr.write(`${line}\n`)
    return text.endsWith(' ') ? `${last.trimEnd()} ` : last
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
      prompt.question(this.startQuestion(question), resolve)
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
