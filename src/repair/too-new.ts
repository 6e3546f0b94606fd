import { failure, type SurgeonError } from '../errors.ts'
import { GO_BACK, generationFor } from '../rules/problems/newer-format.ts'
import type { Workbench } from '../write/workbench.ts'

/** The refusal to edit a log that the host does not read, with the ways out. */
export function tooNew({ context, entry }: Workbench, format: number): SurgeonError {
  const { host } = context
  const back = generationFor(host, entry) && context.command(GO_BACK)
  return failure('unsupported', {
    en: `The log is in format v${format}, which the v${host.format} host does not read. Upgrade the host, or name a newer one with --host.${back ? ` To go back to the log from before the upgrade: ${back}` : ''}`,
    zh: `日志是 v${format} 格式，v${host.format} 宿主无法读取。请升级宿主，或用 --host 指定较新的宿主。${back ? `如需退回升级前的日志：${back}` : ''}`,
  })
}
