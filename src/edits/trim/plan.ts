import { failure } from '../../errors.ts'
import type { Patch } from '../../json.ts'
import type { Replay } from '../../log/replay/index.ts'
import { standInText } from '../../log/stand-in.ts'
import type { Edit } from '../../plan/edits.ts'
import { patchData } from '../../plan/edits.ts'
import type { MessageKind } from '../../rules/support/weights.ts'
import { KIND_NAMES } from '../../rules/support/weights.ts'
import { phrase } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'
import { grouped, plural } from '../../text/words.ts'
import type { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { diagnoseSound, editLog } from '../edit-log.ts'
import type { Cut, TrimChoice, TrimTarget } from './cuts.ts'
import { CutFinder } from './cuts.ts'
import { type CutQuote, SummaryFinder } from './summaries.ts'

/** A message that `trim` has shortened. For a quote in a summary that `compact` wrote, `seq` is the summary's. */
export interface Trimmed {
  seq: number
  turn: number
  kind: MessageKind
  /** What was removed: characters of text, and the images and files. */
  characters: number
  attachments: number
}

const MOST_TOLD = 10

const trimmedOne = phrase<Trimmed>('trim/message', ({ seq, turn, kind, characters, attachments }) => {
  const { en, zh } = KIND_NAMES[kind]
  const lost = [
    ...(characters > 0 ? [{ en: plural(characters, 'character'), zh: `${grouped(characters)} 个字符` }] : []),
    ...(attachments > 0 ? [{ en: plural(attachments, 'attachment'), zh: `${attachments} 个附件` }] : []),
  ]
  const words = (at: Text): Text => ({
    en: `A ${en} in turn ${turn}${at.en}: a short placeholder replaces ${lost.map((part) => part.en).join(' and ')}.`,
    zh: `第 ${turn} 轮的一条${zh}${at.zh}：${lost.map((part) => part.zh).join('和 ')}换成简短的占位文字。`,
  })
  return { ...words({ en: ` (seq ${seq})`, zh: `（序号 ${seq}）` }), plain: words({ en: '', zh: '' }) }
})

const trimmedMore = phrase<{ count: number; lastTurn: number }>('trim/more', ({ count, lastTurn }) => ({
  en: `The same goes for ${plural(count, 'more message')}, up to turn ${lastTurn}.`,
  zh: `另有 ${grouped(count)} 条消息也作同样的处理，直到第 ${lastTurn} 轮。`,
}))

const nothingToTrim = phrase('trim/nothing', () => ({
  en: 'Nothing that the model is still sent fits that choice. What is trimmed already, or hidden behind a summary, is left alone.',
  zh: '仍会发送给模型的内容中没有符合条件的。已经处理过的内容，以及被摘要取代的内容，不会再处理。',
}))

const trimmedQuote = phrase<Pick<Trimmed, 'turn' | 'kind' | 'characters'>>(
  'trim/quote',
  ({ turn, kind, characters }) => ({
    en: `The summary that \`compact\` wrote quotes a ${KIND_NAMES[kind].en} in turn ${turn}: a short placeholder replaces ${plural(characters, 'character')}. The hidden message stays in the log.`,
    zh: `\`compact\` 写下的摘要引用了第 ${turn} 轮的一条${KIND_NAMES[kind].zh}：${grouped(characters)} 个字符换成简短的占位文字。被隐藏的原消息仍保留在日志中。`,
  }),
)

const retold = phrase<{ seq: number }>('trim/retold', ({ seq }) => ({
  en: `The chosen content is hidden behind a summary in a model's words, which is still sent and may retell it. \`trim --seq ${seq}\` takes out that whole summary.`,
  zh: `所选内容已被模型写的摘要取代，而这份摘要仍会发送，其中可能转述了这些内容。\`trim --seq ${seq}\` 可以去掉整份摘要。`,
}))

const isAttachment = ({ type }: Cut): boolean => type === 'image' || type === 'file'

function editsFor(target: TrimTarget, copies: CutFinder['copies'], lastTurn: number): Edit[] {
  const edits: Edit[] = []
  const blocks = target.cuts.map((cut): Patch => {
    const { position, type, size, start, callId } = cut
    const what = isAttachment(cut) ? (type === 'image' ? 'an image' : 'a file') : plural(size, 'character')
    const text = standInText(what, lastTurn, start)
    if (type !== 'tool-call') return { path: [position], value: { type: type === 'reasoning' ? type : 'text', text } }
    const value = JSON.stringify({ trimmed: text })
    const row = target.calls.get(callId)
    if (row !== undefined) edits.push(patchData(row, { arguments: value }))
    return { path: [position, 'arguments'], value }
  })
  const own = { row: target.place.row, path: target.path }
  for (const { row, path: content } of [own, ...(copies.get(target.id) ?? []).filter(({ row }) => row !== own.row)]) {
    const patches: Patch[] = blocks.map(({ path: inside, value }) => ({ path: [...content, ...inside], value }))
    if (row === own.row) patches.push(...target.patches)
    edits.push({ kind: 'patch', row, patches, rewords: true })
  }
  return edits
}

/** Only what the model is still sent: a later compaction has recorded the size of what it hides. */
function stillSent({ spoken, queued, offloaded }: CutFinder, { surface, inbox }: Replay): TrimTarget[] {
  const waiting = [...inbox.lists.values()].flat()
  return [
    ...surface.nodes.flatMap((seq) => spoken.get(seq) ?? []),
    ...waiting.flatMap(({ id }) => queued.get(id) ?? []),
  ]
    .map((target) => {
      // The host names an offloaded image by its place among the message's images.
      const last = offloaded.get(target.place.seq) ?? -1
      return { ...target, cuts: target.cuts.filter(({ image }) => image === undefined || image > last) }
    })
    .filter(({ cuts }) => cuts.length > 0)
}

function accountOf({ place: { seq }, turn, kind, cuts }: TrimTarget): Trimmed {
  const characters = cuts.reduce((sum, cut) => sum + (isAttachment(cut) ? 0 : cut.size), 0)
  return { seq, turn, kind, characters, attachments: cuts.filter(isAttachment).length }
}

function accountOfQuote({ seq, turn, speaker, characters }: CutQuote): Trimmed {
  return { seq, turn, kind: speaker === 'User' ? 'prompt' : 'reply', characters, attachments: 0 }
}

export async function planTrim(bench: Workbench, choice: TrimChoice): Promise<{ part: Part; trimmed: Trimmed[] }> {
  const finder = new CutFinder(choice)
  const summaryFinder = new SummaryFinder(choice)
  const before = await diagnoseSound(bench, {
    visit(row, replay) {
      finder.visit(row, replay)
      summaryFinder.visit(row, replay)
    },
  })
  const { replay } = before
  const { id } = bench.entry
  const lastTurn = replay.turns.turn.label
  const targets = stillSent(finder, replay)
  const summaries = summaryFinder.result(replay, lastTurn)
  if (targets.length === 0 && (choice.turn ?? 0) > lastTurn) {
    throw failure('not-found', {
      en: `${id} has no turn ${choice.turn}: its last is ${lastTurn}.`,
      zh: `${id} 没有第 ${choice.turn} 轮：最后一轮是第 ${lastTurn} 轮。`,
    })
  }
  const isSeqUnsent = choice.seq !== undefined && !replay.surface.nodes.includes(choice.seq)
  if (targets.length === 0 && isSeqUnsent && !summaries.isHidden) {
    throw failure('not-found', {
      en: `Seq ${choice.seq} of ${id} is no message that the model is sent. \`search --verbose\` and \`show\` give seqs.`,
      zh: `${id} 的序号 ${choice.seq} 不是会发送给模型的消息。可用 \`search --verbose\` 或 \`show\` 查看序号。`,
    })
  }
  const trimmed = targets.map(accountOf)
  const more = { count: trimmed.length - MOST_TOLD, lastTurn: trimmed.at(-1)?.turn ?? 0 }
  const quotes = summaries.quotes.map(accountOfQuote)
  const notes = [
    ...trimmed.slice(0, MOST_TOLD).map(trimmedOne),
    ...(more.count > 0 ? [trimmedMore(more)] : []),
    ...quotes.map(trimmedQuote),
    ...summaries.retoldIn.map((seq) => retold({ seq })),
  ]
  const edits = [...targets.flatMap((target) => editsFor(target, finder.copies, lastTurn)), ...summaries.edits]
  const part = await editLog(bench, before, 'trim', edits, notes.length > 0 ? notes : [nothingToTrim()])
  return { part, trimmed: [...quotes, ...trimmed] }
}
