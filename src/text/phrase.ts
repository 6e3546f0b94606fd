import { spoken, type Voice, verbatim, type Wording } from './text.ts'

/** A sentence before it has a language. It is plain data, so it can be stored or cross a thread. */
export interface Phrase {
  id: string
  args?: unknown
}

const wordings = new Map<string, (args: never) => Wording>()

/** Defines a sentence. Journals store its id and its arguments, which must be JSON, so a release changes neither. */
export function phrase<Args = void>(id: string, wording: (args: Args) => Wording): (args: Args) => Phrase {
  if (wordings.has(id)) throw new Error(`Two phrases have the id ${id}.`)
  wordings.set(id, wording)
  return (args) => (args === undefined ? { id } : { id, args })
}

export function wordingOf({ id, args }: Phrase): Wording {
  // A journal can come from a later release.
  return wordings.get(id)?.(args as never) ?? verbatim(`${id} ${JSON.stringify(args ?? '')}`)
}

export function say(words: Phrase, voice: Voice): string {
  return spoken(wordingOf(words), voice)
}

export function phraseIds(): string[] {
  return [...wordings.keys()]
}
