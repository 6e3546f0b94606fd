/** A suggested command as data. It applies to the session of its finding. `choose` names what only the user can give. */
export type Action =
  | { command: 'repair'; choose?: 'agentPreset'; olderGeneration?: true }
  | { command: 'set-model'; choose: 'model' }
  | { command: 'set-model'; model: string }
  | { command: 'trim'; turn?: number; over?: number }
  | { command: 'compact'; keepTurns: number; split?: true }
  | { command: 'relocate'; from: string; choose: 'folder' }
  /** With no `sessions`, it takes all that the home lacks. */
  | { command: 'import'; from: string; sessions: string[] }
  | { command: 'undo'; operation: string; session: string }
  | { command: 'quarantine' | 'uninstall' | 'members' | 'routes' }

/** Caches and journals store a remedy as the words of its command, before any is quoted or added. */
export function actionOf({ remedy }: { remedy?: 'repair' | string[] | undefined }): Action | undefined {
  if (remedy === undefined) return undefined
  if (remedy === 'repair') return { command: remedy }
  const [command, first = '', second = '', third = ''] = remedy
  switch (command) {
    case 'repair':
      if (first === '--older-generation') return { command, olderGeneration: true }
      return second === '--agent-preset' ? { command, choose: 'agentPreset' } : { command }
    case 'set-model':
      return second === '<provider/model>' ? { command, choose: 'model' } : { command, model: second }
    case 'trim':
      return second === '--turn' ? { command, turn: Number(third) } : { command, over: Number(third) }
    case 'compact':
      return { command, keepTurns: Number(third), ...(remedy.includes('--split') && { split: true as const }) }
    case 'relocate':
      return { command, from: first, choose: 'folder' }
    case 'import': {
      const [from = '', ...sessions] = remedy.slice(first === '--' ? 2 : 1)
      return { command, from, sessions }
    }
    case 'undo':
      return { command, operation: first, session: third }
    case 'quarantine':
    case 'uninstall':
    case 'members':
    case 'routes':
      return { command }
    default:
      return undefined
  }
}
