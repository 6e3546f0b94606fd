// Stands in for another program on Windows: `lock` holds a session's lock as the host names it, and `read` has a file open.
// It makes the file `signal` once it holds, and lets go when that is removed.
const { createHash } = require('node:crypto')
const fs = require('node:fs')
const path = require('node:path')

const [how, file, signal] = process.argv.slice(2)
if (how === 'read') fs.openSync(file, 'r')
else {
  const digest = createHash('sha256').update(path.resolve(file).toLowerCase()).digest('hex')
  const kernel = require('koffi').load('kernel32.dll')
  const create = kernel.func('intptr_t __stdcall CreateSemaphoreW(void *security, int initial, int most, str16 name)')
  if (!create(null, 0, 1, `Local\\dsh-session-lock-${digest}`)) process.exit(1)
}
fs.writeFileSync(signal, '')
setInterval(() => fs.existsSync(signal) || process.exit(0), 20)
