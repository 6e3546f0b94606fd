import { LANGUAGES, type Language, languageOf } from '../text/text.ts'

/** The last value of an option, read before there is a parser, since help and usage errors depend on it. */
function valueIn(argv: readonly string[], flag: string): string | undefined {
  const at = argv.findLastIndex((word) => word === flag || word.startsWith(`${flag}=`))
  return argv[at] === flag ? argv[at + 1] : argv[at]?.slice(flag.length + 1)
}

function languageOfLocale({ LC_ALL, LC_MESSAGES, LANG, LANGUAGE }: NodeJS.ProcessEnv): Language {
  // Windows and macOS keep the locale outside the environment. On Linux, Intl would only be slow to say "C".
  const locale =
    LC_ALL ||
    LC_MESSAGES ||
    LANG ||
    (process.platform === 'linux' ? 'C' : Intl.DateTimeFormat().resolvedOptions().locale)
  // As in gettext, LANGUAGE is a list of preferences that replaces any locale but C.
  if (!LANGUAGE || /^(C|POSIX)($|\.)/.test(locale)) return languageOf(locale)
  const wishes = LANGUAGE.toLowerCase()
    .split(':')
    .map((wish) => wish.split(/[-_.@]/)[0])
  return languageOf(wishes.find((wish) => wish === 'c' || LANGUAGES.some((language) => language === wish)))
}

/** `--lang`, else the locale. JSON is for programs, which must get the same words on every machine. */
export function languageFor(argv: readonly string[], env: NodeJS.ProcessEnv): Language {
  const words = argv.includes('--') ? argv.slice(0, argv.indexOf('--')) : argv
  const named = LANGUAGES.find((language) => language === valueIn(words, '--lang'))
  if (named) return named
  return words.includes('--json') || valueIn(words, '--reporter') === 'json' ? 'en' : languageOfLocale(env)
}
