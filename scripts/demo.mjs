// Diagnoses and repairs a copy of the demo home.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'

const home = fs.mkdtempSync(path.join(tmpdir(), 'dsh-demo-'))
fs.cpSync('fixtures/demo', home, { recursive: true })
const env = { ...process.env, DSH_HOME: home, DSH_SURGEON_NAME: 'dsh-surgeon' }
for (const args of [['doctor'], ['repair', '--yes']]) {
  console.log(`\n$ dsh-surgeon ${args.join(' ')}`)
  process.exitCode = spawnSync(process.execPath, ['bin/dsh', ...args], { env, stdio: 'inherit' }).status
}
fs.rmSync(home, { recursive: true })
