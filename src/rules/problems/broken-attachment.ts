import fs from 'node:fs'
import path from 'node:path'
import type { Attachments } from '../../home/attachments.ts'
import type { Home } from '../../home/home.ts'
import { REDACTED_OFFER } from '../../home/offer-files.ts'
import { brief, type Dict, dict, isDict, list, sameJson } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { patch } from '../../plan/edits.ts'
import { phrase } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'
import { problem } from '../problem.ts'
import { type Circumstances, type Effect, type Report, rule } from '../rule.ts'
import { type Content, SentMessages } from '../support/sent-messages.ts'

const FAILS_PROMPTS: Effect = { is: 'unusable', since: 4 }
const HOST_ERROR = 'DeepSeek Messages transport failed'

interface LostImage {
  state: 'missing' | 'corrupt'
  folder: string
}

const STATES: Record<LostImage['state'], Text> = {
  missing: { en: 'missing', zh: '已丢失' },
  corrupt: { en: 'corrupt', zh: '已损坏' },
}

function advice(folder: string): Text {
  return {
    en: `If you have the home that the session came from, copy its attachments folder to ${folder}`,
    zh: `如果该会话原来所在的主目录还在，请把其中的 attachments 文件夹复制到 ${folder}`,
  }
}

const wrongReference = rule<{ type: string; members: string[] }>({
  id: 'broken-attachment/reference',
  effect: FAILS_PROMPTS,
  hostError: HOST_ERROR,
  message: ({ type, members }) => ({
    en: `${type} describes an image wrongly (${members.join(', ')})`,
    zh: `${type} 对图片的描述有误（${members.join('、')}）`,
    plain: { en: 'A message gives the wrong type or size for an image', zh: '消息中记录的图片类型或大小有误' },
  }),
})

const lostFile = rule<LostImage & { type: string }>({
  id: 'broken-attachment/file',
  forfeits: () => 'content',
  variant: ({ state }) => state,
  effect: FAILS_PROMPTS,
  hostError: HOST_ERROR,
  message({ type, state, folder }) {
    const [is, copy] = [STATES[state], advice(folder)]
    return {
      en: `The file of an image in ${type} is ${is.en}. ${copy.en}`,
      zh: `${type} 中一张图片的文件${is.zh}。${copy.zh}`,
      plain: { en: `The file of an image is ${is.en}. ${copy.en}`, zh: `一张图片的文件${is.zh}。${copy.zh}` },
    }
  },
})

/** A prompt that is still queued has no turn. */
const imageReplaced = phrase<LostImage & { seq: number; turn: number | undefined }>(
  'broken-attachment/image-replaced',
  ({ seq, turn, state, folder }) => {
    const [is, copy] = [STATES[state], advice(folder)]
    const en = `is now a line of text, since its file is ${is.en}. ${copy.en}, and undo this.`
    const zh = `图片因文件${is.zh}，已替换为一行文字。${copy.zh}，然后撤销本次操作。`
    return {
      en: `The image at seq ${seq} ${en}`,
      zh: `序号 ${seq} 处的${zh}`,
      plain: turn
        ? { en: `An image in turn ${turn} ${en}`, zh: `第 ${turn} 轮的一张${zh}` }
        : { en: `An image ${en}`, zh: `一张${zh}` },
    }
  },
)

/** A redacted home has no images, which says nothing about the home that it was made from. */
function isRedacted({ base }: Home): boolean {
  return fs.existsSync(path.join(base, REDACTED_OFFER))
}

function isImage(block: unknown): boolean {
  return dict(block).type === 'image' && isDict(dict(block).attachment)
}

function imageStandIn({ name: file, attachmentId }: Readonly<Dict>): Dict {
  return {
    type: 'text',
    text: `[An image was here, and its file is gone: ${brief(file ?? 'unnamed')}, ${brief(attachmentId)}]`,
  }
}

function checkImage(copies: Content[], position: number, attachments: Attachments, report: Report): void {
  const [{ place, turn, type, blocks }] = copies as [Content]
  const reference = dict(dict(blocks[position]).attachment)
  const stored = attachments.image(reference.attachmentId)
  const wrong =
    typeof stored === 'string' ? [] : Object.entries(stored).filter(([key, value]) => reference[key] !== value)
  if (typeof stored !== 'string' && wrong.length === 0) return
  const block =
    typeof stored === 'string'
      ? imageStandIn(reference)
      : { ...dict(blocks[position]), attachment: { ...reference, ...stored } }
  const circumstances: Circumstances = {
    place,
    turn,
    mend: () =>
      copies
        .filter((copy) => sameJson(copy.blocks[position], blocks[position]))
        .map((copy) => patch(copy.place.row, [...copy.path, position], block)),
  }
  if (typeof stored !== 'string') {
    report(wrongReference, { type, members: wrong.map(([key]) => key) }, circumstances)
    return
  }
  const lost: LostImage = { state: stored, folder: attachments.folder }
  const note = imageReplaced({ ...lost, seq: place.seq, turn: type === 'agent/inbox/spliced' ? undefined : turn })
  report(lostFile, { ...lost, type }, { ...circumstances, note })
}

export const brokenAttachment = problem({
  code: 'broken-attachment',
  title: { en: 'An image is gone, or is not what the message says', zh: '图片已丢失，或与消息中的记录不符' },
  cause: {
    en: "The session was copied without the home's `attachments` folder, or a tool recorded the wrong type, size or dimensions.",
    zh: '复制会话时没有带上主目录中的 `attachments` 文件夹，或某个工具记错了图片的类型、大小或尺寸。',
  },
  cost: {
    en: 'With a model that reads images, every prompt fails, with an error that blames the network.',
    zh: '使用能读图的模型时，每次提问都会失败，而报错却指向网络问题。',
  },
  remedy: {
    en:
      '`repair` corrects the reference from the stored bytes. Where those are gone it puts a line of text in place of the ' +
      'image, so copy the `attachments` folder first if you still have it.',
    zh: '`repair` 会根据已保存的图片文件更正引用。文件已丢失的，会用一行文字代替图片，所以如果 `attachments` 文件夹还在，请先把它复制过来。',
  },
  hostErrors: [
    /Attachment object is missing|Stored attachment (failed|metadata)|Attachment reference is invalid|ATTACHMENT_(NOT_FOUND|CORRUPT)|transport failed/,
  ],
  stage: 'streams',
  passes: true,
  watch({ replay, home, portable }, report) {
    if (portable || home.dir === undefined || isRedacted(home)) return undefined
    const messages = new SentMessages(replay, (block, role) => role === 'user' && isImage(block))
    /** `seq index` of each image that the host has swapped for a note, and so never reads. */
    const offloaded = new Set<string>()
    return {
      surface: (event, row) => void messages.see(event, row),
      on: {
        'agent/inbox/spliced': (event, row) => void messages.see(event, row),
        'image/offload'(event) {
          for (const { seq, imageIndexes } of list(dataOf(event).targets).map(dict))
            for (const index of list(imageIndexes)) offloaded.add(`${seq} ${index}`)
        },
      },
      end() {
        for (const { copies, isSent } of messages.all()) {
          const [{ place, blocks }] = copies
          const positions = isSent ? [...blocks.keys()].filter((position) => isImage(blocks[position])) : []
          for (const [index, position] of positions.entries()) {
            if (!offloaded.has(`${place.seq} ${index}`) && dict(blocks[position]).offloaded !== true)
              checkImage(copies, position, home.attachments, report)
          }
        }
      },
    }
  },
})
