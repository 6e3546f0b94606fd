import { isWider } from '../index.ts'
import { type Access, accessOf } from './access.ts'
import type { Session, Teammate } from './host.ts'
import type { Method } from './services.ts'
import { type Caller, FLUSH, refusal, type Surgeon } from './surgeon.ts'
import { membershipOf, type Team, teamLedBy, teammatesNamed } from './team.ts'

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
    const open = surgeon.host.call('sessions.get', id)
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
  const open = (): Session | undefined => surgeon.host.call('sessions.get', id)
  if (!open()) {
    try {
      await surgeon.run('setPreset', [id, preset], signal)
      return
    } catch (error) {
      // It may have been woken meanwhile.
      if (!open()) throw error
    }
  }
  const session = open() as Session
  // The host's own switch would set the policy `ask`, but a member has nobody to ask.
  session.append('permission/preset', { preset })
  session.append('sandbox/mode', { mode: sandbox })
  session.append('approval/policy', { policy: 'never' })
  await surgeon.host.call('sessions.flush', session)
}

export function needsToSetPreset(surgeon: Surgeon): Method[] {
  const { read, wake } = membershipOf(surgeon).needs
  return [...read, ...wake, ...FLUSH, 'permissionPresets.resolve', 'permissionPresets.current']
}

export async function setMemberPreset(
  surgeon: Surgeon,
  caller: Caller,
  { member, preset }: { member?: string | undefined; preset: string },
): Promise<PresetsSet> {
  const { signal } = caller
  const team = await teamLedBy(surgeon, caller)
  const chosen = teammatesNamed(team, member)
  const names = surgeon.ctx.get('permissionPresets')?.names ?? []
  if (!names.includes(preset)) {
    throw refusal({
      en: `"${preset}" is not a preset of this host. It has: ${names.join(', ')}.`,
      zh: `“${preset}”不是此宿主的权限预设。现有：${names.join('、')}。`,
    })
  }
  const { sandbox } = surgeon.host.call('permissionPresets.resolve', preset)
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
  for (const [at, teammate] of chosen.entries()) {
    const { id, name } = teammate
    await change(surgeon, id, preset, sandbox, signal)
    const wasStuck = before[at]?.preset === 'auto' && !names.includes('auto')
    const text = `Your permission preset is now ${preset}. Go on with your task, if you have one.`
    if (wasStuck) await membershipOf(surgeon).wake(team.lead, teammate, [{ type: 'text', text }], signal)
    members.push({ id, name, preset, sandbox, approval: 'never', ...(wasStuck && { woken: true }) })
  }
  return { members }
}
