import { type Host, releasesUpTo } from '../../home/host.ts'
import { brief, type Dict, isCount } from '../../json.ts'
import { CHILD_NAME, NAMED_CATALOG as NAMED } from '../../log/child-names.ts'
import { drop, type Edit, patchData } from '../../plan/edits.ts'
import { USUAL_RELEASE } from '../../releases.ts'
import { problem } from '../problem.ts'
import { type Circumstances, type Effect, plainly, rule, WARNING } from '../rule.ts'
import { givesUp } from '../support/way-back.ts'

const MODES = [
  ['continuable', 'one-shot'],
  ['continuable', 'one-shot', 'unknown'],
  ['external'],
  ['continuable', 'external'],
]
const KEYS = ['version', 'childId', 'childCreatedAt', 'mode', 'label']

const REFUSED_BY_V4: Effect = { is: 'refused', since: 4 }

const maybeNewer = rule<{ version: string }>({
  id: 'child-catalog/maybe-newer',
  effect: WARNING,
  message: ({ version }) => ({
    en: `The catalog entry has version ${version}, which only a host newer than this tool writes`,
    zh: `该子智能体条目的版本为 ${version}，只有比本工具更新的宿主才会写入这种版本`,
    plain: {
      en: 'The record of a child was written by a host newer than this tool',
      zh: '这条子智能体记录由比本工具更新的宿主写入',
    },
  }),
})

const unsupported = rule<{ tooNew: boolean; release: Host['release'] }>({
  id: 'child-catalog/fact',
  forfeits: ({ tooNew }) => (tooNew ? 'newer-host' : undefined),
  effect: REFUSED_BY_V4,
  hostError: 'subagent/catalog requires a supported versioned catalog fact',
  message: ({ tooNew, release }) =>
    tooNew
      ? {
          en: `The catalog entry was written by a newer release than ${release}`,
          zh: `该子智能体条目由比 ${release} 更新的版本写入`,
          plain: {
            en: `The record of a child was written by a newer release than ${release}`,
            zh: `这条子智能体记录由比 ${release} 更新的版本写入`,
          },
        }
      : { en: 'The catalog entry is malformed', zh: '该子智能体条目格式有误' },
})

const duplicate = rule<{ child: string }>({
  id: 'child-catalog/duplicate',
  effect: REFUSED_BY_V4,
  hostError: ({ child }) => `duplicate catalog child ${child}`,
  message: ({ child }) => ({
    en: 'The child is in the catalog twice',
    zh: '该子智能体被登记了两次',
    plain: { en: `The child ${child} is recorded twice`, zh: `子智能体 ${child} 被登记了两次` },
  }),
})

const duplicateName = rule<{ name: string }>({
  id: 'child-catalog/duplicate-name',
  effect: REFUSED_BY_V4,
  hostError: ({ name }) => `duplicate catalog child name ${name}`,
  message: ({ name }) => plainly({ en: `Two children have the name ${name}`, zh: `有两个子智能体都叫 ${name}` }),
})

const unknownMember = rule<{ key: string }>({
  id: 'child-catalog/extra',
  effect: { is: 'unusable', since: 4 },
  message: ({ key }) => ({
    en: `The catalog entry has an unknown member: ${key}`,
    zh: `该子智能体条目含有未知字段：${key}`,
  }),
})

const conflict = rule<{ child: string }>({
  id: 'child-catalog/conflict',
  effect: REFUSED_BY_V4,
  hostError: ({ child }) => `Session ${child} conflicts with its parent catalog`,
  message: ({ child }) => ({
    en: `The catalog disagrees with the log of ${brief(child)}`,
    zh: `子智能体条目与 ${brief(child)} 的日志不符`,
    plain: {
      en: `The record of the child ${brief(child)} disagrees with its own log`,
      zh: `关于子智能体 ${brief(child)} 的记录与它自己的日志不符`,
    },
  }),
})

function isWellFormed({ version, childId, childCreatedAt, mode, label }: Readonly<Dict>): boolean {
  const labelled = typeof label === 'string' || (label === undefined && mode !== 'continuable')
  return (
    isCount(version) &&
    Boolean(MODES[version]?.includes(mode as string)) &&
    typeof childId === 'string' &&
    isCount(childCreatedAt) &&
    labelled
  )
}

