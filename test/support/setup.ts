import { setImmediate } from 'node:timers/promises'
import { beforeEach } from 'vitest'

// Most tests never reach the event loop. On a slow machine a file of them would starve the worker's calls to vitest.
beforeEach(() => setImmediate())
