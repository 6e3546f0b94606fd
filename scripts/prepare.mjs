// Runs after `npm ci`, before `npm pack`, and when npm installs from a git URL.
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'

const npm = (...words) => execFileSync(process.execPath, [process.env.npm_execpath, ...words], { stdio: 'inherit' })

// For `npm install --global <git URL>`, npm passes the flag on to the clone, which then gets no build tools.
if (!existsSync('node_modules/esbuild')) npm('ci', '--global=false', '--prefix=.', '--include=dev', '--ignore-scripts')
npm('run', 'build', '--global=false', '--prefix=.')
