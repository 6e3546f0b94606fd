import { brief, dict, isCount, isDict, list } from '../../json.ts'
import { dataOf, messageOf } from '../../log/events.ts'
import { drop, type Edit, patchData } from '../../plan/edits.ts'
import type { Check, Handler } from '../problem.ts'
import { type AnyRule, type Report, type Rule, refusedWhenStrict, rule, UNUSABLE } from '../rule.ts'

const repeatedCommand = rule<{ id: string }>({
  id: 'broken-reference/command-id',
  effect: refusedWhenStrict,
  hostError: ({ id }) => `command/run repeats commandId ${id}`,
  message: ({ id }) => ({ en: `Two commands have the id ${id}`, zh: `两条命令的 ID 都是 ${id}` }),
})

const commandNeverRan = rule({
  id: 'broken-reference/command-run',
  effect: refusedWhenStrict,
  hostError: 'command/done has no prior command/run',
  message: () => ({ en: 'A command ends that never ran', zh: '一条从未运行的命令却有结束记录' }),
})

const wrongCommandSource = rule({
  id: 'broken-reference/command-source',
  effect: refusedWhenStrict,
  hostError: 'command/done has invalid sourceEventSeq',
  message: () => ({ en: "A command's result points at the wrong event", zh: '命令的结果指向了错误的事件' }),
})

/** `headerSeq` is absent where it names no request header. */
const undefinedTool = rule<{ tool: string; headerSeq: number | undefined }>({
  id: 'broken-reference/tool-addition',
  effect: refusedWhenStrict,
  hostError: ({ tool, headerSeq }) =>
    headerSeq === undefined
      ? 'developer/message headerSeq must reference an earlier request/header'
      : `developer/message tool-addition "${tool}" must name exactly one tool in headerSeq ${headerSeq}`,
  message: () => ({
    en: 'A tool is added that the request it points at does not define',
    zh: '添加的工具在它所指向的请求中没有定义',
  }),
})

const absentImage = rule<{ target: string }>({
  id: 'broken-reference/image-offload',
  effect: UNUSABLE,
  hostError: ({ target }) => `image/offload: target seq ${target} is not a current surface node`,
  message: () => ({
    en: 'image/offload names an image that is not in the conversation',
    zh: 'image/offload 指向的图片不在对话中',
  }),
})

type Raise = <Args>(broken: Rule<Args>, args: NoInfer<Args>, edit: Edit, partOf?: AnyRule) => void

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
      if (unique !== commandId) raise(repeatedCommand, { id: brief(commandId) }, patchData(row, { commandId: unique }))
    },
    'command/done'(event, { row, seq }) {
      const { commandId, sourceEventSeq: source, kind } = dataOf(event)
      commandSeqs.add(seq)
      if (!ids.has(commandId)) return raise(commandNeverRan, undefined, drop(row))
      if (ids.get(commandId) !== commandId)
        raise(
          repeatedCommand,
          { id: brief(commandId) },
          patchData(row, { commandId: ids.get(commandId) }),
          repeatedCommand,
        )
      if (source === undefined) return
      const usable =
        isCount(source) && source < seq && !commandSeqs.has(source) && !(format <= 1 && replay.holdsChunk(source))
      if (usable && kind === 'success') return
      raise(wrongCommandSource, undefined, patchData(row, { sourceEventSeq: undefined }))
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
      const tool = brief(added.find((block) => !defined.get(headerSeq)?.has(block.toolName))?.toolName)
      raise(
        undefinedTool,
        { tool, headerSeq: defined.has(headerSeq) ? Number(headerSeq) : undefined },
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
      raise(absentImage, { target: brief(dict(targets.find((target) => !sound.includes(target))).seq) }, edit)
    },
  }
}

/** Checks the references that payloads hold, beyond those of titles and compactions. */
export function watchPayloadReferences(check: Check, report: Report): Record<string, Handler> {
  const { replay, format } = check
  const raise: Raise = (broken, args, edit, partOf) =>
    report(broken, args, { follows: replay.lastBreak, partOf, mend: () => [edit] })
  return {
    ...commands(check, raise),
    ...(format >= 3 && imageOffloads(check, raise)),
    ...(format >= 4 && toolAdditions(raise)),
  }
}
