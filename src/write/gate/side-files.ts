// The gate's verdict on the host's stores and settings: one that the host accepts stays one that it accepts.

import path from 'node:path'
import { failure } from '../../errors.ts'
import { groupBy } from '../../group-by.ts'
import { BadSetting } from '../../home/bad-setting.ts'
import type { Home } from '../../home/home.ts'
import { readJsonFile, unlessBad } from '../../home/side-file.ts'
import { applyStoreEdits, type StoreEdit } from '../../home/store-edits.ts'
import { WORKSPACE_STORE } from '../../home/stores.ts'
import { envelopeRefusal, workspaceRefusal } from '../../home/workspace-rules.ts'
import { parseYaml, readTextFile } from '../../home/yaml-file.ts'
import { isDict } from '../../json.ts'
import { LIMITS } from '../../limits.ts'
import { wordingOf } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'
import type { Change } from '../commit/commit.ts'
import type { Vault } from '../vault.ts'
import type { Harm } from './harm.ts'
import type { Outlook } from './outlook.ts'
import type { Undoing } from './undoing.ts'

/** Stores, profile manifests, and the settings in the home and in its profiles. Names are relative to the home. */
const READ_BY_HOST = /^(storages\/.+\.json|profiles\/[^/]+\/(package\.json|[^/]+\.ya?ml)|[^/]+\.ya?ml)$/

const UNREADABLE: Text = { en: 'cannot be parsed', zh: '无法解析' }

function storeFault(name: string, document: unknown): Text | undefined {
  // A file that holds one record has no envelope, and the host passes over one that it cannot read.
  const [, unit] = /^storages\/([^/]+)\.json$/.exec(name) ?? []
  const refusal = name === WORKSPACE_STORE ? workspaceRefusal(document) : unit && envelopeRefusal(document, unit)
  return refusal ? wordingOf(refusal.cause) : undefined
}

/** Why the host would refuse the content of `file` under this name. */
async function faultIn(name: string, file: string | undefined): Promise<Text | undefined> {
  if (file === undefined) return undefined
  try {
    if (name.endsWith('.json')) return storeFault(name, readJsonFile(file, LIMITS.storeBytes))
    await parseYaml(readTextFile(file))
    return undefined
  } catch (error) {
    if (error instanceof BadSetting) return UNREADABLE
    throw error
  }
}

function harmTo(name: string, { en, zh }: Text, change?: Change): Harm {
  const error = failure('verification-failed', {
    en: `The host would refuse the result, so nothing was changed: the new ${name} ${en}.`,
    zh: `宿主会拒绝修改后的结果，因此未做任何更改：新的 ${name} ${zh}。`,
  })
  return { change, error }
}

/** Whether the operation that is being undone found this file in a state that the host refuses. */
export async function wasRefusedBefore(home: Pick<Home, 'base'>, name: string, undoing?: Undoing): Promise<boolean> {
  return (await faultIn(name, undoing?.backup(path.resolve(home.base, name)))) !== undefined
}

export async function sideFileHarms(
  vault: Vault,
  outlook: Outlook,
  edits: readonly StoreEdit[],
  undoing: Undoing | undefined,
): Promise<Harm[]> {
  const harms: Harm[] = []
  const isNews = async (name: string): Promise<boolean> =>
    !(await faultIn(name, vault.absolute(name))) && !(await wasRefusedBefore(vault.home, name, undoing))
  for (const change of outlook.changes) {
    const name = vault.relative(change.path)
    const fault = READ_BY_HOST.test(name) && (await faultIn(name, change.staged))
    const isAbsentNow = change.expected === undefined && !undoing
    if (fault && (isAbsentNow || (await isNews(name)))) harms.push(harmTo(name, fault, change))
  }
  for (const [name, own] of groupBy(edits, ({ file }) => file)) {
    const document = unlessBad(() => readJsonFile(vault.absolute(name), LIMITS.storeBytes))
    const fault = isDict(document) && storeFault(name, applyStoreEdits(document, own))
    if (fault && (await isNews(name))) harms.push(harmTo(name, fault))
  }
  return harms
}
