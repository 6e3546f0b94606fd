// Our own two rules for the linter. A rule that matched nothing would pass every build in silence.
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

/** The files among `sources` that the linter blames with this message. */
function blamed(message: string, sources: Record<string, string>): string[] {
  const project = scratch()
  fs.cpSync(path.join(ROOT, 'lint'), path.join(project, 'lint'), { recursive: true })
  const { vcs: _needsGit, ...settings } = JSON.parse(fs.readFileSync(path.join(ROOT, 'biome.json'), 'utf8'))
  put(path.join(project, 'biome.json'), settings)
  for (const [name, code] of Object.entries(sources)) put(path.join(project, 'src', name), code)
  const biome = path.join(ROOT, 'node_modules/@biomejs/biome/bin/biome')
  const { stdout } = spawnSync(process.execPath, [biome, 'lint', 'src', '--reporter=github'], { cwd: project })
  const complaints = String(stdout).replaceAll('\\', '/').split('\n')
  return Object.keys(sources).filter((name) =>
    complaints.some((line) => line.includes(`src/${name},`) && line.includes(message)),
  )
}

test('a command that writes by itself does not pass the linter, and one that reads does', () => {
  const guilty = Object.fromEntries(WAYS_AROUND.map((code, index) => [`edits/around-${index}.ts`, code]))
  const innocent = {
    'edits/reads.ts': "import fs from 'node:fs'\nfs.openSync(fs.realpathSync('a'), 'r')",
    'write/writes.ts': WAYS_AROUND[0],
  }
  expect(blamed('Only src/write/ changes the disk', { ...guilty, ...innocent })).toEqual(Object.keys(guilty))
})

test('an import that points up the layers does not pass the linter, and one that points down does', () => {
  const guilty = {
    'log/up.ts': "import { a } from '../write/a.ts'",
    'write/gate/deep.ts': "export * from '../../repair/a.ts'",
    'report/late.ts': "await import('../operations/a.ts')",
    'home/beside.ts': "import type { A } from '../log/a.ts'",
    'inventory/judges.ts': "import { a } from '../rules/a.ts'",
    'cli/past-the-index.ts': "import { a } from '../home/a.ts'",
  }
  const innocent = {
    'write/down.ts': "import { a } from '../log/a.ts'",
    'cli/commands/door.ts':
      "import { a } from '../../text/a.ts'\nimport { b } from '../render/b.ts'\nawait import('../../index.ts')",
  }
  expect(blamed('Imports point one way', { ...guilty, ...innocent })).toEqual(Object.keys(guilty))
})
