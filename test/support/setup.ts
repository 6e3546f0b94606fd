import { tmpdir } from 'node:os'
import path from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { beforeEach } from 'vitest'

// Commands look for the user's other homes, and must not find those of whoever runs the tests.
for (const name of ['HOME', 'USERPROFILE', 'APPDATA', 'XDG_CONFIG_HOME', 'DSH_HOME'])
  process.env[name] = path.join(tmpdir(), 'dsh-test-no-such-user')

// Most tests never reach the event loop. On a slow machine a file of them would starve the worker's calls to vitest.
beforeEach(() => setImmediate())
