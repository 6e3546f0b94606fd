import { isWider } from '../index.ts'
import { type Access, accessOf } from './access.ts'
import type { Session, Teammate } from './host.ts'
import { type Caller, refusal, type Surgeon } from './surgeon.ts'
import { type Team, teamLedBy, teammatesNamed } from './team.ts'

export interface PresetsSet {
  members: { id: string; name: string; preset: string; sandbox: string; approval: 'never'; woken?: true }[]
}

async function accessOfMembers(
  surgeon: Surgeon,
  { lead }: Team,
  chosen: readonly Teammate[],
  signal: AbortSignal,
): Promise<Access[]> {
  await surgeon.flush(lead.id)
  const { members } = await surgeon.run('members', [lead.id], signal)
  return chosen.map(({ id }) => {
    const open = surgeon.need('sessions').get(id)
    const stored = members.find((member) => member.id === id)
    // Where the log does not show the mode, the narrowest is assumed, so that the person is asked.
    return open
      ? accessOf(surgeon, open)
      : { preset: stored?.preset ?? undefined, sandbox: stored?.sandbox ?? 'read-only', approval: undefined }
  })
}

/** The host closes a member as soon as it is idle. An open one is changed through the host, and a closed one by the library. */
async function change(
  surgeon: Surgeon,
  id: string,
  preset: string,
  sandbox: string,
  signal: AbortSignal,
): Promise<void> {
  const sessions = surgeon.need('sessions')
  if (!sessions.get(id)) {
    try {
      await surgeon.run('setPreset', [id, preset], signal)
      return
    } catch (error) {
      // It may have been woken meanwhile.
      if (!sessions.get(id)) throw error
    }
  }
  const session = sessions.get(id) as Session
  // The host's own switch would set the policy `ask`, but a member has nobody to ask.
  session.append('permission/preset', { preset })
  session.append('sandbox/mode', { mode: sandbox })
  session.append('approval/policy', { policy: 'never' })
  await sessions.flush(session)
}

export async function setMemberPreset(
  surgeon: Surgeon,
  caller: Caller,
  { member, preset }: { member?: string | undefined; preset: string },
): Promise<PresetsSet> {
  const { signal } = caller
  const team = teamLedBy(surgeon, caller)
  const chosen = teammatesNamed(team, member)
  const table = surgeon.need('permissionPresets')
  if (!table.names.includes(preset)) {
    throw refusal({
      en: `"${preset}" is not a preset of this host. It has: ${table.names.join(', ')}.`,
      zh: `“${preset}”不是此宿主的权限预设。现有：${table.names.join('、')}。`,
    })
  }
  const { sandbox } = table.resolve(preset)
  const before = await accessOfMembers(surgeon, team, chosen, signal)
  const widened = chosen
    .filter((_, at) => isWider({ preset, sandbox, approval: undefined }, before[at] as Access))
    .map(({ name }) => name)
  if (widened.length > 0)
    await caller.approve({
      en: `Widen the access of ${widened.join(', ')} to ${preset}`,
      zh: `把 ${widened.join('、')} 的权限放宽到 ${preset}`,
    })
  const members: PresetsSet['members'] = []
  for (const [at, { id, name }] of chosen.entries()) {
    await change(surgeon, id, preset, sandbox, signal)
    const wasStuck = before[at]?.preset === 'auto' && !table.names.includes('auto')
    const text = `Your permission preset is now ${preset}. Go on with your task, if you have one.`
    if (wasStuck) await team.teams.sendMessage(team.lead, { target: name, content: [{ type: 'text', text }], signal })
    members.push({ id, name, preset, sandbox, approval: 'never', ...(wasStuck && { woken: true }) })
  }
  return { members }
}
