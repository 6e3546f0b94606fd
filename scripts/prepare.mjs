// Runs after `npm ci`, before `npm pack`, and when npm installs from a git URL.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs'
import { join } from 'node:path'

const npm = (...words) => execFileSync(process.execPath, [process.env.npm_execpath, ...words], { stdio: 'inherit' })

// For `npm install --global <git URL>`, npm passes the flag on to its temporary clone. So the clone gets no build tools,
// and is itself linked into the place where the package is about to be unpacked.
if (!existsSync('node_modules/esbuild')) {
  const { npm_config_global_prefix: prefix = '', _PACOTE_NO_PREPARE_: isTemporaryClone } = process.env
  const place = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'dsh-surgeon')
  if (isTemporaryClone && existsSync(place) && realpathSync(place) === realpathSync('.')) {
    unlinkSync(place)
    mkdirSync(place)
  }
  npm('ci', '--global=false', '--prefix=.', '--include=dev', '--ignore-scripts')
}
npm('run', 'build', '--global=false', '--prefix=.')
