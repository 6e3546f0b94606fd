import { FULL_ACCESS } from '../../home/config.ts'
import { name } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import type { Access } from '../../log/replay/facts.ts'
import { append } from '../../plan/edits.ts'
import { accessEvents, accessFor, safeAccess, width } from '../../plan/permissions.ts'
import { type Check, problem } from '../problem.ts'

/** The user's choice, else the session's last other preset, but never more than workspace-write. */
function successor(previous: string | undefined, { home, preset, replay }: Check): Access {
  const { catalog } = home.config
  const { isChild } = replay.header
  const chosen = preset ?? previous
  const meaning = chosen === undefined ? undefined : catalog.get(chosen)
  if (chosen && meaning && (preset || meaning.sandbox !== FULL_ACCESS)) return accessFor(chosen, meaning, isChild)
  return safeAccess(catalog, isChild)
}

/** Only the label was `auto` if the sandbox was narrowed after it, and a repair must not undo that. */
function noWider(next: Access, now: Access): Access {
  return width(next) <= width(now) ? next : { ...now, preset: now.sandbox === 'read-only' ? 'read-only' : next.preset }
}

export const danglingPreset = problem({
  code: 'dangling-preset',
  title: 'The last permission preset is `auto`, and its plugin is off',
  cause: 'The session used the auto-review plugin, which this home does not load. If it does, say so with `--presets`.',
  cost: 'The session cannot be resumed. For a member the host says only `subagent/not-resumable`.',
  remedy:
    "`repair` appends the session's last other preset with its sandbox mode and approval policy, never wider than " +
    '`workspace-write` unless `--preset` says so.',
  hostErrors: [/cannot restore preset/],
  phase: 'tail',
  watch(check, report) {
    const { replay, home, host } = check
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
        report({
          rule: 'auto',
          // The v0 host resumes such a session, with full access and no reviewer.
          effect: host.format === 0 ? 'warning' : 'unusable',
          message: 'The last preset is auto, which needs the auto-review plugin',
          hostError: 'permission: cannot restore preset "auto" without its active integration',
          place: presetAt,
          note: `The preset goes from auto to ${next.preset}.`,
          mend: () => [append(...accessEvents(next))],
        })
      },
    }
  },
})
