import { failure } from '../../errors.ts'
import type { Catalog, Preset } from '../../home/config.ts'
import type { Host } from '../../home/host.ts'
import { brief, sameJson } from '../../json.ts'
import type { Access } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import { append, type Edit } from '../../plan/edits.ts'
import { accessEvents, accessFor } from '../../plan/permissions.ts'

/** What a preset stands for. We never guess that: a wrong guess could grant access. */
export function presetMeaning(catalog: Catalog, preset: string): Preset {
  const meaning = catalog.get(preset)
  if (meaning) return meaning
  if (catalog.has(preset)) {
    throw failure('unsupported', {
      en: `The home's patch files do not show the sandbox mode and approval policy of "${brief(preset)}".`,
      zh: `主目录的补丁文件中看不出“${brief(preset)}”的沙箱模式和审批策略。`,
    })
  }
  const known = [...catalog.keys()].join(', ')
  throw failure('not-allowed', {
    en: `"${brief(preset)}" is not a preset of this host. It has: ${known}. If that list is wrong, give --presets.`,
    zh: `“${brief(preset)}”不是此宿主的权限预设。现有：${known}。如果该列表有误，请用 --presets 指定。`,
  })
}

export function presetAccess(catalog: Catalog, host: Host, preset: string, isChild: boolean): Access {
  const access = accessFor(preset, presetMeaning(catalog, preset), isChild)
  // Before v4 the reviewer stands in for the user, who is never asked.
  return preset === 'auto' && host.format < 4 ? { ...access, approval: 'never' } : access
}

/** No edit if the session has these values already. */
export function accessEdits({ facts }: Replay, access: Access): Edit[] {
  return sameJson(facts.access, access) ? [] : [append(...accessEvents(access, Date.now()))]
}
