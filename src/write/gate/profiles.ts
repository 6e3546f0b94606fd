// The gate's verdict on profiles: none may come to name a package that is not there.

import fs from 'node:fs'
import path from 'node:path'
import { failure } from '../../errors.ts'
import { bundleFolders, profileDirs } from '../../home/layers.ts'
import { readJsonFile, unlessBad } from '../../home/side-file.ts'
import { brief, list, name, valueAt } from '../../json.ts'
import type { Harm } from './harm.ts'
import type { Outlook } from './outlook.ts'
import type { Undoing } from './undoing.ts'

type Locate = (file: string) => string | undefined

const onDisk: Locate = (file) => (fs.existsSync(file) ? file : undefined)

function manifestsOf(profile: string, bundle: string): string[] {
  return bundleFolders(profile, bundle).map((folder) => path.join(folder, 'package.json'))
}

function missingBundles(profile: string, locate: Locate): string[] {
  const manifest = locate(path.join(profile, 'package.json'))
  const bundles = valueAt(manifest && unlessBad(() => readJsonFile(manifest)), ['dsh', 'profile', 'bundles'])
  return (
    list(bundles)
      .flatMap((bundle) => name(bundle) ?? [])
      // The host's own bundles are in its installation.
      .filter((bundle) => !bundle.startsWith('@deepseek-ai/') && !manifestsOf(profile, bundle).some(locate))
  )
}

/** Whether the profile lacked this package already when the operation that is being undone supplied it. */
function wasMissingBefore(profile: string, bundle: string, undoing: Undoing | undefined): boolean {
  const manifest = path.join(profile, 'package.json')
  if (!undoing || undoing.laterOperation((file) => file === manifest)) return false
  return manifestsOf(profile, bundle).some((file) => undoing.created(file))
}

export function profileHarms(home: string, outlook: Outlook, undoing: Undoing | undefined): Harm[] {
  const profiles = path.join(home, 'profiles')
  const changes = outlook.changes.filter((change) => change.path.startsWith(profiles + path.sep))
  if (changes.length === 0) return []
  const changed = changes.map((change) => path.dirname(change.path)).filter((dir) => path.dirname(dir) === profiles)
  return [...new Set([...profileDirs(home), ...changed])].flatMap((profile) => {
    const missingNow = missingBundles(profile, onDisk)
    return missingBundles(profile, (file) => outlook.locate(file))
      .filter((bundle) => !missingNow.includes(bundle) && !wasMissingBefore(profile, bundle, undoing))
      .map((bundle) => {
        const blamed = [...manifestsOf(profile, bundle), path.join(profile, 'package.json')]
        const error = failure('not-allowed', {
          en: `The profile ${path.basename(profile)} would name the package ${brief(bundle)}, which would not be installed. The host could not load it, so nothing was changed. \`install\` and \`uninstall\` set up both together.`,
          zh: `profile ${path.basename(profile)} 会引用未安装的软件包 ${brief(bundle)}。宿主将无法加载它，因此未做任何更改。\`install\` 和 \`uninstall\` 会同时处理这两者。`,
        })
        return { change: blamed.map((file) => outlook.changeTo(file)).find(Boolean), error }
      })
  })
}
