import { failure } from '../errors.ts'
import { groupBy } from '../group-by.ts'
import { currentRevision } from '../home/file-state.ts'
import { readSideFile } from '../home/side-file.ts'
import { applyStoreEdits, type StoreEdit } from '../home/store-edits.ts'
import { isDict, parseJson, sameJson } from '../json.ts'
import { LIMITS } from '../limits.ts'
import type { Change } from './commit/commit.ts'
import { stageText } from './stage.ts'
import type { Vault } from './vault.ts'

/** Turns edits of single entries into new store files, starting from what the stores hold now. */
export async function stageStores(vault: Vault, edits: readonly StoreEdit[]): Promise<Change[]> {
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
    const staged = await stageText(vault, `${JSON.stringify(after, undefined, 2)}\n`)
    changes.push({ path, expected, staged, storeEdits })
  }
  return changes
}
