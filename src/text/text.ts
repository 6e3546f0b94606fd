export const LANGUAGES = ['en', 'zh'] as const
export type Language = (typeof LANGUAGES)[number]

/** One thing said in every language. Leaving one out is a type error. */
export type Text = Readonly<Record<Language, string>>

/** `plain` says the same without seqs, frames or bytes, where the text has any. */
export type Wording = Text & { readonly plain?: Text }

/** The language of a message, and whether to use its plain wording. */
export interface Voice {
  language: Language
  plain: boolean
}

export function spoken(wording: Wording, { language, plain }: Voice): string {
  return ((plain && wording.plain) || wording)[language]
}

/** Words that are not ours, such as an error of the system, and so are the same in every language. */
export function verbatim(words: string): Text {
  return { en: words, zh: words }
}

/** Sentences in a row. Chinese puts no space between them. */
export function joined(sentences: readonly Text[]): Text {
  return { en: sentences.map(({ en }) => en).join(' '), zh: sentences.map(({ zh }) => zh).join('') }
}

/** The language of a locale such as `zh_CN.UTF-8`, or English if we do not have it. */
export function languageOf(locale: string | undefined): Language {
  return /^zh($|[-_.:])/i.test(locale ?? '') ? 'zh' : 'en'
}
