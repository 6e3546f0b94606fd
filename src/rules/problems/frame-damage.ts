import type { Damage } from '../../log/rows.ts'
import { plural } from '../../text/words.ts'
import { type Check, problem } from '../problem.ts'

const HOST_WORDS: Record<string, string> = {
  magic: 'invalid frame magic at byte #',
  'reserved-bit': 'reserved frame-header bit at byte #',
  'reserved-block': 'reserved block type at byte #',
  checksum: 'frame at byte # failed validation',
}

function describe(damage: Damage, { file: { source } }: Check): Fault {
  const { start, end, fault } = damage
  const size = plural(end - start, 'byte')
  const atEnd = end === source.size
  const [head = Buffer.alloc(0)] = source.chunks(start, Math.min(end, start + 64))
  const zeroed = head.every((byte) => byte === 0)
  if (fault === 'torn' && atEnd) {
    return {
      rule: 'torn-tail',
      effect: 'warning',
      message: `The last write was cut short (${size}). The host heals this by itself`,
    }
  }
  if (fault === 'torn') {
    const message =
      'A frame has a damaged length, with good frames behind it. The host would take it for a torn tail and throw them all away'
    return { rule: 'bad-length', reader: 'torn', message }
  }
  const what = zeroed
    ? 'are zeros'
    : fault === 'checksum'
      ? 'do not decode to what their checksum says'
      : 'are not a frame'
  return {
    rule: atEnd ? 'tail' : 'middle',
    reader: 'hard',
    message: `${size} ${what}, ${atEnd ? 'at the end of the log' : 'with good frames behind them'}`,
    hostError: `corrupt Zstandard session log: ${HOST_WORDS[fault]?.replace('#', String(damage.faultAt))}`,
  }
}

export const frameDamage = problem({
  code: 'frame-damage',
  title: 'Damaged bytes in the log',
  cause: 'A crash, a full disk or a failing drive left zeros, garbage, a flipped bit or half a frame in the file.',
  cost: 'The host refuses the whole session. Only a torn last frame is harmless: the host cuts that off by itself.',
  remedy:
    '`repair` restores a flipped bit, takes lost events from a backup or a twin, keeps what still decodes and bridges the rest. ' +
    '`repair --truncate-frames` cuts the log at the damage instead.',
  hostErrors: [/invalid frame magic|reserved frame-header bit|reserved block type|frame at byte \d+ failed validation/],
  watch: (check, report) => ({
    reads: true,
    damage(damage) {
      if (damage.fault === 'line' || check.file.source.hasUnreadable(damage.start, damage.end)) return
      report({ ...describe(damage, check), place: damage, reassembled: true })
    },
  }),
})
