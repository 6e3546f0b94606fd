// Runs inside the host, where its packages can be read as files, and copies them out.
import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

/**
 * Copies one package without those that it depends on.
 * @type {(from: string, to: string) => void}
 */
function copy(from, to) {
  fs.mkdirSync(to, { recursive: true })
  for (const name of fs.readdirSync(from).filter((entry) => entry !== 'node_modules')) {
    if (fs.statSync(path.join(from, name)).isDirectory()) copy(path.join(from, name), path.join(to, name))
    else fs.writeFileSync(path.join(to, name), fs.readFileSync(path.join(from, name)))
  }
}

/** @type {(scope: string, to: string) => void} */
function copyPackages(scope, to) {
  const names = fs.existsSync(scope) ? fs.readdirSync(scope) : []
  for (const name of names) if (!fs.existsSync(path.join(to, name))) copy(path.join(scope, name), path.join(to, name))
  for (const name of names) copyPackages(path.join(scope, name, 'node_modules', '@deepseek-ai'), to)
}

/** @type {(ctx: HostContext, config: { to: string }) => void} */
export function apply(_ctx, { to }) {
  copyPackages(fileURLToPath(import.meta.resolve('@deepseek-ai/dsh-session')).replace(/dsh-session\/.*/, ''), to)
  process.exit(0)
}
