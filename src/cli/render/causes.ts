import type { Cause } from '../../index.ts'
import type { Text } from '../../text/text.ts'
import { printable } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'
import { byPlugins, counted, fixLine, nameOf, namesPlugin, severityLabel, some, type Titled } from './findings.ts'

const INDENT = ' '.repeat(8)
const MOST_TITLES = 3

function consequence({ takesDown, blocks, upgrade, sessions }: Cause): Text {
  if (takesDown === 'root') return { en: ', and no other session opens', zh: '，并导致其他会话都无法打开' }
  if (takesDown) return { en: ", and the host's list of sessions fails", zh: '，并导致宿主的会话列表无法加载' }
  if (upgrade) return { en: ', which a newer host would refuse', zh: '，新版宿主会拒绝打开' }
  return blocks
    ? { en: `, which ${sessions.length > 1 ? 'do' : 'does'} not open`, zh: '，无法打开' }
    : { en: '', zh: '' }
}

/** A few titles of these sessions. Children often share one. */
export function titlesOf(ids: readonly string[], byId: ReadonlyMap<string, Titled>, terminal: Terminal): string {
  const sessions = ids.map((id) => byId.get(id) ?? { id })
  const names = [...sessions.filter(({ title }) => title), ...sessions.filter(({ title }) => !title)].map((session) =>
    nameOf(session, terminal),
  )
  return terminal.say(some([...new Set(names)], MOST_TITLES, ids.length))
}

/** What is wrong, which sessions have it, any `details`, and the command that mends it. */
export function causeLines(
  cause: Cause,
  byId: ReadonlyMap<string, Titled>,
  terminal: Terminal,
  details: readonly string[] = [],
): string[] {
  const { colour, say } = terminal
  const { severity, code, message, sessions, plugins = [], culprits = [], fix, moreFixes } = cause
  const unnamed = plugins.filter((plugin) => namesPlugin(code) && !message.includes(plugin))
  const author =
    unnamed.length > 0 ? say({ en: ` (${byPlugins(unnamed).en})`, zh: `（${byPlugins(unnamed).zh}）` }) : ''
  const reach = say(counted(sessions.length, 'session')) + say(consequence(cause)) + say({ en: ': ', zh: '：' })
  const others = moreFixes
    ? say({ en: ` (and ${moreFixes} like it: see --verbose)`, zh: `（另有 ${moreFixes} 条类似命令：见 --verbose）` })
    : ''
  return [
    `${severityLabel(severity, terminal)} ${colour.bold(printable(message + author))} ${colour.dim(`[${code}]`)}`,
    ...[
      ...(sessions.length > 0 ? [reach + titlesOf(sessions, byId, terminal)] : []),
      ...details,
      ...culprits.map((culprit) => printable(culprit.message)),
      ...(fix ? [fixLine(fix, terminal) + others] : []),
    ].map((line) => INDENT + line),
  ]
}

export function byIdOf<T extends Titled>(sessions: readonly T[]): Map<string, T> {
  return new Map(sessions.map((session) => [session.id, session]))
}
