// What can be done about a finding, and how each of those is run.

import { type Action, type Finding, type Language, type Text, traitsOf, type WriteReport } from '../../index.ts'
import type { Surgeon } from '../surgeon.ts'

export type Choice = 'agentPreset' | 'model' | 'preset' | 'folder'

/** One request of the page. */
export interface Asking {
  surgeon: Surgeon
  lang: Language
  signal: AbortSignal
}

/** A finding, with its session unless it belongs to the home. */
export interface Case {
  finding: Finding
  session?: { id: string; path: string; title?: string | undefined }
}

export interface Run extends Asking {
  /** The logs of the sessions that it is for. */
  paths: string[]
  choice: string
  dryRun: boolean
}

export interface Remedy {
  /** Cases that have the same id are mended together, in one operation. */
  id: string
  label: Text
  /** What it does, where the notes of a dry run would not say. */
  effect?: Text
  choice?: Choice
  /** It is `repair`, so whatever else is wrong with the session is mended too. */
  isRepair?: true
  /** It takes something out of the conversation, or out of the model's sight. */
  removes?: true
  /** It is offered only where a plain repair fails. */
  isLastResort?: true
  run(run: Run): Promise<WriteReport>
}

type Draft = Omit<Remedy, 'id'> & { key: (string | number)[] }

function common({ lang, dryRun }: Run): { lang: Language; dryRun: boolean } {
  return { lang, dryRun }
}

function only({ paths }: Run): string {
  return paths[0] as string
}

function runRepair(options: (choice: string) => object = () => ({})): Remedy['run'] {
  return (run) => run.surgeon.run('repair', [run.paths], run.signal, { ...common(run), ...options(run.choice) })
}

const REPAIR: Draft = { key: ['repair'], label: { en: 'Repair', zh: '修复' }, isRepair: true, run: runRepair() }

const WITH_CHOICE = {
  agentPreset: {
    label: { en: 'Repair with this agent preset', zh: '修复：改用此 Agent 预设' },
    effect: { en: 'It goes on with the agent preset that you choose.', zh: '此后使用你选择的 Agent 预设。' },
  },
  model: {
    label: { en: 'Repair with this model', zh: '修复：改用此模型' },
    effect: {
      en: 'The conversation is sent to the model that you choose from now on.',
      zh: '此后对话会发送给你选择的模型。',
    },
  },
  preset: {
    label: { en: 'Repair with these permissions', zh: '修复：改用此权限预设' },
    effect: { en: 'It goes on with the permissions that you choose.', zh: '此后使用你选择的权限。' },
  },
}

function repairWith(choice: keyof typeof WITH_CHOICE): Draft {
  const run = runRepair((value) => ({ [choice]: value }))
  return { key: ['repair', choice], ...WITH_CHOICE[choice], choice, isRepair: true, run }
}

function setModel(id: string, model?: string): Draft {
  return {
    key: ['set-model', id],
    ...(model === undefined
      ? { ...WITH_CHOICE.model, choice: 'model' }
      : { label: { en: `Repair with the model ${model}`, zh: `修复：改用模型 ${model}` } }),
    run: (run) => run.surgeon.run('setModel', [only(run), model ?? run.choice], run.signal, common(run)),
  }
}

function rewind(id: string, turn: number): Draft {
  return {
    key: ['rewind', id, turn],
    label: { en: `Repair by going back to before turn ${turn}`, zh: `修复：回到第 ${turn} 轮之前` },
    removes: true,
    run: (run) => run.surgeon.run('rewind', [only(run), turn - 1], run.signal, common(run)),
  }
}

function quarantine(id: string): Draft {
  return {
    key: ['quarantine', id],
    label: { en: 'Repair by setting the session aside', zh: '修复：隔离此会话' },
    effect: { en: 'The whole session leaves the list.', zh: '整个会话将从列表中移除。' },
    removes: true,
    run: (run) => run.surgeon.run('quarantine', [only(run)], run.signal, common(run)),
  }
}

