import { isWider } from '../index.ts'
import type { Session } from './host.ts'
import type { Surgeon } from './surgeon.ts'

export interface Access {
  preset: string | undefined
  sandbox: string
  approval: undefined
}

/** A profile with no sandbox confines nothing. One whose sandbox cannot be asked is not taken for that: this throws. */
export function accessOf({ ctx, host }: Surgeon, session: Session): Access & { folder: string | undefined } {
  const { mode, workspaceRoot } = ctx.get('sandboxPolicy')
    ? host.call('sandboxPolicy.resolve', { session })
    : { mode: 'danger-full-access', workspaceRoot: undefined }
  return {
    preset: ctx.get('permissionPresets') && host.call('permissionPresets.current', session),
    sandbox: mode,
    approval: undefined,
    folder: workspaceRoot,
  }
}

/** Whether `receiver` can do, unasked, something that `sender` cannot. Writing in another folder is such a thing. */
export function reachesFurther(surgeon: Surgeon, receiver: Session, sender: Session): boolean {
  const [theirs, ours] = [accessOf(surgeon, receiver), accessOf(surgeon, sender)]
  const bothWrite = theirs.sandbox === 'workspace-write' && ours.sandbox === 'workspace-write'
  return isWider(theirs, ours) || (bothWrite && theirs.folder !== ours.folder)
}
