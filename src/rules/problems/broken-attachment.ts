import { Attachments } from '../../home/attachments.ts'
import type { Home } from '../../home/home.ts'
import { brief, type Dict, dict, isDict, list, sameJson } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { patch } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import type { Report } from '../rule.ts'
import { type Content, SentMessages } from '../support/sent-messages.ts'

const stores = new WeakMap<Home, Attachments>()

function attachmentsOf(home: Home): Attachments {
  const attachments = stores.get(home) ?? new Attachments(home.base)
  stores.set(home, attachments)
  return attachments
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
  const common = {
    effect: 'unusable',
    since: 4,
    hostError: 'DeepSeek Messages transport failed',
    place,
    turn,
    mend: () =>
      copies
        .filter((copy) => sameJson(copy.blocks[position], blocks[position]))
        .map((copy) => patch(copy.place.row, [...copy.path, position], block)),
  } satisfies Partial<Fault>
  if (typeof stored !== 'string') {
    const members = wrong.map(([key]) => key).join(', ')
    report({ ...common, rule: 'reference', message: `${type} describes an image wrongly (${members})` })
    return
  }
  const advice = `If you have the home that the session came from, copy its attachments folder to ${attachments.folder}`
  report({
    ...common,
    rule: stored,
    message: `The file of an image in ${type} is ${stored}. ${advice}`,
    note: `The image at seq ${place.seq} is now a line of text, since its file is ${stored}. ${advice}, and undo this.`,
  })
}

export const brokenAttachment = problem({
  code: 'broken-attachment',
  title: 'An image is gone, or is not what the message says',
  cause:
    "The session was copied without the home's `attachments` folder, or a tool recorded the wrong type, size or dimensions.",
  cost: 'With a model that reads images, every prompt fails, with an error that blames the network.',
  remedy:
    '`repair` corrects the reference from the stored bytes. Where those are gone it puts a line of text in place of the ' +
    'image, so copy the `attachments` folder first if you still have it.',
  hostErrors: [
    /Attachment object is missing|Stored attachment (failed|metadata)|Attachment reference is invalid|ATTACHMENT_(NOT_FOUND|CORRUPT)|transport failed/,
  ],
  phase: 'streams',
  watch({ replay, home, portable }, report) {
    if (portable || home.dir === undefined) return undefined
    const messages = new SentMessages(replay, (block, role) => role === 'user' && isImage(block))
    /** `seq index` of each image that the host has swapped for a note, and so never reads. */
    const offloaded = new Set<string>()
    return {
      event: (event, row) => void messages.see(event, row),
      on: {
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
              checkImage(copies, position, attachmentsOf(home), report)
          }
        }
      },
    }
  },
})
