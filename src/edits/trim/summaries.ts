// What a compaction has hidden can still reach the model through its summary.

import type { Path } from '../../json.ts'
import { textBlocks } from '../../log/drafts.ts'
import {
  dataOf,
  isCheckpoint,
  isHumanMessage,
  isSurfaceType,
  messageOf,
  messagePath,
  textOf,
} from '../../log/events.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Row } from '../../log/rows.ts'
import { DIGEST_OPENING, standInText, trimmedAfter } from '../../log/stand-in.ts'
import type { Edit } from '../../plan/edits.ts'
import { patchData } from '../../plan/edits.ts'
import { plural } from '../../text/words.ts'
import { quoteIn, quoteLabel, type Speaker } from '../compact/quotes.ts'
import type { TrimChoice } from './cuts.ts'

/** A summary that hides some of the chosen content. */
interface Summary {
  row: number
  contentPath: Path
  /** The `compaction/summary` event, which has a copy of its text. */
  recordRow: number | undefined
  /** Its text, if `compact` wrote it. */
  digest: string | undefined
  /** A model has summarised the chosen content, here or in an earlier summary that this one takes in. */
  isRetold: boolean
}

/** A quote of the chosen content that gives way to a stand-in. */
export interface CutQuote {
  /** The seq of the summary. */
  seq: number
  turn: number
  speaker: Speaker
  characters: number
}

/** What the summaries that the model is still sent hold of the chosen content. */
export interface InSummaries {
  /** Whether any of them stands for it. */
  isHidden: boolean
  /** The quotes in ours, and the edits that take them out. */
  quotes: CutQuote[]
  edits: Edit[]
  /** The seqs of those in which a model may have retold it. */
  retoldIn: number[]
}

/** Follows a pass over a log, and keeps the summaries that stand for the chosen turn or message. */
export class SummaryFinder {
  /** The seqs of the chosen messages, and the labels that their quotes have in a summary of ours. */
  private readonly chosen = new Set<number>()
  private readonly labels = new Set<string>()
  private readonly summaries = new Map<number, Summary>()
  private recordRow: number | undefined
  /** The text of the message that `--seq` names. */
  private words: string | undefined

  constructor(private readonly choice: TrimChoice) {}

  visit({ seq, row }: Row, { event, format, turns, surface }: Replay): void {
    const { choice } = this
    // A quote is shorter than the least that `--over` takes.
    if (choice.over !== undefined) return
    if (event.type === 'compaction/summary') this.recordRow = row
    if (!isSurfaceType(event.type, format)) return
    if (isCheckpoint(event)) {
      const { recordRow } = this
      this.recordRow = undefined
      const hidden = (surface.replacement?.nodes ?? []).filter(
        (node) => this.chosen.has(node) || this.summaries.has(node),
      )
      if (hidden.length === 0) return
      const text = textOf(dataOf(event).content)
      const digest = text.startsWith(DIGEST_OPENING) ? text : undefined
      const isTrimmed = trimmedAfter({ text }) !== undefined
      const isRetold = digest === undefined ? !isTrimmed : hidden.some((node) => this.summaries.get(node)?.isRetold)
      this.summaries.set(seq, { row, contentPath: [...messagePath(event), 'content'], recordRow, digest, isRetold })
      return
    }
    const turn = turns.turn.label
    if ((choice.seq ?? seq) !== seq || (choice.turn ?? turn) !== turn) return
    const speaker = isHumanMessage(event) ? 'User' : event.type === 'assistant/message' ? 'Assistant' : undefined
    if (!speaker && event.type !== 'tool/result') return
    this.chosen.add(seq)
    if (speaker) this.labels.add(quoteLabel(turn, speaker))
    if (choice.seq !== undefined) this.words = textOf(messageOf(event).content)
  }

  result({ surface }: Replay, lastTurn: number): InSummaries {
    const sent = [...this.summaries].filter(([seq]) => surface.nodes.includes(seq))
    const quotes: CutQuote[] = []
    const edits = sent.flatMap(([seq, { row, contentPath, recordRow, digest = '' }]): Edit[] => {
      const lines = digest.split('\n').map((line) => {
        const quote = quoteIn(line)
        if (quote?.words === undefined || !this.isChosen(quote.label, quote.words)) return line
        quotes.push({ seq, turn: quote.turn, speaker: quote.speaker, characters: quote.words.length })
        return quote.label + standInText(plural(quote.words.length, 'character'), lastTurn)
      })
      const text = lines.join('\n')
      if (text === digest) return []
      return [
        { kind: 'patch', row, patches: [{ path: contentPath, value: textBlocks(text) }], rewords: true },
        ...(recordRow === undefined ? [] : [patchData(recordRow, { summary: textBlocks(text) })]),
      ]
    })
    const retoldIn = sent.filter(([, { isRetold }]) => isRetold).map(([seq]) => seq)
    return { edits, quotes, retoldIn, isHidden: sent.length > 0 }
  }

  /** A turn can have several prompts or replies, so for one message its words have to match too. */
  private isChosen(label: string, quoted: string): boolean {
    const bare = (text: string): string => text.replace(/[\s…]/g, '')
    return this.labels.has(label) && (this.words === undefined || bare(this.words).startsWith(bare(quoted)))
  }
}