export const childCatalog = problem({
  code: 'child-catalog',
  title: { en: "A parent's record of a child is wrong", zh: '父会话中关于子智能体的记录有误' },
  cause: {
    en: "A `subagent/catalog` event is malformed, repeated, newer than the host, or disagrees with the child's own log.",
    zh: '某条 `subagent/catalog` 事件格式有误、重复、比宿主更新，或与子智能体自己的日志不符。',
  },
  cost: { en: 'A v4 host refuses the parent.', zh: 'v4 宿主拒绝打开父会话。' },
  remedy: {
    en: "`repair` takes the values from the child's log, and drops an entry that is repeated or beyond use.",
    zh: '`repair` 会以子智能体日志中的值为准，并删除重复或无法使用的条目。',
  },
  hostErrors: [/versioned catalog fact|duplicate catalog child|conflicts with its parent catalog/],
  stage: 'references',
  watch: ({ replay: { facts }, host }, report) => ({
    end() {
      if (facts.catalog.length === 0) return
      const [seen, names] = [new Set<unknown>(), new Set<unknown>()]
      // A host of an older format meets these entries only after an upgrade.
      const known = Math.max(...releasesUpTo(host).map(({ catalogVersion = 0 }) => catalogVersion)) || NAMED - 1
      for (const { place, data } of facts.catalog) {
        const dropped: Circumstances = { place, mend: () => [drop(place.row)] }
        const isNamed = data.version === NAMED
        // Dropping the entry would leave the child unfindable, so it only loses its name.
        const unnamed: Circumstances = {
          place,
          note: givesUp({ what: 'child-names' }),
          mend: () => [patchData(place.row, { version: data.mode === 'external' ? 2 : 0, name: undefined })],
        }
        const extra = Object.keys(data).filter((key) => !KEYS.includes(key) && !(isNamed && key === 'name'))
        const tooNew = Number(data.version) > known
        const release = host.release ?? USUAL_RELEASE
        if (Number(data.version) > NAMED && host.release === undefined) {
          report(maybeNewer, { version: brief(data.version) }, { place })
        } else if (!isWellFormed(data) || (tooNew && !isNamed)) {
          const unknown = Number(data.version) > NAMED ? `subagent/catalog v${brief(data.version)}` : undefined
          report(unsupported, { tooNew, release }, { ...dropped, unknown })
        } else if (isNamed && (tooNew || typeof data.name !== 'string' || !CHILD_NAME.test(data.name))) {
          report(unsupported, { tooNew, release }, unnamed)
        } else if (seen.has(data.childId)) {
          report(duplicate, { child: brief(data.childId) }, dropped)
        } else if (isNamed && names.has(data.name)) {
          report(duplicateName, { name: brief(data.name) }, unnamed)
        } else if (extra.length > 0) {
          const mend = (): Edit[] => [patchData(place.row, Object.fromEntries(extra.map((key) => [key, undefined])))]
          report(unknownMember, { key: brief(extra[0]) }, { place, unknown: brief(extra[0]), mend })
        }
        seen.add(data.childId)
        names.add(data.name)
      }
    },
  }),
  async relate({ replay: { facts, header }, format, relative }, report) {
    // Only the migration from v3 compares the two logs.
    for (const { place, data } of format === 3 ? facts.catalog.filter((entry) => isWellFormed(entry.data)) : []) {
      const child = await relative(data.childId as string)
      const [descriptor, second] = child?.facts.descriptors ?? []
      if (!child?.header.isChild || child.header.parentId !== header.id) continue
      const described =
        descriptor && !second && data.mode !== 'unknown'
          ? { mode: descriptor.data.mode ?? 'continuable', label: descriptor.data.label }
          : {}
      const truth: Dict = { childCreatedAt: child.header.createdAt, ...described }
      if (Object.entries(truth).every(([key, value]) => data[key] === value)) continue
      report(conflict, { child: data.childId as string }, { place, mend: () => [patchData(place.row, truth)] })
    }
  },
})
