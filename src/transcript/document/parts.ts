import type { Text } from '../../text/text.ts'

/** An image or a file that a message carries, as the log describes it. */
export interface Attached {
  type: 'image' | 'file'
  id: unknown
  name: string | undefined
  mediaType: string | undefined
}

export interface Content {
  text: string
  attached: readonly Attached[]
}

export interface Speech extends Content {
  kind: 'speech'
  /** `agent` is a member, a child or a lead that wrote to this session. */
  speaker: 'user' | 'assistant' | 'agent'
  /** Stands in place of the speaker's usual name, where there is more to say. */
  label?: string
  /** A prompt that still waits in the queue. */
  isUnsent?: true
}

/** Something that a reader opens only when they want it. */
export interface Aside extends Content {
  kind: 'aside'
  topic: 'reasoning' | 'summary' | 'context'
  label: string
  detail: string
}

export interface ToolUse {
  kind: 'tool'
  label: string
  /** What the call is about, on one line. */
  detail: string
  /** Says that it failed, or has no result. */
  status: string | undefined
  input: string | undefined
  output: Content | undefined
}

/** Our own words in the conversation. `damage` is about the log, and `remark` about the session. */
export interface Notice {
  kind: 'notice'
  tone: 'damage' | 'remark'
  label?: string
  words: string
}

/** One piece of a transcript, whatever its format. Every string is raw text that the writer must still escape. */
export type DocumentPart = { kind: 'heading'; words: string } | Speech | Aside | ToolUse | Notice

/** What stands above the conversation. */
export interface Masthead {
  title: string
  /** The date, the models and the like. */
  facts: string[]
}

/** Writes parts in one format. A part comes in several pieces, since one can be larger than a string may grow. */
export interface Writer {
  start(masthead: Masthead): string
  part(part: DocumentPart): Iterable<string>
  end(): string
}

export const LABELS = {
  user: { en: 'User', zh: '用户' },
  assistant: { en: 'Assistant', zh: '助手' },
  agent: { en: 'Message from another agent', zh: '来自其他智能体的消息' },
  reasoning: { en: 'Reasoning', zh: '思考过程' },
  summary: { en: 'Summary that replaced earlier turns for the model', zh: '提供给模型、取代先前轮次的摘要' },
  context: { en: 'Injected context', zh: '注入的上下文' },
  input: { en: 'Input', zh: '输入' },
  output: { en: 'Output', zh: '输出' },
  image: { en: 'Image', zh: '图片' },
  file: { en: 'File', zh: '文件' },
  colon: { en: ': ', zh: '：' },
  unformatted: {
    en: 'This text is too long or too deeply nested to format, so it is shown as it was written.',
    zh: '这段文字过长或嵌套过深，无法排版，因此按原样显示。',
  },
} satisfies Record<string, Text>

const SLICE_CHARS = 256 * 1024

/** A long text in slices that split neither a character nor a CRLF. */
export function* slicesOf(text: string): Generator<string> {
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + SLICE_CHARS
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff || text.startsWith('\r\n', end - 1)) end++
    yield text.slice(start, end)
  }
}

/** The text from the log that a part shows. */
export function textsIn(part: DocumentPart): string[] {
  const inContent = ({ text, attached }: Content): string[] => [text, ...attached.flatMap(({ name }) => name ?? [])]
  switch (part.kind) {
    case 'heading':
    case 'notice':
      return [part.words]
    case 'speech':
      return inContent(part)
    case 'aside':
      return [part.detail, ...inContent(part)]
    case 'tool':
      return [part.input ?? '', ...(part.output ? inContent(part.output) : [])]
  }
}
