import { isBefore } from '../../home/host.ts'
import { brief, type Dict, isCount } from '../../json.ts'
import { drop, patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'

const MODES = [['continuable', 'one-shot'], ['continuable', 'one-shot', 'unknown'], ['external']]
const KEYS = ['version', 'childId', 'childCreatedAt', 'mode', 'label']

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
  title: "A parent's record of a child is wrong",
  cause:
    "A `subagent/catalog` event is malformed, repeated, newer than the host, or disagrees with the child's own log.",
  cost: 'A v4 host refuses the parent.',
  remedy: "`repair` takes the values from the child's log, and drops an entry that is repeated or beyond use.",
  hostErrors: [/versioned catalog fact|duplicate catalog child|conflicts with its parent catalog/],
  phase: 'references',
  watch: ({ replay: { facts }, host }, report) => ({
    end() {
      const seen = new Set<unknown>()
      for (const { place, data } of facts.catalog) {
        const dropped = { since: 4, place, mend: () => [drop(place.row)] }
        const extra = Object.keys(data).filter((key) => !KEYS.includes(key))
        const tooNew = Number(data.version) >= 2 && isBefore(host, '0.2.1')
        if (Number(data.version) > 2 && !tooNew) {
          report({
            rule: 'maybe-newer',
            effect: 'warning',
            place,
            message: `The catalog entry has version ${brief(data.version)}, which only a host newer than this tool writes`,
          })
        } else if (tooNew || !isWellFormed(data)) {
          const message = tooNew
            ? `The catalog entry was written by a newer release than ${host.release}`
            : 'The catalog entry is malformed'
          report({
            ...dropped,
            rule: 'fact',
            message,
            hostError: 'subagent/catalog requires a supported versioned catalog fact',
          })
        } else if (seen.has(data.childId)) {
          report({
            ...dropped,
            rule: 'duplicate',
            message: 'The child is in the catalog twice',
            hostError: `duplicate catalog child ${brief(data.childId)}`,
          })
        } else if (extra.length > 0) {
          const mend = () => [patchData(place.row, Object.fromEntries(extra.map((key) => [key, undefined])))]
          report({
            rule: 'extra',
            effect: 'unusable',
            since: 4,
            place,
            message: `The catalog entry has an unknown member: ${brief(extra[0])}`,
            mend,
          })
        }
        seen.add(data.childId)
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
      const hostError = `Session ${data.childId} conflicts with its parent catalog`
      report({
        rule: 'conflict',
        since: 4,
        place,
        message: `The catalog disagrees with the log of ${brief(data.childId)}`,
        hostError,
        mend: () => [patchData(place.row, truth)],
      })
    }
  },
})
