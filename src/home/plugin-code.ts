// Looks in the text of a plugin's code for what a finding is about.

import fs from 'node:fs'
import path from 'node:path'
import { orNothing } from '../errors.ts'
import { LIMITS } from '../limits.ts'
import { statOf } from './host-traces.ts'

export interface CodeFile {
  file: string
  text: string
}

/** What the writer of a faulty event must have in its code. */
export interface Clue {
  /** An event type, the `plugin` of a retired source, or the `kind` of a source. */
  is: 'type' | 'plugin' | 'kind'
  text: string
}

const CODE = /(?<!\.(d|test|spec))\.[cm]?[jt]s$/
const NOT_LOADED = /^(\..*|node_modules|tests?|__tests__|fixtures|examples?|docs?|coverage)$/
const RELATIVE_IMPORT = /\b(?:from|import|require)[\s(]{0,9}["'](\.\.?\/[^"'\n]{1,200})["']/g
const COMMENT_LINE = /^[ \t]{0,80}(\/\/|\/?\*(?!.*\*\/.)).*/gm
/** A file that repeats the clue more often than this has shown what it does with it. */
const MOST_OCCURRENCES = 200

/** The code in the folders of packages, and in single files with what they import by a relative path. */
export function readCode(places: Iterable<string>): CodeFile[] {
  const files: CodeFile[] = []
  const queue = new Set(places)
  const add = (place: string): unknown => queue.size < LIMITS.pluginFiles && queue.add(place)
  let bytesLeft: number = LIMITS.pluginBytes
  for (const place of queue) {
    const stats = statOf(place)
    if (stats?.isDirectory()) {
      for (const entry of orNothing(() => fs.readdirSync(place, { withFileTypes: true })) ?? [])
        if (entry.isDirectory() ? !NOT_LOADED.test(entry.name) : entry.isFile() && CODE.test(entry.name))
          add(path.join(place, entry.name))
    } else if (stats?.isFile() && stats.size <= bytesLeft) {
      bytesLeft -= stats.size
      const text = (orNothing(() => fs.readFileSync(place, 'utf8')) ?? '').replace(COMMENT_LINE, '')
      files.push({ file: place, text })
      for (const [, relative = ''] of text.matchAll(RELATIVE_IMPORT))
        if (CODE.test(relative)) add(path.resolve(path.dirname(place), relative))
    }
  }
  return files
}

/** What comes right before the clue, or a constant that holds it, where it is written. */
const WRITING = { type: /\bappend(?:\?\.)?\(\s{0,80}/, plugin: /\bplugin["']?: ?/, kind: /\bkind["']?: ?/ }
/** Code that lacks this writes no such event, whatever it names. */
const ABLE = { type: WRITING.type, plugin: /\bkind["']?: ?["'`]plugin["'`]/, kind: /\bsource["']?: ?/ }

const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/** `undefined` if the code does not have the clue, or only compares something with it. */
export function evidenceIn(
  code: readonly CodeFile[],
  { is, text: clue }: Clue,
): { evidence: 'code' | 'mention'; file: string } | undefined {
  if (!code.some(({ text }) => ABLE[is].test(text))) return undefined
  const quoted = new RegExp(`(["'\`])${literally(clue)}\\1`, 'g')
  const writtenHere = new RegExp(`${WRITING[is].source}$`)
  const constants = new Map<string, string>()
  let mention: string | undefined
  for (const { file, text } of code) {
    let count = 0
    for (const { index, 0: literal } of text.matchAll(quoted)) {
      if (++count > MOST_OCCURRENCES) break
      const before = text.slice(Math.max(0, index - 120), index)
      const after = text.slice(index + literal.length, index + literal.length + 8)
      if (writtenHere.test(before)) return { evidence: 'code', file }
      if (/([=!]=|\bcase|\.(startsWith|includes|has)\()\s*$/.test(before) || /^\s*[=!]=/.test(after)) continue
      const constant = /([\w$]+) ?[=:]\s*$/.exec(before)?.[1]
      if (constant && constants.size < 10) constants.set(constant, file)
      else mention ??= file
    }
  }
  for (const [constant, file] of constants) {
    const use = `(?:[\\w$]{1,80}\\.)?${literally(constant)}(?![\\w$.])`
    const [written, compared] = [WRITING[is].source, '(?:[=!]= ?|\\bcase )'].map((lead) => new RegExp(lead + use))
    // A minifier gives the same short name to other things in other files.
    const scope = constant.length > 2 ? code : code.filter((other) => other.file === file)
    if (scope.some(({ text }) => written?.test(text))) return { evidence: 'code', file }
    if (!scope.some(({ text }) => compared?.test(text))) mention ??= file
  }
  return mention === undefined ? undefined : { evidence: 'mention', file: mention }
}
