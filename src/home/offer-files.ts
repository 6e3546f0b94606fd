import fs from 'node:fs'
import path from 'node:path'
import { errno, SurgeonError } from '../errors.ts'
import { names, parseJson, valueAt } from '../json.ts'
import { bundleFolder, PATCH_FILE, profileDirs } from './layers.ts'
import { readTextFile, type TextFile } from './yaml-file.ts'

/** Profiles with no web page. Their clients bring a route of their own and use no agent preset. */
const WITHOUT_PAGE = /^(@deepseek-ai\/dsh-)?(sdk|sdk-minimal|acp|headless)(-app)?$/

/** Where `redact` records what the original home offered. The host does not read it. */
export const REDACTED_OFFER = 'redacted-offer.json'

/** The files that decide which providers and agent presets a home has. `undefined` stands for one that we cannot read. */
export interface OfferFiles {
  /** The patch files of each profile in the host's order. A home that shows no profile has one that is assumed. */
  profiles: { hasPage: boolean; patches: (TextFile | undefined)[] }[]
  /** Hosts before v4 read it, and v4 imports it at its next start. */
  settings: TextFile | undefined
  /** The folders in `.agent-presets`, which only hosts before v4 read. */
  presetFolders: string[]
  /** Only in a copy that `redact` made. */
  redacted?: unknown
}

function orUnseen<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    if (error instanceof SurgeonError || errno(error) !== undefined) return undefined
    throw error
  }
}

const textOf = (...parts: string[]): TextFile | undefined => orUnseen(() => readTextFile(path.join(...parts)))

function bundlePatches(profile: string, bundle: string): (TextFile | undefined)[] {
  // None of the host's own bundles adds a provider or a preset to those that we know.
  if (bundle.startsWith('@deepseek-ai/')) return []
  const dir = bundleFolder(profile, bundle)
  if (dir === undefined) return [undefined]
  const declared = valueAt(parseJson(textOf(dir, 'package.json')?.text ?? ''), ['dsh', 'bundle', 'patch'])
  return names([declared ?? PATCH_FILE].flat()).map((file) => textOf(dir, file))
}

function profileFiles(dir: string, shared: TextFile | undefined): OfferFiles['profiles'][number] {
  const manifest = textOf(dir, 'package.json')
  const declared = valueAt(parseJson(manifest?.text ?? ''), ['dsh', 'profile', 'bundles'])
  const bundles = names([declared].flat())
  const unseen = manifest?.text === '' || Array.isArray(declared) ? [] : [undefined]
  return {
    hasPage: !(declared ? bundles : [path.basename(dir)]).some((word) => WITHOUT_PAGE.test(word)),
    patches: [...unseen, ...bundles.flatMap((bundle) => bundlePatches(dir, bundle)), textOf(dir, PATCH_FILE), shared],
  }
}

export function readOfferFiles(home: string): OfferFiles {
  const shared = textOf(home, PATCH_FILE)
  const dirs = (orUnseen(() => profileDirs(home)) ?? []).filter((dir) => orUnseen(() => fs.statSync(dir).isDirectory()))
  return {
    profiles: dirs.length > 0 ? dirs.map((dir) => profileFiles(dir, shared)) : [{ hasPage: true, patches: [shared] }],
    settings: textOf(home, 'settings.yaml'),
    presetFolders: orUnseen(() => fs.readdirSync(path.join(home, '.agent-presets'))) ?? [],
    redacted: parseJson(textOf(home, REDACTED_OFFER)?.text ?? ''),
  }
}

/** Whether the web or desktop app has started on this home. */
export function showsPage(home: string | undefined): boolean {
  if (home === undefined || !orUnseen(() => profileDirs(home))?.length) return false
  return readOfferFiles(home).profiles.some(({ hasPage }) => hasPage)
}

/** Whether this is the folder of a profile of the web or desktop app. */
export function isPageProfile(dir: string): boolean {
  return orUnseen(() => fs.statSync(dir).isDirectory()) === true && profileFiles(dir, undefined).hasPage
}
