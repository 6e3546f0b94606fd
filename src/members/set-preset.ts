import { diagnoseSound, editLog } from '../repair/edit-log.ts'
import type { Workbench } from '../write/staged-log.ts'
import { type Part, type WriteOptions, type WriteReport, write } from '../write/write.ts'
import { type MemberChoice, planEach } from './family.ts'
import { presetAccess, settingAccess } from './presets.ts'

export interface SetPresetOptions extends WriteOptions, MemberChoice {}

async function planPreset(bench: Workbench, preset: string): Promise<Part> {
  const { home, host } = bench.context
  const before = await diagnoseSound(bench)
  const { replay } = before
  const access = presetAccess(home.config.catalog, host, preset, replay.header.isChild)
  const edits = settingAccess(replay, access)
  const values = `${preset} (sandbox ${access.sandbox}, approval ${access.approval})`
  const note =
    edits.length > 0
      ? `The preset goes from ${replay.facts.access.preset ?? 'none'} to ${values}.`
      : `The preset is ${values} already.`
  return editLog(bench, before, 'set-preset', edits, [note])
}

/** Appends a preset with its sandbox mode and approval policy. No existing byte changes. */
export function setPreset(session: string, preset: string, options: SetPresetOptions = {}): Promise<WriteReport> {
  return write(
    { command: 'set-preset', sessions: [session], args: [preset] },
    options,
    async ({ context, entry }, vault) => {
      return { parts: await planEach({ context, vault, entry }, options, (bench) => planPreset(bench, preset)) }
    },
  )
}
