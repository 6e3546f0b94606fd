import { brief, dict, isCount, isDict, list } from '../../json.ts'
import { dataOf, messageOf } from '../../log/events.ts'
import { drop, type Edit, patchData } from '../../plan/edits.ts'
import type { Check, Handler, Report } from '../problem.ts'

type Raise = (
  rule: string,
  message: string,
  hostError: string,
  edit: Edit,
  more?: { since?: number; quiet?: boolean; effect?: 'unusable' },
) => void

function commands({ replay, format }: Check, raise: Raise): Record<string, Handler> {
  /** The id that each stored id stands for now: the same, unless it was used twice. */
  const ids = new Map<unknown, unknown>()
  const commandSeqs = new Set<unknown>()
  return {
    'command/run'(event, { row, seq }) {
      const { commandId } = dataOf(event)
      const unique = ids.has(commandId) ? `${commandId}_${seq}` : commandId
      ids.set(commandId, unique)
      commandSeqs.add(seq)
      if (unique !== commandId)
        raise(
          'command-id',
          `Two commands have the id ${brief(commandId)}`,
          `command/run repeats commandId ${brief(commandId)}`,
          patchData(row, { commandId: unique }),
        )
    },
    'command/done'(event, { row, seq }) {
      const { commandId, sourceEventSeq: source, kind } = dataOf(event)
      commandSeqs.add(seq)
      if (!ids.has(commandId))
        return raise('command-run', 'A command ends that never ran', 'command/done has no prior command/run', drop(row))
      if (ids.get(commandId) !== commandId)
        raise('command-id', '', '', patchData(row, { commandId: ids.get(commandId) }), { quiet: true })
      if (source === undefined) return
      const usable =
        isCount(source) && source < seq && !commandSeqs.has(source) && !(format <= 1 && replay.holdsChunk(source))
      if (usable && kind === 'success') return
      raise(
        'command-source',
        "A command's result points at the wrong event",
        'command/done has invalid sourceEventSeq',
        patchData(row, { sourceEventSeq: undefined }),
      )
    },
  }
}

function toolAdditions(raise: Raise): Record<string, Handler> {
  /** For each request header, the tools that it defines once and in full. Equal sets are shared. */
  const defined = new Map<unknown, ReadonlySet<unknown>>()
  let latest = new Set<unknown>()
  return {
    'request/header'(event, { seq }) {
      const tools = list(dict(dataOf(event).header).tools).map(dict)
      const counts = new Map<unknown, number>()
      for (const { name } of tools) counts.set(name, (counts.get(name) ?? 0) + 1)
      const names = tools
        .filter(
          (tool) => counts.get(tool.name) === 1 && typeof tool.description === 'string' && isDict(tool.parameters),
        )
        .map((tool) => tool.name)
      if (names.length !== latest.size || !names.every((name) => latest.has(name))) latest = new Set(names)
      defined.set(seq, latest)
    },
    'developer/message'(event, { row }) {
      const added = list(messageOf(event).content)
        .map(dict)
        .filter((block) => block.type === 'tool-addition')
      const defines = (seq: unknown): boolean => added.every((block) => defined.get(seq)?.has(block.toolName))
      const { headerSeq } = dataOf(event)
      if (defines(headerSeq)) return
      const better = [...defined.keys()].findLast(defines)
      const hostError = defined.has(headerSeq)
        ? `developer/message tool-addition "${brief(added.find((block) => !defined.get(headerSeq)?.has(block.toolName))?.toolName)}" must name exactly one tool in headerSeq ${headerSeq}`
        : 'developer/message headerSeq must reference an earlier request/header'
      raise(
        'tool-addition',
        'A tool is added that the request it points at does not define',
        hostError,
        better === undefined ? drop(row) : patchData(row, { headerSeq: better }),
      )
    },
  }
}

function imageOffloads({ replay }: Check, raise: Raise): Record<string, Handler> {
  /** How many images each user message and tool result has, where it has any. */
  const images = new Map<unknown, number>()
  const count = (content: unknown): number =>
    list(content).reduce<number>(
      (sum, block) => sum + (dict(block).type === 'image' ? 1 : count(dict(block).content)),
      0,
    )
  const note: Handler = (event, { seq }) => {
    const found = count(messageOf(event).content)
    if (found > 0) images.set(seq, found)
  }
  return {
    'user/message': note,
    'tool/result': note,
    'image/offload'(event, { row }) {
      const targets = list(dataOf(event).targets)
      const seen = new Set<unknown>()
      const sound = targets.filter((target) => {
        const { seq, imageIndexes } = dict(target)
        const indexes = list(imageIndexes)
        const rising = indexes.every(
          (index, at) => isCount(index) && index < (images.get(seq) ?? 0) && index > Number(indexes[at - 1] ?? -1),
        )
        return (
          indexes.length > 0 &&
          rising &&
          replay.surface.isResult(seq as number) !== undefined &&
          !seen.has(seq) &&
          seen.add(seq)
        )
      })
      if (sound.length > 0 && sound.length === targets.length) return
      const edit = sound.length > 0 ? patchData(row, { targets: sound }) : drop(row)
      raise(
        'image-offload',
        'image/offload names an image that is not in the conversation',
        `image/offload: target seq ${brief(dict(targets.find((target) => !sound.includes(target))).seq)} is not a current surface node`,
        edit,
        { since: 0, effect: 'unusable' },
      )
    },
  }
}

/** Checks the references that payloads hold, beyond those of titles and compactions. */
export function watchPayloadReferences(check: Check, report: Report): Record<string, Handler> {
  const { replay, format, strict } = check
  const raise: Raise = (rule, message, hostError, edit, more) =>
    report({ rule, message, hostError, since: strict, echo: replay.lastBreak, mend: () => [edit], ...more })
  return {
    ...commands(check, raise),
    ...(format >= 3 && imageOffloads(check, raise)),
    ...(format >= 4 && toolAdditions(raise)),
  }
}
