import type { Outcome } from '../../index.ts'
import type { Text } from '../../text/text.ts'
import { inTurns } from './findings.ts'

/** These commands write only what the user asked for, and their notes say what that is. */
const WRITES_AS_ASKED: readonly string[] = [
  'set-preset',
  'set-model',
  'routes set',
  'add-member',
  'rename-member',
  'relocate',
]

/** Says in plain words what a change loses, removes or makes up. `--verbose` gives the seqs in its place. */
export function changeLines(outcome: Outcome, planned: boolean): Text[] {
  const { applied, lost, losses, dropped, invented, inventedTurns = [], changed, unverified } = outcome
  const isAsked = applied.every((name) => WRITES_AS_ASKED.includes(name))
  const turns = inventedTurns.length > 0 ? inTurns(inventedTurns) : { en: 'the log', zh: '日志' }
  const will = planned ? '将' : '已'
  const lines = [
    lost.length > 0 &&
      !losses && { en: 'Part of the log cannot be read, and is lost.', zh: '日志有一部分无法读取，已丢失。' },
    dropped.length > 0 && {
      en: `Part of the log ${planned ? 'will be' : 'was'} taken out.`,
      zh: `${will}移除日志的一部分。`,
    },
    invented.length > 0 &&
      !isAsked && {
        en: `This tool ${planned ? 'will add' : 'added'} entries of its own to ${turns.en}.`,
        zh: `本工具${will}在${turns.zh}中补入自己生成的记录。`,
      },
    changed.length > 0 &&
      !isAsked && {
        en: `Some entries of the log ${planned ? 'will be' : 'were'} edited.`,
        zh: `${will}修改部分记录。`,
      },
    unverified.length > 0 && {
      en: 'Some text comes from a damaged part of the file, and may have wrong characters.',
      zh: '部分文字取自文件的损坏部分，可能含有错字。',
    },
  ]
  return lines.filter((line) => line !== false)
}
