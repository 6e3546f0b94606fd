import { groupBy } from '../../group-by.ts'
import type { Dict } from '../../json.ts'
import { dict } from '../../json.ts'
import { LIMITS } from '../../limits.ts'
import { afterMoves, type Moves } from './attachments.ts'
import type { Secret } from './secret.ts'

/** The host acts on these members, so to change one could break the session or change its access. */
const VITAL =
  /^(type|kind|role|provider|model|preset|mode|policy|cwd|target|blockType|agent[A-Z]\w*|parentSession|sessionIds?|attachmentId|sha256|backup)$/
/** A secret may start or end like one of these by chance. */
const LABEL = /^(id|name|path|reason|status|code|session|lock|file|\w+Ids?)$/

/** One piece of a streamed text, where it is stored. */
export interface Delta {
  /** The same for the pieces of one block. */
  block: unknown
  holder: Dict | unknown[]
  key: string | number
}

const isRun = (record: Readonly<Dict>): boolean => Array.isArray(record.texts) || Array.isArray(record.args)

/** The pieces in a record of a stream, or in the data of a v0 or v1 chunk row. */
export function deltasIn(record: Readonly<Dict>): Delta[] {
  const members = isRun(record) && 'dt' in record ? ((record.texts ?? record.args) as unknown[]) : undefined
  if (members)
    return members.flatMap((member, key) =>
      typeof member === 'string' ? { block: record.index, holder: members, key } : [],
    )
  const chunk = dict(record.chunk) as Dict
  const key =
    String(chunk.type).endsWith('-delta') && ['text', 'argumentsDelta'].find((name) => typeof chunk[name] === 'string')
  return key ? [{ block: chunk.index, holder: chunk, key }] : []
}

export const textAt = ({ holder, key }: Delta): string => (holder as Dict)[key] as string

/** Whether parsed JSON nests so deeply that a walk through it could overflow the stack. */
export function isTooDeep(value: unknown): boolean {
  let level = [value]
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > LIMITS.nesting) return true
    level = level.flatMap((one) => (typeof one === 'object' && one !== null ? Object.values(one) : []))
  }
  return false
}

/** The name of an attached file is part of its path in the host's store, where an asterisk is not allowed. */
const isFileReference = (value: object): boolean => 'attachmentId' in value && !('mediaType' in value)

/** Masks parsed JSON in place, follows the attachments that move, and counts what it finds. */
export class Masker {
  found = 0
  /** The whole secret is also in a member that cannot be changed. */
  isVital = false

  private changes = 0

  constructor(
    private readonly secret: Secret,
    private readonly moves: Moves,
  ) {}

  /** True if the value was changed. The pieces in `streamed` are left to a later `maskStream`. */
  mask(value: unknown, streamed: readonly Delta[] = []): boolean {
    const before = this.changes
    this.walk(value, '', new Set(streamed.map(({ holder }) => holder)))
    return this.changes > before
  }

  /** Joins the pieces of each block, since the secret may lie across several. Returns those that it changed. */
  maskStream<Piece extends Delta>(deltas: readonly Piece[]): Piece[] {
    const changed: Piece[] = []
    for (const pieces of groupBy(deltas, ({ block }) => block).values()) {
      const joined = pieces.map(textAt).join('')
      const masked = this.masked(joined, false)
      let at = 0
      for (const piece of masked === joined ? [] : pieces) {
        const old = textAt(piece)
        const text = masked.slice(at, at + old.length)
        at += old.length
        if (text !== old) changed.push(piece)
        Reflect.set(piece.holder, piece.key, text)
      }
    }
    return changed
  }

  masked(text: string, wholeOnly: boolean): string {
    const count = this.secret.spansIn(text, wholeOnly).length
    this.found += count
    if (count > 0) this.changes++
    return this.moved(count > 0 ? this.secret.masked(text, wholeOnly) : text)
  }

  private moved(text: string): string {
    const result = afterMoves(text, this.moves)
    if (result !== text) this.changes++
    return result
  }

  private vital(text: string, name: string): string {
    this.isVital ||= this.secret.spansIn(text, true).length > 0
    // A backup of ours keeps its file name, though that may hold a digest.
    return name === 'backup' ? text : this.moved(text)
  }

  private walk(value: unknown, name: string, skipped: Set<unknown>): unknown {
    if (typeof value === 'string')
      return VITAL.test(name) ? this.vital(value, name) : this.masked(value, LABEL.test(name))
    if (typeof value !== 'object' || value === null || skipped.has(value)) return value
    if (Array.isArray(value)) {
      const deltas = name === 'stream' ? value.flatMap((record) => deltasIn(dict(record))) : []
      this.maskStream(deltas)
      for (const { holder } of deltas) skipped.add(holder)
      for (const [index, item] of value.entries()) value[index] = this.walk(item, name, skipped)
      return value
    }
    for (const [key, member] of Object.entries(value)) {
      const role = key === 'name' && isFileReference(value) ? 'attachmentId' : key
      const [newKey, newMember] = [this.masked(key, true), this.walk(member, role, skipped)]
      if (newKey !== key) Reflect.deleteProperty(value, key)
      if (newKey !== key || newMember !== member)
        Object.defineProperty(value, newKey, { value: newMember, enumerable: true, writable: true, configurable: true })
    }
    return value
  }
}
