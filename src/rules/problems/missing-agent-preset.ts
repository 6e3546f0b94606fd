import { type Doubt, offerOf } from '../../home/offer.ts'
import { brief } from '../../json.ts'
import { draft } from '../../log/drafts.ts'
import { append } from '../../plan/edits.ts'
import { phrase } from '../../text/phrase.ts'
import { type Check, problem } from '../problem.ts'
import { rule } from '../rule.ts'
import { lastFailure, watchFailures } from '../support/failures.ts'
import { choicesText, lackWording, shortlist, THIS_SESSION, takesPrompts } from '../support/going-on.ts'

interface UnknownPreset {
  preset: string
  inFolder: boolean
  /** This host still has it, and a v4 host will not. */
  offered: boolean
  doubt: Doubt | undefined
  others: string[]
}

function hostErrorFor(preset: string): string {
  return `Unknown agent preset: ${preset}`
}

const unknownPreset = rule<UnknownPreset>({
  id: 'missing-agent-preset/unknown',
  effect: ({ doubt, offered }) => ({ is: doubt ? 'warning' : 'unusable', since: offered ? 4 : undefined }),
  hostError: ({ preset }) => hostErrorFor(preset),
  message({ preset, inFolder, doubt, others }) {
    const lack = inFolder
      ? {
          en: `The agent preset "${preset}" is a folder in .agent-presets, which the v4 host does not read`,
          zh: `Agent 预设“${preset}”是 .agent-presets 中的文件夹，而 v4 宿主不读取那里`,
        }
      : { en: `The agent preset "${preset}" is not in this home`, zh: `这个主目录中没有 Agent 预设“${preset}”` }
    const { en, zh } = choicesText(others)
    return lackWording(lack, doubt, { en: `Choose from: ${en}`, zh: `可选的有：${zh}` })
  },
})

const presetChanges = phrase<{ from: string; to: string }>('missing-agent-preset/changed', ({ from, to }) => ({
  en: `The agent preset goes from ${from} to ${to}.`,
  zh: `Agent 预设由 ${from} 改为 ${to}。`,
}))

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
  title: { en: "The session's agent preset is not installed", zh: '会话使用的 Agent 预设未安装' },
  cause: {
    en:
      'The bundle or patch row that defined it was removed or disabled, or it is a folder in `.agent-presets`, which ' +
      'the v4 host no longer reads.',
    zh: '定义它的 bundle 或补丁条目已被移除或禁用，或者它是 `.agent-presets` 中的文件夹，而 v4 宿主不再读取那里。',
  },
  cost: { en: 'The web and desktop apps cannot resume the session.', zh: 'Web 端和桌面端无法恢复该会话。' },
  remedy: {
    en:
      'Install the preset again, or move the session to another with `repair --agent-preset <name>`. A preset decides ' +
      'which tools the agent has, so `repair` never picks one for you.',
    zh: '重新安装该预设，或用 `repair --agent-preset <name>` 给会话换一个。预设决定智能体能用哪些工具，所以 `repair` 绝不会替你选择。',
  },
  needsDiagnosis: true,
  isAboutSettings: true,
  hostCanConfirm: true,
  hostErrors: [/Unknown agent preset|agent-preset\/not-found/],
  stage: 'tail',
  needsChoice: true,
  watch: watchFailures,
  async relate(check, report) {
    const { home, host, replay, agentPreset: chosen } = check
    const preset = presetOf(check)
    if (preset === undefined) return
    const offer = await offerOf(home, host)
    const inFolder = offer.presetFolders.includes(preset)
    const offered = offer.presets.has(preset)
    if (offered && !(inFolder && host.format < 4)) return
    const hostError = hostErrorFor(brief(preset))
    const doubt = offered || lastFailure(replay)?.message.includes(hostError) ? undefined : offer.doubt
    const others = [...offer.presets].filter((other) => !offered || !offer.presetFolders.includes(other))
    report(
      unknownPreset,
      { preset: brief(preset), inFolder, offered, doubt, others: shortlist(others) },
      {
        place: replay.facts.agentPreset?.place,
        fix: ['repair', THIS_SESSION, '--agent-preset', '<name>'],
        ...(chosen !== undefined &&
          chosen !== preset && {
            note: presetChanges({ from: brief(preset), to: chosen }),
            mend: () => [append(draft('agent-preset/selected', { agentPreset: chosen }, { time: Date.now() }))],
          }),
      },
    )
  },
})
