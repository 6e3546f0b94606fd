import path from 'node:path'
import { type Host, releasesUpTo } from '../../home/host.ts'
import { logFileName } from '../../home/names.ts'
import { brief, type Dict, isCount, name } from '../../json.ts'
import { dataOf, type LogEvent, messageOf, sourceOf } from '../../log/events.ts'
import { type Header, headerKeys, writeHeader } from '../../log/header.ts'
import { deltaTypeOf } from '../../log/packed.ts'
import { knownTypes } from '../../log/vocabulary.ts'
import type { Edit } from '../../plan/edits.ts'
import { listedIn } from '../../releases.ts'
import { type Check, problem } from '../problem.ts'
import { plainly, rule } from '../rule.ts'
import { givesUp } from '../support/way-back.ts'

const lost = rule<{ isEmpty: boolean; hasWholeFrame: boolean }>({
  id: 'bad-header/lost',
  effect: ({ hasWholeFrame }, { host }) => ({
    is: 'refused',
    takesDown: host.format < 4 && hasWholeFrame ? 'list' : undefined,
  }),
  stage: 'reassembly',
  hostError: 'empty or header-less session log',
  message: ({ isEmpty }) =>
    isEmpty
      ? plainly({ en: 'The file is empty', zh: '文件是空的' })
      : { en: 'The log has no readable header', zh: '日志没有可读的文件头' },
})

const otherVersion = rule<{ named: number; stored: number }>({
  id: 'bad-header/version',
  effect: { is: 'refused', takesDown: 'list' },
  hostError: ({ named, stored }) =>
    `session generation filename identifies v${named}, but its header identifies v${stored}`,
  message: ({ named, stored }) =>
    plainly({
      en: `The file name says v${named} and the header says v${stored}`,
      zh: `文件名标的是 v${named}，文件头标的却是 v${stored}`,
    }),
})

type MemberFault = { kind: 'retired' } | { kind: 'wrong' | 'extra'; key: string }

const badMember = rule<MemberFault>({
  id: 'bad-header/member',
  effect: ({ kind }) => ({
    is: 'refused',
    since: kind === 'extra' ? 2 : undefined,
    takesDown: kind === 'retired' ? 'list' : undefined,
  }),
  hostError: ({ kind }) =>
    kind === 'retired'
      ? 'session header uses retired policy baseline fields'
      : 'corrupt session log: first line is not a session header',
  message(fault) {
    if (fault.kind === 'retired')
      return { en: 'The header has retired permission fields', zh: '文件头含有已废弃的权限字段' }
    const { kind, key } = fault
    return kind === 'wrong'
      ? { en: `The header's ${key} is missing or wrong`, zh: `文件头的 ${key} 缺失或有误` }
      : { en: `The header has a member that the host does not know: ${key}`, zh: `文件头含有宿主不认识的字段：${key}` }
  },
})

/** Whether the header has an origin that this host knows and the first v4 releases did not, such as that of a side chat. */
function hasNewerOrigin({ origin }: Readonly<Dict>, format: number, host: Host): boolean {
  return format === 4 && origin !== undefined && listedIn('origins', releasesUpTo(host)).includes(origin as string)
}

/** The same header with only what `format` allows. */
function normalised(header: Header, format: number, { entry, replay, host }: Check): Dict {
  const { origin, agentPreset } = header.stored
  const hasDescriptor = replay.facts.descriptors.length > 0
  const isChild = origin === 'subagent' || (origin !== undefined && hasDescriptor)
  return writeHeader(format, {
    id: header.id ?? entry.id,
    createdAt: header.createdAt ?? replay.lastTime ?? 0,
    cwd: header.cwd,
    parentSession: header.parentId,
    inherited: header.isSeeded || replay.facts.cut > 0 ? replay.facts.cut : undefined,
    origin: isChild ? 'subagent' : hasNewerOrigin(header.stored, format, host) ? origin : undefined,
    delegationDepth: isCount(header.stored.delegationDepth) ? header.depth : Number(isChild),
    agentPreset: name(agentPreset),
  })
}

