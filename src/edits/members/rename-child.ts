// Where members are named children, a name is in two places: the parent's catalog, and the lead's tasks.

import type { Diagnosis } from '../../check/diagnose.ts'
import { failure } from '../../errors.ts'
import { brief, dict, name } from '../../json.ts'
import { NAMED_CATALOG } from '../../log/child-names.ts'
import { dataOf } from '../../log/events.ts'
import type { Row } from '../../log/rows.ts'
import { type Edit, patch, patchData } from '../../plan/edits.ts'
import { phrase } from '../../text/phrase.ts'
import type { Vault } from '../../write/vault.ts'
import { Workbench } from '../../write/workbench.ts'
import { diagnoseSound, editLog } from '../edit-log.ts'
import { type Child, checkChildName, childNamed, descendantsOf, withPaths } from './children.ts'
import { diagnoseRoot } from './new-member.ts'
import type { CopyChoice, Renaming } from './rename-member.ts'

const childRenamed = phrase<{ from: string; to: string }>('rename/child', ({ from, to }) => ({
  en: `${from} becomes ${to}. Earlier messages still use the old name, so tell the lead the new one.`,
  zh: `${from} 改名为 ${to}。之前的消息仍使用旧名称，请把新名称告诉负责人。`,
}))

function nameEdit({ replay }: Diagnosis, child: Child, to: string): Edit {
  checkChildName(replay, to)
  const listed = replay.facts.catalog.find(({ data }) => data.childId === child.id)
  if (listed?.data.mode === 'continuable' || listed?.data.mode === 'external')
    return patchData(listed.place.row, { version: NAMED_CATALOG, name: to })
  throw failure('not-allowed', {
    en: `${brief(child.id)} cannot have a name: its parent's log does not record it as a child that can resume.`,
    zh: `${brief(child.id)} 不能有名称：父会话的日志没有把它记录为可恢复的子智能体。`,
  })
}

function checkChoice({ context: { host, options } }: Workbench, { label, model }: CopyChoice): void {
  if (options.live)
    throw failure('unsupported', {
      en: `On release ${host.release} a rename rewrites the lead's log, which the running host has open. Close the host, and run \`rename-member\`.`,
      zh: `在 ${host.release} 版上，改名需要改写负责人的日志，而运行中的宿主正打开着它。请关闭宿主，再运行 \`rename-member\`。`,
    })
  if ((label ?? model) !== undefined)
    throw failure('usage', {
      en: `On release ${host.release} a rename makes no copy, so it takes no --label or --model. Use \`set-model\` for the model.`,
      zh: `在 ${host.release} 版上，改名不会创建副本，因此不接受 --label 或 --model。要更改模型，请使用 \`set-model\`。`,
    })
}

export async function renameChild(
  bench: Workbench,
  vault: Vault,
  from: string,
  to: string,
  choice: CopyChoice,
): Promise<Renaming> {
  checkChoice(bench, choice)
  const { context, entry } = bench
  const owned: { row: number; ownerId: unknown; ownerName: string | undefined }[] = []
  const visit = ({ row, event }: Row): void => {
    const { teamId, version, task } = dataOf(event)
    if (event.type === 'team/task' && teamId === entry.id && version === 2)
      owned.push({ row, ownerId: dict(task).ownerId, ownerName: name(dict(task).ownerName) })
  }
  const lead = await diagnoseRoot(bench, { visit })
  const before = await descendantsOf(context, entry, lead.replay)
  const child = childNamed(context, lead.replay, before, from)
  const renamed = before.map((other) => (other === child ? { ...child, name: to } : other))
  // The paths of its descendants start with its own, so they change too.
  const moved = withPaths(entry.id, renamed).filter(({ path }, index) => path !== before[index]?.path)
  const paths = new Map<unknown, string | undefined>(moved.map(({ id, path }) => [id, path]))
  if (child.parent !== entry && before.find(({ id }) => id === child.parent.id)?.path === undefined)
    throw failure('not-allowed', {
      en: `The host goes by the id for every child below one that has no name. Give ${child.parent.id} a name first.`,
      zh: `没有名称的子智能体之下的所有子智能体，宿主都只按 id 称呼。请先为 ${child.parent.id} 起名。`,
    })
  const tasks = owned.flatMap(({ row, ownerId, ownerName }) => {
    const path = paths.get(ownerId)
    return path === undefined || path === ownerName ? [] : patch(row, ['data', 'task', 'ownerName'], path)
  })
  const notes = [childRenamed({ from: brief(from), to: brief(paths.get(child.id)) })]
  const result = { id: child.id, verified: 0 }
  if (child.parent === entry) {
    const edits = [nameEdit(lead, child, to), ...tasks]
    return { parts: [await editLog(bench, lead, 'rename-member', edits, notes)], ...result }
  }
  const parentPart = await Workbench.use({ context, vault, entry: child.parent }, async (parentBench) => {
    const parent = await diagnoseSound(parentBench)
    return editLog(parentBench, parent, 'rename-member', [nameEdit(parent, child, to)], notes)
  })
  if (tasks.length > 0) return { parts: [parentPart, await editLog(bench, lead, 'rename-member', tasks)], ...result }
  // A host that has the lead open keeps the paths of running members in memory, so the lead is locked either way.
  return { parts: [{ ...parentPart, reads: [bench.replacement(undefined)] }], ...result }
}
