import fs from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { onTestFinished } from 'vitest'

/** An empty folder that lasts as long as the test. */
export function scratch(): string {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'dsh-test-')))
  onTestFinished(() => fs.rmSync(dir, { recursive: true, force: true }))
  return dir
}
