// The linter's rule that only src/write/ changes the disk. A rule that matched nothing would pass every build in silence.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { put } from '../fixtures/builder/files.ts'
import { ROOT, scratch } from './support/harness.ts'

const WAYS_AROUND = [
  "import fs from 'node:fs'\nfs.rmSync('a')",
  "import fs from 'node:fs'\nfs.openSync('a', 'w')",
  "import fs from 'node:fs'\nawait fs.promises.writeFile('a', '')",
  "import { renameSync } from 'node:fs'\nrenameSync('a', 'b')",
  "import disk from 'node:fs'\ndisk.rmSync('a')",
  "import fs from 'node:fs/promises'\nawait fs.readdir('a')",
  "import { commit } from '../write/commit/commit.ts'\ncommit()",
]

test('a command that writes by itself does not pass the linter, and one that reads does', () => {
  const project = scratch()
  fs.cpSync(path.join(ROOT, 'lint'), path.join(project, 'lint'), { recursive: true })
  const { vcs: _needsGit, ...settings } = JSON.parse(fs.readFileSync(path.join(ROOT, 'biome.json'), 'utf8'))
  put(path.join(project, 'biome.json'), settings)
  const guilty = WAYS_AROUND.map((_, index) => `edits/around-${index}.ts`)
  for (const [index, name] of guilty.entries()) put(path.join(project, 'src', name), WAYS_AROUND[index])
  put(path.join(project, 'src/edits/reads.ts'), "import fs from 'node:fs'\nfs.openSync(fs.realpathSync('a'), 'r')")
  put(path.join(project, 'src/write/writes.ts'), WAYS_AROUND[0])
  const biome = path.join(ROOT, 'node_modules/@biomejs/biome/bin/biome')
  const { stdout } = spawnSync(process.execPath, [biome, 'lint', 'src', '--reporter=github'], { cwd: project })
  const blamed = String(stdout).matchAll(/src[\\/](\w+)[\\/]([\w-]+\.ts),.*Only src\/write\/ changes the disk/g)
  expect([...new Set(Array.from(blamed, ([, folder, file]) => `${folder}/${file}`))].sort()).toEqual(guilty)
})
