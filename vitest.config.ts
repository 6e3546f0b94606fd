import { defineConfig } from 'vitest/config'

export default defineConfig({
  // The timeout is there to end a hang. Speed is the benchmark's business.
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 120_000,
    isolate: false,
    maxWorkers: 2,
  },
})
