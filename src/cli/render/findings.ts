import type { Finding, HostFields } from '../../index.ts'
import { NEWEST_RELEASE } from '../../releases.ts'
import { onlyInDatabase } from '../../text/database.ts'
import { wordingOf } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'
import { clipped, grouped, inQuotes, plural, printable } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'

/** Names the host that a report is for. `--verbose` adds how we know. */
export function hostName(fields: HostFields, { say, isVerbose }: Terminal): string {
  const { host, hostRelease, hostOrigin, hostEvidence, hostIsUnknown } = fields
  const known = hostRelease ? `${hostRelease} (${host})` : host
  const unknown =
    hostRelease === NEWEST_RELEASE.name
      ? { en: `after ${known}, newer than this tool knows`, zh: `晚于 ${known}，比本工具所知的版本更新` }
      : { en: `${known}, newer than this tool knows`, zh: `${known}，比本工具所知的版本更新` }
  const name = hostIsUnknown ? say(unknown) : known
  const by = printable(hostEvidence ?? '')
  const origins: Partial<Record<typeof hostOrigin, Text>> = {
    guess: { en: ', a guess', zh: '，推测' },
    running: { en: `, running as process ${by}`, zh: `，正在运行，进程 ${by}` },
    installed: { en: `, installed as ${by}`, zh: `，已安装，依据 ${by}` },
    started: { en: `, whose start left ${by}`, zh: `，依据它启动时留下的 ${by}` },
    log: { en: `, which wrote ${by}`, zh: `，依据它写入的 ${by}` },
  }
  const { en = '', zh = '' } = (isVerbose || hostOrigin === 'guess' ? origins[hostOrigin] : undefined) ?? {}
  return say({ en: `host ${name}${en}`, zh: `宿主 ${name}${zh}` })
}

export function counted(count: number, noun: 'session' | 'turn' | 'event'): Text {
  return {
    en: plural(count, noun),
    zh: `${grouped(count)} ${{ session: '个会话', turn: '轮', event: '个事件' }[noun]}`,
  }
}

/** The first few of a list, and how many more there are. */
export function some(items: readonly string[], most: number, total = items.length): Text {
  const shown = items.slice(0, most)
  const more = total - shown.length
  return {
    en: shown.join(', ') + (more > 0 ? ` and ${grouped(more)} more` : ''),
    zh: shown.join('、') + (more > 0 ? `，另有 ${grouped(more)} 个` : ''),
  }
}

export function inTurns(turns: readonly number[]): Text {
  const { en, zh } = some(turns.map(String), 6)
  return { en: `${turns.length > 1 ? 'turns' : 'turn'} ${en}`, zh: zh.replace(/^[\d、]+/, '第 $& 轮') }
}

/** The `plugin` of an unknown event is only the prefix of its type, which need not be any plugin's name. */
export function namesPlugin(code: Finding['code']): boolean {
  return code !== 'unknown-event'
}

export function authorLine({ forAuthor }: Finding, { say }: Terminal): string | undefined {
  return forAuthor && say({ en: `If your plugin wrote this: ${forAuthor}`, zh: `如果这是你的插件写入的：${forAuthor}` })
}

export function placeOf({ code, seq, turn, frame, offset, plugin, count }: Finding, { say }: Terminal): string {
  const parts = [
    seq !== undefined && { en: `seq ${seq}`, zh: `序号 ${seq}` },
    turn !== undefined && inTurns([turn]),
    frame !== undefined && { en: `frame ${frame}`, zh: `帧 ${frame}` },
    offset !== undefined && { en: `byte ${offset}`, zh: `字节 ${offset}` },
    plugin !== undefined && namesPlugin(code) && { en: `plugin ${plugin}`, zh: `插件 ${plugin}` },
  ]
  const place = parts.flatMap((part) => (part ? say(part) : [])).join(say({ en: ', ', zh: '，' }))
  const times = grouped(count)
  return count > 1
    ? say({
        en: `${times} times${place && `, first at ${place}`}`,
        zh: `共 ${times} 处${place && `，第一处：${place}`}`,
      })
    : place
}

export function severityLabel(severity: Finding['severity'], { colour, say }: Terminal): string {
  return severity === 'error'
    ? colour.red(say({ en: 'error  ', zh: '错误   ' }))
    : colour.yellow(say({ en: 'warning', zh: '警告   ' }))
}

