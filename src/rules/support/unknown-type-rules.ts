import { NEWEST_RELEASE } from '../../releases.ts'
import { phrase } from '../../text/phrase.ts'
import { type Effect, plainly, REFUSED, rule, type Scope, WARNING } from '../rule.ts'

interface RefusedType {
  type: string
  hostError: string
}

interface UnknownType extends RefusedType {
  /** A host of the log's own format skips it, so only a migration refuses it. */
  isSkipped: boolean
  /** The host refuses it even among rows that it drops. */
  isHard: boolean
}

const hostError = (refused: RefusedType): string => refused.hostError

function effect({ isSkipped, isHard }: UnknownType, { strict }: Scope): Effect {
  return { is: 'refused', since: isSkipped ? strict : 0, reader: isHard ? 'hard' : undefined }
}

export const retiredType = rule<UnknownType & { format: number }>({
  id: 'unknown-event/retired',
  effect,
  hostError,
  message: ({ type, format }) => ({
    en: `${type} is not an event type of format v${format}`,
    zh: `${type} 不是 v${format} 格式的事件类型`,
  }),
})

/** There is no `plugin` for a type in one of the host's own namespaces. */
export const pluginType = rule<UnknownType & { plugin: string | undefined }>({
  id: 'unknown-event/plugin',
  forfeits: ({ plugin }) => (plugin === undefined ? 'newer-host' : undefined),
  effect,
  hostError,
  message: ({ type, plugin }) =>
    plugin === undefined
      ? {
          en: `The host does not know the event type ${type}, which a plugin or a newer host wrote`,
          zh: `宿主不认识事件类型 ${type}，它由插件或较新的宿主写入`,
          plain: {
            en: 'A plugin or a newer host wrote an event that this host does not know',
            zh: '插件或较新的宿主写入了当前宿主不认识的事件',
          },
        }
      : {
          en: `The host does not know the event type ${type}, which a plugin wrote`,
          zh: `宿主不认识事件类型 ${type}，它由插件写入`,
          plain: {
            en: 'A plugin wrote an event that the host does not know',
            zh: '某个插件写入了宿主不认识的事件',
          },
        },
})

export const oldSpelling = rule<RefusedType>({
  id: 'unknown-event/old-spelling',
  effect: { is: 'refused', until: 0 },
  hostError,
  message: ({ type }) => ({ en: `${type} is an old spelling`, zh: `${type} 是旧的写法` }),
})

export const newerThanHost = rule<RefusedType & { release: string }>({
  id: 'unknown-event/newer',
  forfeits: () => 'newer-host',
  effect: REFUSED,
  hostError,
  message: ({ type, release }) => ({
    en: `${type} was written by a newer release than ${release}`,
    zh: `${type} 由比 ${release} 更新的版本写入`,
    plain: {
      en: `An event was written by a newer release than ${release}`,
      zh: `有事件由比 ${release} 更新的版本写入`,
    },
  }),
})

const ON_REQUEST = `\`repair --host ${NEWEST_RELEASE.name}\``

export const maybeNewer = rule<{ type: string }>({
  id: 'unknown-event/maybe-newer',
  effect: WARNING,
  message: ({ type }) => ({
    en: `The event type ${type} is new to this tool, and the host may know it. If the host does refuse the session, run ${ON_REQUEST}`,
    zh: `本工具不认识事件类型 ${type}，但宿主可能认识。如果宿主确实拒绝该会话，请运行 ${ON_REQUEST}`,
    plain: {
      en: `An event is new to this tool, and the host may know it. If the host does refuse the session, run ${ON_REQUEST}`,
      zh: `有本工具不认识的事件，但宿主可能认识。如果宿主确实拒绝该会话，请运行 ${ON_REQUEST}`,
    },
  }),
})

export const maybeNewerMember = rule<{ member: string }>({
  id: 'newer-host/unknown-member',
  effect: WARNING,
  message: ({ member }) =>
    plainly({
      en: `The log holds ${member}, which is new to this tool, and the host may know it. If the host does refuse the session, run ${ON_REQUEST}`,
      zh: `日志中含有本工具不认识的 ${member}，但宿主可能认识。如果宿主确实拒绝该会话，请运行 ${ON_REQUEST}`,
    }),
})

/** What is new to this tool may hold seqs, which a renumbering would leave pointing at the wrong events. */
export function mayHoldUnknownSeqs({ rule: id }: { rule: string }): boolean {
  return id === maybeNewer.id || id === maybeNewerMember.id
}

export const maybeDowngraded = rule<{ type: string }>({
  id: 'unknown-event/maybe-downgraded',
  effect: WARNING,
  message: ({ type }) => ({
    en: `Releases up to 0.1.1 refuse ${type}. If you have gone back to one, name it with --host`,
    zh: `0.1.1 及更早的版本会拒绝 ${type}。如果你已退回到这些版本，请用 --host 指明`,
    plain: {
      en: 'Releases up to 0.1.1 refuse this session. If you have gone back to one, name it with --host',
      zh: '0.1.1 及更早的版本会拒绝该会话。如果你已退回到这些版本，请用 --host 指明',
    },
  }),
})

/** `turn` is 0 before the first turn. */
export const sandboxNarrowed = phrase<{ type: string; seq: number; turn: number; sandbox: string }>(
  'unknown-event/sandbox-narrowed',
  ({ type, seq, turn, sandbox }) => ({
    en: `${type} at seq ${seq} may have limited access, so from there the sandbox is ${sandbox}.`,
    zh: `序号 ${seq} 处的 ${type} 可能收紧过权限，因此从该处起沙箱设为 ${sandbox}。`,
    plain: {
      en: `An unknown event ${turn ? `around turn ${turn}` : 'before the first turn'} may have limited access, so from there the sandbox is ${sandbox}.`,
      zh: `${turn ? `第 ${turn} 轮前后` : '第一轮之前'}的一个未知事件可能收紧过权限，因此从该处起沙箱设为 ${sandbox}。`,
    },
  }),
)
