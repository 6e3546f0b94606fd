// What a person can choose from, as the running host has it.

import fs from 'node:fs'
import path from 'node:path'
import { failure, type Text } from '../../index.ts'
import type { Surgeon } from '../surgeon.ts'
import type { Way } from './api.ts'
import type { Asking, Choice } from './remedies.ts'

type Offer = NonNullable<Way['choice']>

const LABELS: Record<Choice, Text> = {
  agentPreset: { en: 'Agent preset', zh: 'Agent 预设' },
  model: { en: 'Model', zh: '模型' },
  preset: { en: 'Permissions', zh: '权限预设' },
  folder: { en: 'Project folder', zh: '项目文件夹' },
}

async function optionsOf({ host, ctx }: Surgeon, choice: Choice): Promise<Offer['options']> {
  switch (choice) {
    case 'agentPreset':
      return ((await host.find('agentPresets.list')?.()) ?? [])
        .filter(({ broken }) => broken === undefined)
        .map(({ id, name }) => ({ value: id, label: typeof name === 'string' ? name : id }))
    case 'model': {
      const providers = host.find('llm.listProviders')?.() ?? []
      // A provider that cannot list its models costs the others nothing.
      const lists = await Promise.allSettled(providers.map(async ({ id }) => host.call('llm.listModels', id)))
      return lists
        .flatMap((list) => (list.status === 'fulfilled' ? list.value : []))
        .map(({ provider, id, name }) => ({ value: `${provider}/${id}`, label: `${name} (${provider})` }))
    }
    case 'preset':
      return (ctx.get('permissionPresets')?.names ?? []).map((name) => ({ value: name, label: name }))
    case 'folder':
      return undefined
  }
}

export async function offerOf({ surgeon, lang }: Asking, choice: Choice): Promise<Offer> {
  const options = await optionsOf(surgeon, choice)
  return { label: LABELS[choice][lang], ...(options && { options }) }
}

/** The page cannot know the host's working folder, so a path that it sends must not depend on it. */
export function requireAbsolute(dir: string): void {
  if (path.isAbsolute(dir)) return
  throw failure('usage', {
    en: `Give the folder's full path, not "${dir}".`,
    zh: `请提供文件夹的完整路径，而不是“${dir}”。`,
  })
}

/** Nothing is chosen for the person, so a choice that is missing is refused. */
export async function requireChosen({ surgeon }: Asking, choice: Choice, value: string): Promise<void> {
  const { en, zh } = LABELS[choice]
  if (value === '') throw failure('usage', { en: `This needs your choice: ${en}.`, zh: `请先选择：${zh}。` })
  const options = await optionsOf(surgeon, choice)
  if (!options) requireAbsolute(value)
  const isThere = options
    ? options.some((option) => option.value === value)
    : fs.statSync(value, { throwIfNoEntry: false })?.isDirectory()
  if (!isThere) throw failure('usage', { en: `${en} "${value}" does not exist here.`, zh: `${zh}“${value}”不存在。` })
}