function remedyForAction(action: Action, { finding: { code }, session }: Case): Draft | undefined {
  const id = session?.id ?? ''
  switch (action.command) {
    case 'repair':
      if (action.olderGeneration)
        return {
          key: ['older-generation', id],
          label: { en: 'Repair by going back to the older log', zh: '修复：回到上一代日志' },
          removes: true,
          run: runRepair(() => ({ olderGeneration: true })),
        }
      if (!session) return { key: ['repair-home'], label: REPAIR.label, run: runRepair(() => ({ only: [code] })) }
      return action.choose ? repairWith(action.choose) : REPAIR
    case 'set-model':
      return 'model' in action ? setModel(id, action.model) : repairWith('model')
    case 'trim': {
      const { turn, over } = action
      return {
        key: ['trim', id, turn ?? `over ${over}`],
        label:
          turn === undefined
            ? { en: 'Repair by shortening the largest messages', zh: '修复：裁剪最大的消息' }
            : { en: `Repair by blanking turn ${turn}`, zh: `修复：裁剪第 ${turn} 轮` },
        removes: true,
        run: (run) => run.surgeon.run('trim', [only(run)], run.signal, { ...common(run), turn, over }),
      }
    }
    case 'compact':
      // A split takes minutes even to plan, and the host that would run it may be short of memory.
      if (action.split) return undefined
      return {
        key: ['compact', id, action.keepTurns],
        label: { en: 'Repair by condensing the earlier turns', zh: '修复：压缩较早的轮次' },
        removes: true,
        run: (run) => run.surgeon.run('compact', [only(run), action.keepTurns], run.signal, common(run)),
      }
    case 'relocate':
      return {
        key: ['relocate', action.from],
        label: { en: 'Repair by following the project', zh: '修复：跟随项目的新位置' },
        effect: {
          en: `Every session of ${action.from} goes on in the folder that you name.`,
          zh: `${action.from} 的所有会话都将在你指定的文件夹中继续。`,
        },
        choice: 'folder',
        run: (run) => run.surgeon.run('relocate', [action.from, run.choice], run.signal, common(run)),
      }
    case 'quarantine':
      return quarantine(id)
    case 'import':
      return {
        key: ['import'],
        label: { en: 'Repair from the backup', zh: '修复：从备份取回' },
        run: (run) =>
          run.surgeon.run('importSessions', [action.from], run.signal, {
            ...common(run),
            ...(action.sessions.length > 0 && { sessions: action.sessions }),
          }),
      }
    case 'undo':
      return {
        key: ['undo', action.operation, action.session],
        label: { en: 'Repair from an earlier copy', zh: '修复：取回较早的副本' },
        run: (run) =>
          run.surgeon.run('undo', [action.operation], run.signal, {
            ...common(run),
            session: action.session,
            force: true,
          }),
      }
    default:
      return undefined
  }
}

/** A finding suggests one command. These are the others that its problem's remedy names. */
function alternatives({ finding: { code, action, turn, blocks, takesDown }, session }: Case): Draft[] {
  if (!session) return []
  const { id } = session
  const culpritTurn = action?.command === 'trim' ? (action.turn ?? turn) : undefined
  const withFolder: Draft = {
    key: ['repair', 'cwd', id],
    label: { en: 'Repair with this project folder', zh: '修复：使用此项目文件夹' },
    effect: {
      en: 'The start of the log is rebuilt for the folder that you name.',
      zh: '将按你指定的文件夹重建日志的开头。',
    },
    choice: 'folder',
    isLastResort: true,
    run: runRepair((cwd) => ({ cwd })),
  }
  const { helpfulChoice, isSoundForNewerHost } = traitsOf(code)
  const withChoice = { preset: repairWith('preset'), folder: withFolder, model: setModel(id) }
  const isInTheWay = (blocks || takesDown) && action?.command !== 'quarantine' && !isSoundForNewerHost
  return [
    ...(helpfulChoice ? [withChoice[helpfulChoice]] : []),
    ...(culpritTurn ? [rewind(id, culpritTurn)] : []),
    ...(isInTheWay ? [{ ...quarantine(id), isLastResort: true as const }] : []),
  ]
}

/** The suggested one comes first. */
export function remediesFor(one: Case): Remedy[] {
  const { code, action } = one.finding
  const first = action && remedyForAction(action, one)
  return [...(first ? [first] : []), ...alternatives(one)].map(({ key, ...remedy }) => ({
    id: [code, ...key].join(':'),
    ...remedy,
  }))
}
