import fs from 'node:fs'
import { failure } from '../errors.ts'
import { groupBy } from '../group-by.ts'
import { currentRevision } from '../home/file-state.ts'
import { readSideFile } from '../home/side-file.ts'
import type { StoreEdit } from '../home/store-edits.ts'
import { applyStoreEdits } from '../home/store-edits.ts'
import { WORKSPACE_STORE } from '../home/stores.ts'
import { envelopeRefusal, type Refusal, workspaceRefusal } from '../home/workspace-rules.ts'
import { isDict, parseJson, sameJson } from '../json.ts'
import { LIMITS } from '../limits.ts'
import { wordingOf } from '../text/phrase.ts'
import type { Change } from './commit/commit.ts'
import type { Vault } from './vault.ts'

function refusalOf(file: string, document: unknown): Refusal | undefined {
  if (file === WORKSPACE_STORE) return workspaceRefusal(document)
  // A file that holds one record has no envelope, and the host passes over one that it cannot read.
  const [, unit] = /^storages\/([^/]+)\.json$/.exec(file) ?? []
  return unit === undefined ? undefined : envelopeRefusal(document, unit)
}

/** The gate for stores: one that the host accepts stays one that it accepts. */
function passStoreGate(file: string, before: unknown, after: unknown): void {
  const refusal = refusalOf(file, after)
  if (!refusal || refusalOf(file, before)) return
  const { en, zh } = wordingOf(refusal.cause)
  throw failure('verification-failed', {
    en: `The host would refuse the result, so nothing was changed: the new ${file} ${en}.`,
    zh: `宿主会拒绝修改后的结果，因此未做任何更改：新的 ${file} ${zh}。`,
  })
}

/**
 * Turns edits of single entries into new store files, starting from what the stores hold now. `restoresDamage` is for
 * the undo of a mend, which has been asked to bring the fault back.
 */
export async function stageStores(
  vault: Vault,
  edits: readonly StoreEdit[],
  restoresDamage = false,
): Promise<Change[]> {
  const changes: Change[] = []
  for (const [file, storeEdits] of groupBy(edits, (edit) => edit.file)) {
    const path = vault.absolute(file)
    const expected = currentRevision(path)
    if (expected === undefined) continue
    const { text = '', hasMark } = readSideFile(path, LIMITS.storeBytes) ?? {}
    const before = parseJson(text)
    if (!isDict(before))
      throw failure('damaged', {
        en: `${path} is not a JSON object. Run \`repair\` first.`,
        zh: `${path} 不是 JSON 对象。请先运行 \`repair\`。`,
      })
    const after = applyStoreEdits(before, storeEdits)
    if (sameJson(before, after) && !hasMark) continue
    if (!restoresDamage) passStoreGate(file, before, after)
    changes.push({
      path,
      expected,
      staged: await stageText(vault, `${JSON.stringify(after, undefined, 2)}\n`),
      storeEdits,
    })
  }
  return changes
}

export async function stageText(vault: Vault, text: string): Promise<string> {
  const staged = await vault.scratchFile()
  fs.writeFileSync(staged, text, { mode: 0o600 })
  return staged
}
