import type { Document, Scalar, ScalarTag } from 'yaml'
import { messageOf } from '../errors.ts'
import { BadSetting } from './bad-setting.ts'
import { readSideFile } from './side-file.ts'

export interface TextFile {
  path: string
  text: string
  /** `undefined` if there is no such file. */
  revision: string | undefined
}

export function readTextFile(path: string): TextFile {
  try {
    const { text = '', revision } = readSideFile(path) ?? {}
    return { path, text, revision }
  } catch (error) {
    throw error instanceof BadSetting ? error : new BadSetting(path, { kind: 'not-text', detail: messageOf(error) })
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

function checkNodes({ visit, isScalar, isCollection }: typeof import('yaml'), document: Document, text: string): void {
  const lineOf = ({ range }: { range?: number[] | null }): number => text.slice(0, range?.[0]).split('\n').length
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>()
      for (const key of items.map((item) => item.key).filter(isScalar)) {
        if (seen.has(key.value)) throw new Error(`Map keys must be unique at line ${lineOf(key)}`)
        seen.add(key.value)
      }
    },
    Alias(_, alias, ancestors) {
      if (ancestors.some((node) => isCollection(node) && node.anchor === alias.source))
        throw new Error(`The alias *${alias.source} holds itself at line ${lineOf(alias)}`)
    },
  })
}

export async function parseYaml({ path, text }: TextFile): Promise<YamlFile> {
  if (/\r(?!\n)/.test(text)) throw new BadSetting(path, { kind: 'lone-cr' })
  const [yaml, { stringifyString }] = await Promise.all([import('yaml'), import('yaml/util')])
  const expression: ScalarTag = {
    tag: 'tag:yaml.org,2002:js',
    identify: (value: unknown) => value instanceof Expression,
    resolve: (source: string) => new Expression(source),
    stringify: (node, ...rest) =>
      stringifyString({ ...node, value: (node.value as Expression).source } as Scalar, ...rest),
  }
  try {
    // The parser's own check for repeated keys compares each with all before it.
    const document = yaml.parseDocument(text, { customTags: [expression], uniqueKeys: false })
    if (document.errors[0]) throw document.errors[0]
    checkNodes(yaml, document, text)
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
