// The gate's verdict on profiles: none may come to name a package that is not there.

import fs from 'node:fs'
import path from 'node:path'
import { failure } from '../../errors.ts'
import { bundlesNamedIn, type NamedBundle } from '../../home/bundles.ts'
import { profileDirs } from '../../home/layers.ts'
import { readSideFile, unlessBad } from '../../home/side-file.ts'
import { brief } from '../../json.ts'
import type { Harm } from './harm.ts'
import type { Outlook } from './outlook.ts'
import type { Undoing } from './undoing.ts'

type Locate = (file: string) => string | undefined

const onDisk: Locate = (file) => (fs.existsSync(file) ? file : undefined)

function manifestsOf({ folders }: NamedBundle): string[] {
  return folders.map((folder) => path.join(folder, 'package.json'))
}

function missingBundles(profile: string, locate: Locate): NamedBundle[] {
  const manifest = locate(path.join(profile, 'package.json'))
  const text = manifest && unlessBad(() => readSideFile(manifest))?.text
  // The host's own bundles are in its installation.
  return bundlesNamedIn(text ?? '', profile).filter(
    (bundle) => !bundle.name.startsWith('@deepseek-ai/') && !manifestsOf(bundle).some(locate),
  )
}

/** Whether the profile lacked this package already when the operation that is being undone supplied it. */
function wasMissingBefore(profile: string, bundle: NamedBundle, undoing: Undoing | undefined): boolean {
  const manifest = path.join(profile, 'package.json')
  if (!undoing || undoing.laterOperation((file) => file === manifest)) return false
  return manifestsOf(bundle).some((file) => undoing.created(file))
}

export function profileHarms(home: string, outlook: Outlook, undoing: Undoing | undefined): Harm[] {
  const profiles = path.join(home, 'profiles')
  const changes = outlook.changes.filter((change) => change.path.startsWith(profiles + path.sep))
  if (changes.length === 0) return []
  const changed = changes.map((change) => path.dirname(change.path)).filter((dir) => path.dirname(dir) === profiles)
  return [...new Set([...profileDirs(home), ...changed])].flatMap((profile) => {
    const missingNow = missingBundles(profile, onDisk).map((bundle) => bundle.name)
    return missingBundles(profile, (file) => outlook.locate(file))
      .filter((bundle) => !missingNow.includes(bundle.name) && !wasMissingBefore(profile, bundle, undoing))
      .map((bundle) => {
        const blamed = [...manifestsOf(bundle), path.join(profile, 'package.json')]
        const error = failure('not-allowed', {
          en: `The profile ${path.basename(profile)} would name the package ${brief(bundle.name)}, which would not be installed. The host could not load it, so nothing was changed. \`install\` and \`uninstall\` set up both together.`,
          zh: `profile ${path.basename(profile)} 会引用未安装的软件包 ${brief(bundle.name)}。宿主将无法加载它，因此未做任何更改。\`install\` 和 \`uninstall\` 会同时处理这两者。`,
        })
        return { change: blamed.map((file) => outlook.changeTo(file)).find(Boolean), error }
      })
  })
}
