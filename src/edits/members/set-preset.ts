import { brief } from '../../json.ts'
import type { Access } from '../../log/replay/facts.ts'
import { phrase } from '../../text/phrase.ts'
import type { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { diagnoseSound, editLog } from '../edit-log.ts'
import { requireResumable } from './children.ts'
import { accessEdits, presetAccess } from './presets.ts'

const presetSet = phrase<{
  preset: string
  sandbox: Access['sandbox']
  approval: Access['approval']
  was: string | null
  changed: boolean
}>('preset/set', ({ preset, sandbox, approval, was, changed }) => {
  const en = `${preset} (sandbox ${sandbox}, approval ${approval})`
  const zh = `${preset}（沙箱 ${sandbox}，审批 ${approval}）`
  if (!changed) return { en: `The preset is ${en} already.`, zh: `权限预设已经是 ${zh}。` }
  return { en: `The preset goes from ${was ?? 'none'} to ${en}.`, zh: `权限预设改为 ${zh}，原为：${was ?? '无'}。` }
})

export async function planPreset(bench: Workbench, preset: string): Promise<Part> {
  const { home, host } = bench.context
  const before = await diagnoseSound(bench)
  const { replay } = before
  await requireResumable(bench.context, replay)
  const access = presetAccess(home.config.catalog, host, preset, replay.header.isChild)
  const edits = accessEdits(replay, access)
  const { sandbox, approval } = access
  const { preset: old } = replay.facts.access
  const was = old === undefined ? null : brief(old)
  const note = presetSet({ preset, sandbox, approval, was, changed: edits.length > 0 })
  return editLog(bench, before, 'set-preset', edits, [note])
}
