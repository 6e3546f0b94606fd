import type MarkdownIt from 'markdown-it'
import type { StateInline } from 'markdown-it'

const HAN = /\p{Script=Han}/u
/** The bound keeps a text of nothing but addresses from being read once for each of them. */
const UP_TO_PUNCTUATION = /^[^\s，。、；：！？（）【】《》「」“”]{0,4096}/

/** Markdown's rules expect spaces between words. Chinese has none, which breaks two things that replies often hold. */
export function readChineseAsMeant(parser: MarkdownIt): void {
  // An address would run on through the full stop into the next sentence.
  const matchAddress = parser.linkify.matchAtStart.bind(parser.linkify)
  parser.linkify.matchAtStart = (text) => matchAddress(UP_TO_PUNCTUATION.exec(text)?.[0] ?? '')

  // In **注意：**内容 the stars stand between a sign and a letter, where they would not count.
  parser.inline.State = class extends parser.inline.State {
    override scanDelims(start: number, canSplitWord: boolean): ReturnType<StateInline['scanDelims']> {
      const run = super.scanDelims(start, canSplitWord)
      if (!canSplitWord) return run
      const before = this.src[start - 1] ?? ' '
      const after = this.src[start + run.length] ?? ' '
      run.can_open ||= HAN.test(before) && /\S/.test(after)
      run.can_close ||= HAN.test(after) && /\S/.test(before)
      return run
    }
  }
}
