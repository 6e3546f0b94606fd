import { type StoreEdit, type Text, textOfError } from '../index.ts'
import type { HostContext } from './host.ts'
import { HostServices } from './services.ts'

function isCache({ file }: StoreEdit): boolean {
  return file.startsWith('storages/session_projcache')
}

/** The host cannot change the folder of a workspace, so a project that has moved gets a new one, which `relist` fills. */
function movingWorkspace(
  host: HostServices,
  path: StoreEdit['path'],
  to: unknown,
): (() => Promise<unknown>) | undefined {
  const create = host.find('workspaceRegistry.create')
  if (!create || path.at(-3) !== 'workspaces') return undefined
  if (path.at(-1) === 'title') return async () => {}
  return path.at(-1) === 'path' ? () => create(String(to)) : undefined
}

function serviceCallFor(ctx: HostContext, edit: StoreEdit): (() => Promise<unknown>) | undefined {
  const host = new HostServices(ctx)
  if (edit.kind === 'set') {
    if (!isCache(edit)) return movingWorkspace(host, edit.path, edit.after)
    const table = host.find('storageDomain.get')?.('session_projcache')?.table('sessions')
    if (!table) return undefined
    const id = String(edit.session)
    // Any other change to a record makes its rows stale. With none, the host computes them again.
    const rows = edit.path.at(-1) === 'rows' ? edit.after : {}
    return async () => table.get(id) && table.put(id, { ...table.get(id), rows })
  }
  const workspace =
    edit.path.at(-1) === 'sessionIds' ? host.find('workspaceRegistry.get')?.(String(edit.path.at(-2))) : undefined
  if (!workspace) return undefined
  // The host lists only a session whose header it can read, which may be what this repair brings about.
  return () =>
    edit.kind === 'list'
      ? workspace.attachSession(edit.item).catch((error) => ctx.logger.warn(String(error)))
      : workspace.detachSession(edit.item)
}

/** Makes a repair's edits to the stores through the services that own them. Returns why not, if it cannot. */
export async function editStores(ctx: HostContext, edits: readonly StoreEdit[]): Promise<Text | undefined> {
  const steps = edits.map((edit) => serviceCallFor(ctx, edit))
  const { file } = edits[steps.indexOf(undefined)] ?? {}
  if (file !== undefined) {
    return {
      en: `This has to change ${file}, for which this profile has no service. Stop the host and run dsh-surgeon repair.`,
      zh: `这需要更改 ${file}，而当前 profile 没有对应的服务。请停止宿主后运行 dsh-surgeon repair。`,
    }
  }
  try {
    for (const step of steps) await step?.()
    return undefined
  } catch (error) {
    return textOfError(error)
  }
}
