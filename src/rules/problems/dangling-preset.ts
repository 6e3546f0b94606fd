import { FULL_ACCESS } from '../../home/config.ts'
import { name } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import type { Access } from '../../log/replay/facts.ts'
import { append } from '../../plan/edits.ts'
import { accessEvents, accessFor, safeAccess, width } from '../../plan/permissions.ts'
import { phrase } from '../../text/phrase.ts'
import { type Check, problem } from '../problem.ts'
import { plainly, rule, UNUSABLE, WARNING } from '../rule.ts'

const autoWithoutPlugin = rule({
  id: 'dangling-preset/auto',
  // The v0 host resumes such a session, with full access and no reviewer.
  effect: (_, { host }) => (host.format === 0 ? WARNING : UNUSABLE),
  hostError: 'permission: cannot restore preset "auto" without its active integration',
  message: () =>
    plainly({
      en: 'The last preset is auto, which needs the auto-review plugin',
      zh: '最后使用的权限预设是 auto，它需要自动审查插件',
    }),
})

const presetChanged = phrase<Pick<Access, 'preset'>>('dangling-preset/changed', ({ preset }) => ({
  en: `The preset goes from auto to ${preset}.`,
  zh: `权限预设从 auto 改为 ${preset}。`,
}))

/** The user's choice, else the session's last other preset, but never more than workspace-write. */
function successor(previous: string | undefined, { home, preset, replay }: Check): Access {
  const { catalog } = home.config
  const { isChild } = replay.header
  const chosen = preset ?? previous
  const meaning = chosen === undefined ? undefined : catalog.get(chosen)
  if (chosen && meaning && (preset || meaning.sandbox !== FULL_ACCESS)) return accessFor(chosen, meaning, isChild)
  return safeAccess(catalog, isChild)
}

/** If the sandbox was narrowed after `auto` was chosen, the repair changes the label and keeps the narrow sandbox. */
function noWider(next: Access, now: Access): Access {
  return width(next) <= width(now) ? next : { ...now, preset: now.sandbox === 'read-only' ? 'read-only' : next.preset }
}

export const danglingPreset = problem({
  code: 'dangling-preset',
  title: {
    en: 'The last permission preset is `auto`, and its plugin is off',
    zh: '最后使用的权限预设是 `auto`（自动审查），但它的插件未启用',
  },
  cause: {
    en: 'The session used the auto-review plugin, which this home does not load. If it does, say so with `--presets`.',
    zh: '该会话用过自动审查插件，而当前主目录没有加载它。如果其实已加载，请用 `--presets` 说明。',
  },
  cost: {
    en: 'The session cannot be resumed. For a member the host says only `subagent/not-resumable`.',
    zh: '该会话无法恢复。如果它是团队成员，宿主只会提示 `subagent/not-resumable`。',
  },
  remedy: {
    en:
      "`repair` appends the session's last other preset with its sandbox mode and approval policy, never wider than " +
      '`workspace-write` unless `--preset` says so.',
    zh: '`repair` 会追加该会话最近用过的另一个权限预设，以及相应的沙箱模式和审批策略。除非用 `--preset` 指定，权限不会超过 `workspace-write`。',
  },
  isAboutSettings: true,
  helpfulChoice: 'preset',
  hostErrors: [/cannot restore preset/],
  stage: 'tail',
  watch(check, report) {
    const { replay, home } = check
    let previous: string | undefined
    return {
      on: {
        'permission/preset'(event) {
          const preset = name(dataOf(event).preset)
          if (preset !== 'auto') previous = preset
        },
      },
      end() {
        const { access, presetAt } = replay.facts
        if (access.preset !== 'auto' || home.config.catalog.has('auto')) return
        const next = check.preset ? successor(previous, check) : noWider(successor(previous, check), access)
        report(autoWithoutPlugin, undefined, {
          place: presetAt,
          note: presetChanged({ preset: next.preset }),
          mend: () => [append(...accessEvents(next))],
        })
      },
    }
  },
})
