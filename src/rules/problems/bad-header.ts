import path from 'node:path'
import { isBefore } from '../../home/host.ts'
import { logFileName } from '../../home/names.ts'
import { brief, type Dict, isCount, name } from '../../json.ts'
import { dataOf, type LogEvent, messageOf, sourceOf } from '../../log/events.ts'
import { type Header, headerKeys, writeHeader } from '../../log/header.ts'
import { deltaTypeOf } from '../../log/packed.ts'
import { knownTypes } from '../../log/vocabulary.ts'
import type { Edit } from '../../plan/edits.ts'
import { type Check, problem } from '../problem.ts'

/** The same header with only what `format` allows. */
function normalised(header: Header, format: number, { entry, replay }: Check): Dict {
  const { origin, agentPreset } = header.stored
  const hasDescriptor = replay.facts.descriptors.length > 0
  const isChild = origin === 'subagent' || (origin !== undefined && hasDescriptor)
  return writeHeader(format, {
    id: header.id ?? entry.id,
    createdAt: header.createdAt ?? replay.lastTime ?? 0,
    cwd: header.cwd,
    parentSession: header.parentId,
    inherited: header.isSeeded || replay.facts.cut > 0 ? replay.facts.cut : undefined,
    origin: isChild ? 'subagent' : undefined,
    delegationDepth: isCount(header.stored.delegationDepth) ? header.depth : Number(isChild),
    agentPreset: name(agentPreset),
  })
}

function memberFault({ stored }: Header, { format, host }: Check): Omit<Fault, 'rule'> | undefined {
  if ('sandboxMode' in stored || 'approvalPolicy' in stored) {
    return {
      message: 'The header has retired permission fields',
      hostError: 'session header uses retired policy baseline fields',
      takesDown: 'list',
    }
  }
  const optional = (key: string, holds: (value: unknown) => boolean): boolean => !(key in stored) || holds(stored[key])
  const isText = (value: unknown): boolean => typeof value === 'string'
  const sideChat = format === 4 && stored.origin === 'side' && !isBefore(host, '0.2.3')
  const sound: Record<string, boolean> = {
    version: isCount(stored.version),
    id: name(stored.id) !== undefined,
    createdAt: isCount(stored.createdAt),
    delegationDepth: isCount(stored.delegationDepth),
    cwd: optional('cwd', isText),
    parentSession: optional('parentSession', isText),
    agentPreset: optional('agentPreset', isText),
    origin: sideChat || optional('origin', (origin) => origin === 'subagent'),
    ...(format <= 1
      ? { seedLength: optional('seedLength', isCount) }
      : { isSeeded: typeof stored.isSeeded === 'boolean' }),
  }
  const hostError = 'corrupt session log: first line is not a session header'
  const wrong = Object.keys(sound).find((key) => !sound[key])
  if (wrong) return { message: `The header's ${wrong} is missing or wrong`, hostError }
  const extra = Object.keys(stored).find((key) => !headerKeys(format).includes(key))
  return extra === undefined
    ? undefined
    : { message: `The header has a member that the host does not know: ${brief(extra)}`, hostError, since: 2 }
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
  title: 'The first line is not a usable header',
  cause: 'The start of the file was lost, the header was edited, or the file was renamed to another generation.',
  cost: 'The session looks absent. Some header faults fail the whole session list.',
  remedy:
    "`repair` rebuilds the header from the path, the host's caches, related sessions and the events, and says which fields are " +
    'guesses. It asks for `--cwd` when the project folder cannot be known.',
  hostErrors: [
    /header-less|header line is not valid JSON|first line is not a|header frame failed validation|retired policy baseline/,
    /physical header|filename identifies v|header id cannot name a storage path|session header \w+ must be/,
  ],
  phase: 'header',
  watch(check, report) {
    const { layout, entry, format, host } = check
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
          const takesDown =
            host.format < 4 && layout.damage[0]?.fault !== 'torn' && check.file.encoding === 'zstd' && layout.frames > 0
              ? 'list'
              : undefined
          const message = check.file.source.size === 0 ? 'The file is empty' : 'The log has no readable header'
          return report({
            rule: 'lost',
            message,
            hostError: 'empty or header-less session log',
            place,
            takesDown,
            reassembled: true,
          })
        }
        if (named !== format) {
          const rename = (settlement: { moveTo?: string }): void => {
            settlement.moveTo = path.join(
              path.dirname(settlement.moveTo ?? entry.log.path),
              logFileName(format, check.home.encoding),
            )
          }
          return report({
            rule: 'version',
            message: `The file name says v${named} and the header says v${format}`,
            hostError: `session generation filename identifies v${named}, but its header identifies v${format}`,
            place,
            takesDown: 'list',
            ...(misfits.own < misfits.named ? { settle: rename } : { mend: rewriting(named) }),
          })
        }
        const fault = memberFault(header, check)
        if (fault) report({ rule: 'member', ...fault, place, mend: rewriting(format) })
      },
    }
  },
})
