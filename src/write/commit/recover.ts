import fs from 'node:fs'
import { ifPresent } from '../../errors.ts'
import { compare } from '../../home/file-state.ts'
import {
  FINISHED,
  type FileRecord,
  operationFolder,
  operationIds,
  PENDING,
  ROLLBACK,
  readOperations,
  unfinishedOperations,
} from '../../home/journal.ts'
import { type Phrase, phrase } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'
import type { Vault } from '../vault.ts'
import { dropBackups } from './commit.ts'
import { discardSpare } from './disk.ts'
import { Publication } from './publish.ts'
import { unreportedIds } from './receipt.ts'

const OUTCOMES = {
  completed: { en: 'completed', zh: '现已完成' },
  'rolled-back': { en: 'rolled back', zh: '已回滚' },
  'partly-rolled-back': {
    en: 'rolled back, except where the host has written since',
    zh: '已回滚，但此后被宿主写入过的文件除外',
  },
} satisfies Record<string, Text>
type Outcome = keyof typeof OUTCOMES

const recovered = phrase<{ command: string; id: string; outcome: Outcome }>(
  'recovery/outcome',
  ({ command, id, outcome }) => ({
    en: `The unfinished ${command} ${id} was ${OUTCOMES[outcome].en}.`,
    zh: `此前中断的 ${command} 操作 ${id} ${OUTCOMES[outcome].zh}。`,
  }),
)

/** A run that died before its journal leaves links to files that are still in their places. Anything else stays. */
function spareFolders(vault: string): string[] {
  return operationIds(vault)
    .map((id) => operationFolder(vault, id))
    .filter((folder) => {
      const isSpare = (name: string): boolean =>
        name === `${ROLLBACK}.tmp` ||
        (![FINISHED, PENDING, ROLLBACK].includes(name) && fs.statSync(`${folder}/${name}`).nlink > 1)
      // A run that is still alive may remove the folder meanwhile.
      return ifPresent(() => fs.readdirSync(folder).every(isSpare))
    })
}

export function needsRecovery(vault: string): boolean {
  return [unfinishedOperations, unreportedIds, spareFolders].some((find) => find(vault).length > 0)
}

/** Completes or rolls back what an earlier run left unfinished, and says which it did. */
export async function recover(vault: Vault): Promise<Phrase[]> {
  await vault.open()
  const notes: Phrase[] = []
  for (const state of [PENDING, ROLLBACK] as const) {
    for (const operation of readOperations(vault.home.vault, state)) {
      for (const { lock } of operation.files) if (lock) await vault.lockSession(vault.absolute(lock))
      const publication = new Publication(vault, operation, state)
      let outcome: Outcome = 'completed'
      if (state === ROLLBACK || !rollForward(publication, operation.files)) {
        outcome = publication.rollBack() ? 'rolled-back' : 'partly-rolled-back'
      }
      notes.push(recovered({ command: operation.command, id: operation.id, outcome }))
    }
  }
  const unreported = unreportedIds(vault.home.vault)
  for (const operation of unreported.length > 0 ? readOperations(vault.home.vault) : [])
    if (unreported.includes(operation.id)) await dropBackups(vault.home.vault, operation)
  for (const folder of spareFolders(vault.home.vault)) discardSpare(folder)
  return notes
}

function rollForward(publication: Publication, files: readonly FileRecord[]): boolean {
  const rest = files.filter((file) => fs.existsSync(file.after ? publication.waiting(file) : publication.target(file)))
  const isAsPlanned = (file: FileRecord): boolean =>
    compare(publication.target(file), file.before) === 'same' &&
    (!file.after || compare(publication.waiting(file), file.after) === 'same')
  // A waiting file may be gone because somebody tidied it away.
  const isMissing = (file: FileRecord): boolean =>
    !rest.includes(file) && compare(publication.target(file), file.after) === 'other'
  if (!rest.every(isAsPlanned) || files.some(isMissing)) return false
  for (const file of rest) publication.apply(file)
  publication.complete()
  return true
}
