import { offerOf } from '../../home/offer.ts'
import { brief } from '../../json.ts'
import { draft } from '../../log/drafts.ts'
import { append } from '../../plan/edits.ts'
import { type Check, problem } from '../problem.ts'
import { lastFailure, watchFailures } from '../support/failures.ts'
import { choices, THIS_SESSION, takesPrompts } from '../support/going-on.ts'

/** The preset that the host looks up on resume; `undefined` where it takes its default or the parent's. */
function presetOf({ replay, format, host }: Check): string | undefined {
  const { header, facts } = replay
  if (!takesPrompts(replay) || (header.isChild && !facts.choseOwnAgentPreset)) return undefined
  const stored = facts.agentPreset ? facts.agentPreset.data.agentPreset : header.stored.agentPreset
  if (typeof stored !== 'string') return undefined
  // The migration to v3 renames it.
  return stored === 'code' && format < 3 && host.format >= 3 ? 'ptc' : stored
}

export const missingAgentPreset = problem({
  code: 'missing-agent-preset',
  title: "The session's agent preset is not installed",
  cause:
    'The bundle or patch row that defined it was removed or disabled, or it is a folder in `.agent-presets`, which ' +
    'the v4 host no longer reads.',
  cost: 'The web and desktop apps cannot resume the session.',
  remedy:
    'Install the preset again, or move the session to another with `repair --agent-preset <name>`. A preset decides ' +
    'which tools the agent has, so `repair` never picks one for you.',
  hostErrors: [/Unknown agent preset|agent-preset\/not-found/],
  phase: 'tail',
  watch: watchFailures,
  async relate(check, report) {
    const { home, host, replay, agentPreset: chosen } = check
    const preset = presetOf(check)
    if (preset === undefined) return
    const offer = await offerOf(home, host)
    const inFolder = offer.presetFolders.includes(preset)
    const offered = offer.presets.has(preset)
    if (offered && !(inFolder && host.format < 4)) return
    const hostError = `Unknown agent preset: ${brief(preset)}`
    const doubt = offered || lastFailure(replay)?.message.includes(hostError) ? undefined : offer.doubt
    const where = inFolder ? 'is a folder in .agent-presets, which the v4 host does not read' : 'is not in this home'
    const others = [...offer.presets].filter((other) => !offered || !offer.presetFolders.includes(other))
    report({
      rule: 'unknown',
      effect: doubt ? 'warning' : 'unusable',
      ...(offered && { since: 4 }),
      message: `The agent preset "${brief(preset)}" ${where}${doubt ? `, though ${doubt}` : ''}. Choose from: ${choices(others)}`,
      hostError,
      place: replay.facts.agentPreset?.place,
      fix: ['repair', THIS_SESSION, '--agent-preset', '<name>'],
      ...(chosen !== undefined &&
        chosen !== preset && {
          note: `The agent preset goes from ${brief(preset)} to ${chosen}.`,
          mend: () => [append(draft('agent-preset/selected', { agentPreset: chosen }, { time: Date.now() }))],
        }),
    })
  },
})
