// What `scrub --find` shows, and how the user chooses among the finds.
import type { FoundSecret, SecretsReport } from '../../index.ts'
import { grouped, plural, printable } from '../../text/words.ts'
import { counted, inTurns, nameOf, shortId } from '../render/findings.ts'
import type { Terminal } from '../terminal.ts'

const MOST_SESSIONS = 3
const MOST_UNREAD = 10

/** The number by which the user chooses a find, its kind and its masked form. */
export function headingOf(find: FoundSecret, { finds }: SecretsReport): string {
  const number = String(finds.indexOf(find) + 1).padStart(String(finds.length).length)
  return `${number}. ${find.description}  ${printable(find.masked)}`
}

function placeLines({ sessions }: FoundSecret, verbose: boolean, terminal: Terminal): string[] {
  const { say } = terminal
  const shown = verbose ? sessions : sessions.slice(0, MOST_SESSIONS)
  const more = sessions.length - shown.length
  const places = shown.map(({ id, title, turns, seq }) =>
    [
      printable(shortId(id)) + (title ? ` ${nameOf({ id, title }, terminal)}` : ''),
      ...(turns.length > 0 ? [say(inTurns(turns))] : []),
      ...(verbose ? [say({ en: `first at seq ${seq}`, zh: `最早在序号 ${seq}` })] : []),
    ].join(say({ en: ', ', zh: '，' })),
  )
  const rest = {
    en: `and ${plural(more, 'more session')}, which --verbose shows`,
    zh: `另有 ${grouped(more)} 个会话，可用 --verbose 查看`,
  }
  return [...places, ...(more > 0 ? [say(rest)] : [])].map((place) => `     ${place}`)
}

function unreadLines({ unread }: SecretsReport, verbose: boolean, { say, colour }: Terminal): string[] {
  if (unread.length === 0) return []
  const shown = verbose ? unread : unread.slice(0, MOST_UNREAD)
  const more = grouped(unread.length - shown.length)
  const rest = { en: `  and ${more} more, which --verbose shows`, zh: `  另有 ${more} 处，可用 --verbose 查看` }
  return [
    colour.yellow(say({ en: 'Not read, and may hold more:', zh: '以下内容未能读取，其中可能还有密钥：' })),
    ...shown.map(({ path, session, message }) => {
      const place = session === undefined || verbose ? path : shortId(session)
      return printable(say({ en: `  ${place}: ${message}`, zh: `  ${place}：${message}` }))
    }),
    ...(unread.length > shown.length ? [say(rest)] : []),
    '',
  ]
}

export function findLines(report: SecretsReport, verbose: boolean, terminal: Terminal): string[] {
  const { finds, hasMore, searched } = report
  const among = counted(searched, 'session')
  const total =
    finds.length === 0
      ? {
          en: `No likely secret in the ${among.en} searched. The rules can miss one.`,
          zh: `已查找 ${among.zh}，没有发现疑似密钥。规则可能会有遗漏。`,
        }
      : {
          en: `${plural(finds.length, 'likely secret')} in the ${among.en} searched.`,
          zh: `已查找 ${among.zh}，发现 ${grouped(finds.length)} 个疑似密钥。`,
        }
  const more = {
    en: 'There are more. Remove these and run it again, or name fewer sessions.',
    zh: '还有更多未列出。请先删除这些再重新运行，或指定较少的会话。',
  }
  return [
    ...finds.flatMap((find) => [terminal.colour.bold(headingOf(find, report)), ...placeLines(find, verbose, terminal)]),
    ...(finds.length > 0 ? [''] : []),
    ...unreadLines(report, verbose, terminal),
    ...[total, ...(hasMore ? [more] : [])].map(terminal.say),
  ]
}

/** Reads an answer such as `1, 3-5` or `all`. `undefined` if any part of it names no find. */
function chosenBy(answer: string, finds: readonly FoundSecret[]): FoundSecret[] | undefined {
  // A Chinese input method types wide digits and signs.
  const text = answer.normalize('NFKC').trim()
  if (/^(all|a|全部)$/i.test(text)) return [...finds]
  if (/^(none|no?|q|无|否|)$/i.test(text)) return []
  const ranges = (text.replace(/ ?- ?/g, '-').match(/[^\s,、]+/g) ?? ['']).map((part) => {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? []
    return { first: Number(first), last: Number(last) }
  })
  if (!ranges.every(({ first, last }) => first >= 1 && first <= last && last <= finds.length)) return undefined
  return finds.filter((_, index) => ranges.some(({ first, last }) => first <= index + 1 && index + 1 <= last))
}

/** Asks until the answer is clear. No answer, or the end of input, chooses none. */
export async function choose({ finds }: SecretsReport, terminal: Terminal): Promise<FoundSecret[]> {
  for (;;) {
    const answer = await terminal.ask({
      en: 'Remove which? Give numbers (1,3-5), "all", or Enter for none: ',
      zh: '删除哪些？请输入编号（如 1,3-5）或 all，直接回车则不删除：',
    })
    const chosen = chosenBy(answer, finds)
    if (chosen) return chosen
    terminal.warn(
      terminal.say({ en: `The numbers go from 1 to ${finds.length}.`, zh: `编号的范围是 1 到 ${finds.length}。` }),
    )
  }
}
