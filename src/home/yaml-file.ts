import fs from 'node:fs'
import type { Document, Scalar, ScalarTag } from 'yaml'
import { ifPresent, messageOf } from '../errors.ts'
import { revisionOf } from '../frames/source.ts'
import { LIMITS } from '../limits.ts'
import { BadSetting } from './bad-setting.ts'

export interface TextFile {
  path: string
  text: string
  /** `undefined` if there is no such file. */
  revision: string | undefined
}

export function readTextFile(path: string): TextFile {
  const stats = ifPresent(() => fs.statSync(path, { bigint: true }))
  if (!stats) return { path, text: '', revision: undefined }
  if (stats.size > LIMITS.settingsBytes) throw new BadSetting(path, { kind: 'too-large' })
  try {
    return {
      path,
      text: new TextDecoder('utf-8', { fatal: true }).decode(fs.readFileSync(path)),
      revision: revisionOf(stats),
    }
  } catch (error) {
    throw new BadSetting(path, { kind: 'not-text', detail: messageOf(error) })
  }
}

/** The host evaluates `!!js` values. To us they are data that we never run and cannot resolve. */
export class Expression {
  constructor(readonly source: string) {}
}

export interface YamlFile {
  document: Document
  value: unknown
}

export async function parseYaml({ path, text }: TextFile): Promise<YamlFile> {
  if (/\r(?!\n)/.test(text)) throw new BadSetting(path, { kind: 'lone-cr' })
  const [{ parseDocument }, { stringifyString }] = await Promise.all([import('yaml'), import('yaml/util')])
  const expression: ScalarTag = {
    tag: 'tag:yaml.org,2002:js',
    identify: (value: unknown) => value instanceof Expression,
    resolve: (source: string) => new Expression(source),
    stringify: (node, ...rest) =>
      stringifyString({ ...node, value: (node.value as Expression).source } as Scalar, ...rest),
  }
  try {
    const document = parseDocument(text, { customTags: [expression] })
    if (document.errors[0]) throw document.errors[0]
    return { document, value: document.toJS() }
  } catch (error) {
    const [firstLine = ''] = messageOf(error).split('\n')
    throw new BadSetting(path, { kind: 'not-yaml', detail: firstLine.replace(/:$/, '') })
  }
}

/** The edited document, with the file's own line endings. */
export function printYaml(document: Document, original: TextFile): string {
  const text = document.toString({ lineWidth: 0 }).replaceAll('\r\n', '\n')
  return original.text.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text
}