export function fixLine(fix: string, { colour, say }: Terminal): string {
  return say({ en: 'fix: ', zh: '修复：' }) + colour.cyan(fix)
}

/** All that is known of a finding. */
export function findingLines(finding: Finding, terminal: Terminal, withFix = true): string[] {
  const { colour, say } = terminal
  const { severity, code, message, hostError, upgrade, fix } = finding
  const lead = upgrade
    ? { en: 'a newer host would say: ', zh: '新版宿主会报错：' }
    : { en: 'the host says: ', zh: '宿主报错：' }
  const details = [placeOf(finding, terminal), hostError && say(lead) + hostError, authorLine(finding, terminal)]
  return [
    `  ${severityLabel(severity, terminal)} ${colour.bold(code)}: ${printable(message)}`,
    ...details.flatMap((detail) => (detail ? `          ${colour.dim(printable(detail))}` : [])),
    ...(finding.culprits ?? []).map((culprit) => `          ${printable(culprit.message)}`),
    ...(withFix && fix ? [`          ${fixLine(fix, terminal)}`] : []),
  ]
}

/** Findings with the same message share one line, which names their turns. */
export function plainFindingLines(findings: readonly Finding[], terminal: Terminal): string[] {
  const { colour, say } = terminal
  const alike = new Map<string, Finding[]>()
  for (const finding of findings) {
    const key = `${finding.severity} ${finding.message}`
    alike.set(key, [...(alike.get(key) ?? []), finding])
  }
  const lines = [...alike.values()].map((all) => {
    const { severity, code, message } = all[0] as Finding
    const turns = [...new Set(all.flatMap(({ turn, turns: several }) => several ?? turn ?? []))].sort((a, b) => a - b)
    const plugins = [...new Set(all.flatMap(({ plugin }) => plugin ?? []))].filter(
      (plugin) => namesPlugin(code) && !message.includes(plugin),
    )
    const where = [
      ...(turns.length > 0 ? [inTurns(turns)] : []),
      ...(plugins.length > 0 ? [byPlugins(plugins)] : []),
    ].map(say)
    const aside = where.length > 0 ? say({ en: ` (${where.join(', ')})`, zh: `（${where.join('，')}）` }) : ''
    return {
      severity,
      line: `  ${severityLabel(severity, terminal)} ${printable(message + aside)} ${colour.dim(`[${code}]`)}`,
    }
  })
  const culprits = new Map(findings.flatMap((finding) => finding.culprits ?? []).map((one) => [one.name, one]))
  return [
    ...lines.sort((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error')).map(({ line }) => line),
    ...[...culprits.values()].map(({ message }) => `  ${printable(message)}`),
  ]
}

export function byPlugins(plugins: readonly string[]): Text {
  const { en, zh } = some(plugins, 3)
  return { en: `written by ${en}`, zh: `由 ${zh} 写入` }
}

/** A line for each folder that a reading command had to leave out. */
export function unlistableLines(folders: readonly string[], { colour, say }: Terminal): string[] {
  return folders.map(printable).map((folder) =>
    colour.yellow(
      say({
        en: `${folder} could not be listed, so whatever it holds is left out.`,
        zh: `无法列出 ${folder}，因此其中的内容没有包括在内。`,
      }),
    ),
  )
}

export interface Titled {
  id: string
  title?: string | null | undefined
}

export function sessionHeading({ id, title }: Titled, { colour }: Terminal): string {
  return colour.bold(printable(id)) + (title ? `  ${printable(clipped(title, 60))}` : '')
}

/** The start of a UUID is enough to name the session on a command line. */
export function shortId(id: string): string {
  return id.replace(/^((?:session-)?[0-9a-f]{8})-[0-9a-f-]{27}$/, '$1')
}

/** A terminal gets the short form, to leave room for the other columns. A script gets the whole id. */
export function idInTable(id: string, { width }: Terminal): string {
  return width === undefined ? id : shortId(id)
}

/** What a person calls the session. */
export function nameOf({ id, title }: Titled, terminal: Terminal): string {
  return title ? inQuotes(title, 32, terminal.language) : printable(clipped(shortId(id), 48))
}

export function byteSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3))
  return power === 0 ? `${bytes} B` : `${(bytes / 1000 ** power).toFixed(1)} ${' kMG'[power]}B`
}

export function onlyInDatabaseLines(count: number | undefined, { say }: Terminal): string[] {
  return count ? [say(wordingOf(onlyInDatabase({ count })))] : []
}
