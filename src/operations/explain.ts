import { commandLine, type Options } from '../context/context.ts'
import { failure } from '../errors.ts'
import { decodeId, encodeId } from '../home/names.ts'
import { brief } from '../json.ts'
import { CATALOGUE, problemFor } from '../rules/catalogue.ts'
import { ALL_NOT_DAMAGE, readPastedError } from '../rules/host-errors.ts'

export interface Explanation {
  schemaVersion: 1
  /** A problem code, or a name for an error that is not damage. */
  code: string
  damage: boolean
  title: string
  cause: string
  cost?: string
  remedy: string
  /** What the author of a plugin that causes it has to change. */
  forAuthor?: string
  /** What the pasted text reveals. */
  session?: string
  host?: string
  /** The next command. */
  fix?: string
}

/** Host errors are a few hundred characters. More than this is a whole log file, of which the start will do. */
const MAX_PASTED = 20_000

export function problemCodes({ lang = 'en' }: Options = {}): { code: string; title: string }[] {
  return CATALOGUE.map(({ code, title }) => ({ code, title: title[lang] })).sort((a, b) => a.code.localeCompare(b.code))
}

/** The cause, the consequence and the next command for a problem code or a pasted host error. */
export function explain(text: string, options: Options = {}): Explanation {
  const { lang = 'en' } = options
  const word = text.trim()
  const named = problemFor(word) ?? ALL_NOT_DAMAGE.find(({ name }) => name === word)
  const pasted = readPastedError(named ? '' : word.slice(0, MAX_PASTED))
  const meaning = named ?? pasted.meaning
  const folder = pasted.logPath?.split(/[\\/]+/).at(-2)
  const session = pasted.sessionId ?? (folder && decodeId(folder))
  const host = options.host ?? pasted.host
  const command = (name: string, whole = false): string =>
    commandLine([name, ...(session && !whole && !session.startsWith('-') ? [encodeId(session)] : [])], {
      ...options,
      host,
    })
  if (!meaning) {
    throw failure('not-found', {
      en: `"${brief(word)}" is not a problem code or a host error that we know. This looks at the logs themselves: ${command('doctor')}`,
      zh: `“${brief(word)}”不是问题代码，也不是我们认识的宿主错误。可以用这条命令直接检查日志：${command('doctor')}`,
    })
  }
  const [title, cause, remedy] = [meaning.title[lang], meaning.cause[lang], meaning.remedy[lang]]
  const revealed = { ...(session && { session }), ...(host && { host }) }
  if ('name' in meaning) {
    return {
      schemaVersion: 1,
      code: meaning.name,
      damage: false,
      title,
      cause,
      remedy,
      ...revealed,
      ...(meaning.mayHideDamage && { fix: command('doctor') }),
    }
  }
  const { code, cost, needsDiagnosis, blamesBystanders, forAuthor } = meaning
  const fix = command(needsDiagnosis ? 'doctor' : 'repair', blamesBystanders)
  const advice = { remedy, ...(forAuthor && { forAuthor: forAuthor[lang] }) }
  return { schemaVersion: 1, code, damage: true, title, cause, cost: cost[lang], ...advice, ...revealed, fix }
}