function memberFault({ stored }: Header, { format, host }: Check): MemberFault | undefined {
  if ('sandboxMode' in stored || 'approvalPolicy' in stored) return { kind: 'retired' }
  const optional = (key: string, holds: (value: unknown) => boolean): boolean => !(key in stored) || holds(stored[key])
  const isText = (value: unknown): boolean => typeof value === 'string'
  const sound: Record<string, boolean> = {
    version: isCount(stored.version),
    id: name(stored.id) !== undefined,
    createdAt: isCount(stored.createdAt),
    delegationDepth: isCount(stored.delegationDepth),
    cwd: optional('cwd', isText),
    parentSession: optional('parentSession', isText),
    agentPreset: optional('agentPreset', isText),
    origin: hasNewerOrigin(stored, format, host) || optional('origin', (origin) => origin === 'subagent'),
    ...(format <= 1
      ? { seedLength: optional('seedLength', isCount) }
      : { isSeeded: typeof stored.isSeeded === 'boolean' }),
  }
  const wrong = Object.keys(sound).find((key) => !sound[key])
  if (wrong) return { kind: 'wrong', key: wrong }
  const extra = Object.keys(stored).find((key) => !headerKeys(format).includes(key))
  return extra === undefined ? undefined : { kind: 'extra', key: brief(extra) }
}

function unknownIn({ stored: { origin } }: Header, fault: MemberFault): string | undefined {
  if (fault.kind === 'extra') return fault.key
  return fault.kind === 'wrong' && fault.key === 'origin' && name(origin) ? `origin: ${brief(origin)}` : undefined
}

/** Whether an event could have been written in `format`. */
function fits(event: LogEvent, format: number): boolean {
  if (deltaTypeOf(event.type)) return format <= 1
  if ([0, 2, 3, 4].some((other) => knownTypes(other).has(event.type)) && !knownTypes(format).has(event.type))
    return false
  if (event.type === 'assistant/message') return 'stream' in dataOf(event) === format >= 2
  if (event.type === 'tool/result') return (messageOf(event).role === 'tool') === (format === 4)
  return (
    !(sourceOf(event).kind === 'plugin' && format === 4) && !(sourceOf(event).kind === 'system-prompt' && format < 4)
  )
}

export const badHeader = problem({
  code: 'bad-header',
  title: { en: 'The first line is not a usable header', zh: '日志开头的会话信息（文件头）缺失或有误' },
  cause: {
    en: 'The start of the file was lost, the header was edited, or the file was renamed to another generation.',
    zh: '文件开头丢失、文件头被改动，或文件被改成了另一个日志版本的名字。',
  },
  cost: {
    en: 'The session looks absent. Some header faults fail the whole session list.',
    zh: '该会话看起来像是不存在。有些文件头问题还会让整个会话列表无法加载。',
  },
  remedy: {
    en:
      "`repair` rebuilds the header from the path, the host's caches, related sessions and the events, and says which fields are " +
      'guesses. It asks for `--cwd` when the project folder cannot be known.',
    zh: '`repair` 会根据路径、宿主的缓存、相关会话和事件重建文件头，并说明哪些字段是推测的。无法确定项目文件夹时，会要求提供 `--cwd`。',
  },
  helpfulChoice: 'folder',
  hostErrors: [
    /header-less|header line is not valid JSON|first line is not a|header frame failed validation|retired policy baseline/,
    /physical header|filename identifies v|header id cannot name a storage path|session header \w+ must be/,
  ],
  stage: 'header',
  watch(check, report) {
    const { layout, entry, format, file } = check
    const { header } = layout
    const named = entry.log.format ?? format
    const misfits = { named: 0, own: 0 }
    const rewriting = (to: number) => (): Edit[] => [
      { kind: 'header', header: normalised(header as Header, to, check) },
    ]
    return {
      ...(named !== format && {
        row(event: LogEvent) {
          misfits.named += Number(!fits(event, named))
          misfits.own += Number(!fits(event, format))
        },
      }),
      end() {
        const place = { offset: 0 }
        if (!header) {
          const hasWholeFrame = layout.damage[0]?.fault !== 'torn' && file.encoding === 'zstd' && layout.frames > 0
          return report(lost, { isEmpty: file.source.size === 0, hasWholeFrame }, { place })
        }
        if (named !== format) {
          const rename = (settlement: { moveTo?: string }): void => {
            settlement.moveTo = path.join(
              path.dirname(settlement.moveTo ?? entry.log.path),
              logFileName(format, check.home.encoding),
            )
          }
          return report(
            otherVersion,
            { named, stored: format },
            {
              place,
              ...(misfits.own < misfits.named ? { settle: rename } : { mend: rewriting(named) }),
            },
          )
        }
        const fault = memberFault(header, check)
        if (!fault) return
        const isSideLost = header.stored.origin === 'side' && !hasNewerOrigin(header.stored, format, check.host)
        report(badMember, fault, {
          place,
          unknown: unknownIn(header, fault),
          mend: rewriting(format),
          note: isSideLost ? givesUp({ what: 'side' }) : undefined,
        })
      },
    }
  },
})
