// We cannot know whether a command will be pasted into cmd.exe or PowerShell. Double quotes are all that the two share,
// and each still acts on some characters between them. Those are spelled as `{U+0025}`, and the command reads them back.

/** PowerShell takes a bare `--` for itself, reads `a,b` as a list and `@a` as a variable, and splits `-a.b`. */
const BARE = /^(?:[\p{L}\p{N}_./][\p{L}\p{N}_./:@+~-]*|--?[a-z][a-z-]*)$/u

const UNQUOTABLE = new RegExp(
  [
    // Quotes of either shell, the variables of cmd.exe, and the escape of PowerShell.
    '["\u201c-\u201e%!`]',
    // PowerShell drops the quotes of a word with no space, and a .cmd launcher then hands it to cmd.exe.
    '[&|<>^]',
    // The variables of PowerShell. The one in `\\wsl$\Ubuntu` is none.
    String.raw`\$(?!\\)`,
    // It would escape the closing quote.
    String.raw`\\$`,
    // Text that happens to look like our `{U+0025}` spelling.
    String.raw`\{(?=U\+)`,
  ].join('|'),
  'g',
)

function spelled(character: string): string {
  return `{U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}}`
}

/** One word for both cmd.exe and PowerShell. */
export function windowsWord(word: string): string {
  return BARE.test(word) ? word : `"${word.replace(UNQUOTABLE, spelled)}"`
}

/** The word that `windowsWord` was given, from the argument that either shell makes of its result. */
export function fromWindowsWord(argument: string): string {
  return argument.replace(/\{U\+(00[2-7][0-9A-F]|201[C-E])\}/g, (_, code: string) =>
    String.fromCharCode(Number.parseInt(code, 16)),
  )
}
