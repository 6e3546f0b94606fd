// A copy of this package in a home, as changes to single files. They are backed up and undone like any others.

import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { failure, ifPresent } from '../../errors.ts'
import { OUR_PACKAGE, packageFolders } from '../../home/bundles.ts'
import { attributesOf, compare, contentOf, currentRevision } from '../../home/file-state.ts'
import { manifestIn } from '../../home/host-traces.ts'
import { readJsonFile } from '../../home/side-file.ts'
import { type Dict, dict, list } from '../../json.ts'
import { phrase } from '../../text/phrase.ts'
import type { Change } from '../../write/commit/commit.ts'
import { stageCopy } from '../../write/stage.ts'
import type { Vault } from '../../write/vault.ts'
import type { Part } from '../../write/write.ts'

const MANIFEST = 'package.json'

const linkLeft = phrase<{ link: string }>('setup/link-left', ({ link }) => ({
  en: `${link} is a link that \`install\` did not make. It was left alone, and so was what it points to.`,
  zh: `${link} 是一个链接，并非由 \`install\` 创建。该链接及其指向的内容均未改动。`,
}))

/** A file to copy, and its place in the copy. */
type Placement = [target: string, source: string]

function manifestOf(dir: string): Readonly<Dict> {
  return dict(readJsonFile(path.join(dir, MANIFEST)))
}

function ownFolder(dir = path.dirname(fileURLToPath(import.meta.url))): string {
  return manifestOf(dir).name === OUR_PACKAGE || dir === path.dirname(dir) ? dir : ownFolder(path.dirname(dir))
}

/** The files at or below `source`, without the packages that are installed inside it. */
function placementsOf(source: string, target: string): Placement[] {
  if (!fs.statSync(source).isDirectory()) return [[target, source]]
  return fs
    .readdirSync(source)
    .filter((entry) => entry !== 'node_modules')
    .flatMap((entry) => placementsOf(path.join(source, entry), path.join(target, entry)))
}

/** What `from` depends on. Each package gets its own dependencies inside it, so that no two versions meet. */
function dependenciesOf(from: string, to: string, above: readonly string[] = []): Placement[] {
  const { dependencies, optionalDependencies, dshSurgeon } = manifestOf(from)
  // The build has put these into our own files.
  const inlined = list(dict(dshSurgeon).inlined)
  return Object.keys({ ...dict(dependencies), ...dict(optionalDependencies) }).flatMap((dependency) => {
    const found = packageFolders(from, dependency).find((folder) => fs.existsSync(folder))
    // The binaries of other platforms are optional, and not installed.
    if (found === undefined || inlined.includes(dependency) || above.includes(dependency)) return []
    const [source, target] = [fs.realpathSync(found), path.join(to, 'node_modules', dependency)]
    return [...placementsOf(source, target), ...dependenciesOf(source, target, [...above, dependency])]
  })
}

/** What lies at or below `place` now. A link is not followed, since what it points to is not ours. */
function installedAt(place: string): { path: string; isLink: boolean }[] {
  const stats = ifPresent(() => fs.lstatSync(place))
  if (stats?.isDirectory()) return fs.readdirSync(place).flatMap((entry) => installedAt(path.join(place, entry)))
  return stats?.isFile() || stats?.isSymbolicLink() ? [{ path: place, isLink: stats.isSymbolicLink() }] : []
}

/** What belongs to the package in a copy, by this release's list or by the copy's own. Anything beside it is the user's. */
function packagedAt(target: string): ReturnType<typeof installedAt> {
  const listed = [manifestOf(ownFolder()), manifestIn(target)].flatMap(({ files }) => list(files))
  const items = new Set([MANIFEST, 'node_modules', ...listed])
  return installedAt(target).filter(
    (found) => found.path === target || items.has(path.relative(target, found.path).split(path.sep)[0]),
  )
}

/** Every file that the package in `source` needs to run, by its place in a copy at `target`. */
export function filesOfPackage(source: string, target: string): Map<string, string> {
  const ownItems = [MANIFEST, ...list(manifestOf(source).files).map(String)]
  return new Map([
    ...ownItems.flatMap((item) => placementsOf(path.join(source, item), path.join(target, item))),
    ...dependenciesOf(source, target),
  ])
}

/** Whether `folder` holds the package that is running. Its dependencies may lie elsewhere. */
export function isCurrent(folder: string): boolean {
  const dependencies = path.join(folder, 'node_modules') + path.sep
  return [...filesOfPackage(ownFolder(), folder)].every(
    ([file, original]) => file.startsWith(dependencies) || compare(file, contentOf(original)) === 'same',
  )
}

function removalOf(file: string): Change {
  return { path: file, expected: currentRevision(file) }
}

/** The files of a package need no order among themselves, so they share their syncs. */
function together(changes: readonly Change[]): Change[] {
  return changes.map((change, index) => ({ ...change, joins: index > 0 }))
}

/**
 * Makes the copy at `target` the same as the package that is running, and leaves the files that already are. It is a copy
 * and not a link, since the folder that this runs from may be a cache of npx. A file is replaced and never written to, so
 * one that is a hard link into a package store keeps its bytes there.
 */
export async function planCopy(vault: Vault, home: string, target: string): Promise<Part> {
  if (ifPresent(() => fs.realpathSync(target)) === fs.realpathSync(ownFolder())) return { changes: [], storeEdits: [] }
  const wanted = filesOfPackage(ownFolder(), target)
  const present = packagedAt(target)
  for (const { path: link } of present.filter(({ isLink }) => isLink)) {
    if (![...wanted.keys()].some((file) => file === link || file.startsWith(link + path.sep))) continue
    throw failure('not-allowed', {
      en: `${link} is a link, and installing would overwrite what it points to. Remove the link and run this again.`,
      zh: `${link} 是一个链接，安装会覆盖它指向的内容。请删除该链接后重新运行。`,
    })
  }
  // This makes a home that is not there yet, which then has an owner to give the files to.
  const work = await vault.open()
  const { uid, gid } = ifPresent(() => attributesOf(home)) ?? attributesOf(work)
  const changes = present.filter((old) => !old.isLink && !wanted.has(old.path)).map((old) => removalOf(old.path))
  for (const [file, original] of wanted) {
    const expected = currentRevision(file)
    if (expected !== undefined && compare(file, contentOf(original)) === 'same') continue
    const { staged } = await stageCopy(vault, original)
    const mode = attributesOf(original).mode & 0o100 ? 0o755 : 0o644
    changes.push({ path: file, expected, staged, attributes: { mode, uid, gid } })
  }
  return { changes: together(changes), storeEdits: [] }
}

export function planCopyRemoval(target: string): Part {
  const present = packagedAt(target)
  return {
    changes: together(present.filter(({ isLink }) => !isLink).map((file) => removalOf(file.path))),
    storeEdits: [],
    notes: present.filter(({ isLink }) => isLink).map((link) => linkLeft({ link: link.path })),
  }
}
