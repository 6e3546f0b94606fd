// Makes one executable out of Node and the built package, with Node's own single-executable support.
// usage: build.ts [--out <file>] [--node <Node of another system, same version> --from <package with its libraries>]
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import { createRequire } from 'node:module'
import os from 'node:os'
import path from 'node:path'
import { parseArgs } from 'node:util'
import { build } from 'esbuild'
import { filesOfPackage } from '../../src/edits/install/package-copy.ts'
import type { Index } from './start.ts'

/** Node looks for its script only once the injection has switched this marker on. */
const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2'

const { values } = parseArgs({
  options: { out: { type: 'string' }, node: { type: 'string' }, from: { type: 'string' } },
})
const {
  node = process.execPath,
  from = '.',
  out = `release/dsh-surgeon${node.endsWith('.exe') ? '.exe' : ''}`,
} = values
const isForMac = process.platform === 'darwin' && !node.endsWith('.exe')

function assets(): { index: string; files: Buffer } {
  const sources = [...filesOfPackage(path.resolve(from), '')].map(([name, source]) => ({
    name: name.split(path.sep).join('/'),
    bytes: fs.readFileSync(source),
    isProgram: (fs.statSync(source).mode & 0o100) !== 0,
  }))
  let end = 0
  const listed = sources.map(({ bytes: { length }, ...file }) => {
    end += length
    return { ...file, start: end - length, length }
  })
  const files = Buffer.concat(sources.map(({ bytes }) => bytes))
  const id = createHash('sha256').update(JSON.stringify(listed)).update(files).digest('hex').slice(0, 16)
  return { index: JSON.stringify({ id, files: listed } satisfies Index), files }
}

async function makeBlob(work: string): Promise<Buffer> {
  for (const [name, content] of Object.entries(assets())) fs.writeFileSync(path.join(work, name), content)
  await build({
    entryPoints: ['scripts/executable/start.ts'],
    outfile: path.join(work, 'start.cjs'),
    bundle: true,
    platform: 'node',
    target: 'node20',
    logLevel: 'warning',
  })
  const config = {
    main: 'start.cjs',
    output: 'blob',
    assets: { index: 'index', files: 'files' },
    disableExperimentalSEAWarning: true,
  }
  fs.writeFileSync(path.join(work, 'config.json'), JSON.stringify(config))
  execFileSync(process.execPath, ['--experimental-sea-config', 'config.json'], { cwd: work, stdio: 'pipe' })
  return fs.readFileSync(path.join(work, 'blob'))
}

const runtime = fs.readFileSync(node)
if (!runtime.includes(FUSE)) {
  console.error(`${node} cannot become a single executable, since it is not all of Node. Use a build from nodejs.org.`)
  process.exit(1)
}
const work = fs.mkdtempSync(path.join(os.tmpdir(), 'dsh-surgeon-package-'))
// Until the injection is done this is a plain Node, which must not be left under our name.
const draft = `${out}.draft`
try {
  fs.mkdirSync(path.dirname(out), { recursive: true })
  fs.writeFileSync(draft, runtime, { mode: 0o755 })
  if (isForMac) execFileSync('codesign', ['--remove-signature', draft])
  const { inject } = createRequire(import.meta.url)('postject')
  await inject(draft, 'NODE_SEA_BLOB', await makeBlob(work), { sentinelFuse: FUSE, machoSegmentName: 'NODE_SEA' })
  // macOS on ARM runs nothing that is unsigned. This signature names nobody.
  if (isForMac) execFileSync('codesign', ['--sign', '-', draft])
  fs.renameSync(draft, out)
  console.log(`${out}: ${Math.round(fs.statSync(out).size / 1e6)} MB`)
} finally {
  for (const leftover of [work, draft]) fs.rmSync(leftover, { recursive: true, force: true })
}
