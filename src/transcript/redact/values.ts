import { createHmac, randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { type Dict, dict, isDict, list } from '../../json.ts'
import { NOT_STARTED_TEXT } from '../../log/drafts.ts'
import { dataOf, type LogEvent } from '../../log/events.ts'
import { deltaTypeOf } from '../../log/packed.ts'
import { Stream } from '../../log/stream.ts'
import { HOST_TYPES, inHostNamespace, namespaceOf } from '../../log/vocabulary.ts'
import { KEYS, NUMBER_KEYS, OPAQUE_KEYS, WORD_KEYS, WORDS } from './allow-list.ts'

const CLOSER_ID = /^((?:interrupted|forked)-tool-result-)(.*)(-\d+)$/s
const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/

/** Replaces values so that equal ones stay equal, and so that the host's rules see what they saw before. */
export class Redactor {
  /** It is never stored, so nobody can test a guess against a token. */
  private readonly key = randomBytes(16)
  /** Texts that must stay the sum of the pieces that they were streamed in. */
  private readonly sums = new Map<string, string>()
  private stream = new Stream()

  token(text: string): string {
    if (text.trim() === '') return text && ' '
    const token =
      this.sums.get(text) ?? `x${createHmac('sha256', this.key).update(text, 'utf16le').digest('hex').slice(0, 12)}`
    if (text.isWellFormed() || this.sums.has(text)) return token
    // Half a character is a fault that a report may be about, or the edge of a stream piece.
    const [, low, inner = '', high] = /^([\udc00-\udfff])?([\s\S]*?)([\ud800-\udbff])?$/.exec(text) ?? []
    return `${low ? '\ude00' : ''}${inner.isWellFormed() ? '' : 'x\ud83d'}${token}${high ? '\ud83d' : ''}`
  }

  /** A folder that exists becomes one that does, and a path keeps its kind. */
  folder(cwd: string): string {
    if (path.isAbsolute(cwd) && fs.existsSync(cwd)) return path.parse(cwd).root
    return `${cwd.startsWith('/') ? '/' : path.win32.isAbsolute(cwd) ? 'C:\\' : ''}${this.token(cwd)}`
  }

  row(event: LogEvent): Dict {
    const { type, cwd } = event
    if (type === 'session')
      return { ...dict(this.value(event, '')), ...(typeof cwd === 'string' && { cwd: this.folder(cwd) }) }
    const known = HOST_TYPES.has(type) || deltaTypeOf(type) !== undefined
    if (known) this.followStream(event)
    const envelope = dict(this.value({ ...event, data: undefined }, ''))
    const namespace = inHostNamespace(type) ? namespaceOf(type) : this.token(namespaceOf(type))
    return {
      ...envelope,
      type: known ? type : `${namespace}/${this.token(type)}`,
      data: this.value(event.data, 'data', !known),
    }
  }

  private followStream(event: LogEvent): void {
    if (event.type === 'assistant/chunk' || deltaTypeOf(event.type)) {
      if (this.stream.finish) this.stream = new Stream()
      this.stream.addRow(event, 0)
    } else if (event.type === 'assistant/message') {
      const stream = list(dataOf(event).stream).length > 0 ? Stream.embeddedIn(event, 0) : this.stream
      for (const { deltas } of stream.blocks.filter((block) => !block.ended)) {
        const pieces = deltas.flat().filter((piece) => typeof piece === 'string')
        if (pieces.length > 1) this.sums.set(pieces.join(''), pieces.map((piece) => this.token(piece)).join(''))
      }
    }
    if (event.type === 'assistant/message' || event.type === 'step/end') this.stream = new Stream()
  }

  private value(value: unknown, key: string, opaque = false): unknown {
    if (typeof value === 'string') return opaque ? this.token(value) : this.text(value, key)
    if (typeof value === 'number')
      return NUMBER_KEYS.has(key) && !opaque ? value : Math.sign(value) * (Number.isInteger(value) ? 1 : 1.5)
    if (Array.isArray(value)) return value.map((item) => this.value(item, key, opaque))
    if (!isDict(value)) return value
    const members = Object.entries(value).map(([name, member]) => {
      const known = !opaque && KEYS.has(name)
      return [known ? name : this.token(name), this.value(member, name, !known || OPAQUE_KEYS.has(name))]
    })
    return Object.fromEntries(members)
  }

  private text(text: string, key: string): string {
    if (text === NOT_STARTED_TEXT || (key === 'surfaceOp' && text === 'append')) return text
    // `name` is mostly a tool's, a member's or a file's.
    if (WORD_KEYS.has(key) && WORDS.has(text) && (key !== 'name' || /^(Tool\w+Error|web_search)$/.test(text)))
      return text
    if (key === 'cwd') return this.folder(text)
    if (key === 'kind' && text.startsWith('plugin:')) return `plugin:${this.token(text.slice('plugin:'.length))}`
    if ((key === 'scheduledAt' || key === 'acceptedAt') && INSTANT.test(text)) return new Date(0).toISOString()
    const [, prefix, callId = '', seq] = (key === 'id' && CLOSER_ID.exec(text)) || []
    return prefix ? `${prefix}${this.token(callId)}${seq}` : this.token(text)
  }
}
