// Mutation testing, run by hand through scripts/mutate. docs/testing.md gives the method.
import fs from 'node:fs'
import { tmpdir } from 'node:os'

const SCOPES = {
  references: { mutate: 'src/log/references.ts', tests: ['references'] },
  plan: {
    mutate: 'src/plan',
    tests: ['apply-edits', 'apply-frames', 'ledger', 'permissions', 'renumber', 'seed-length', 'words-kept'],
  },
  commit: {
    mutate: 'src/write/commit',
    tests: ['commit', 'durability', 'operation-records', 'recover', 'vault'],
  },
  repair: {
    mutate: 'src/repair',
    tests: ['harm', 'safeguards', 'salvage', 'repair-*', 'cases'],
  },
}

const { SCOPE, STRYKER, EVERY = '1', FROM = '1' } = process.env
if (!Object.hasOwn(SCOPES, SCOPE)) throw new Error(`Name a scope: ${Object.keys(SCOPES).join(', ')}.`)

/** A sample is the mutants that lie within one line, on every nth line. */
function sampled(file) {
  if (EVERY === '1') return file
  const numbers = fs
    .readFileSync(file, 'utf8')
    .split('\n')
    .map((_, index) => index + 1)
  return numbers.filter((line) => line % EVERY === FROM % EVERY).map((line) => `${file}:${line}-${line}`)
}

const { mutate } = SCOPES[SCOPE]
const files = mutate.endsWith('.ts') ? [mutate] : fs.readdirSync(mutate).map((name) => `${mutate}/${name}`)

export default {
  mutate: files.flatMap(sampled),
  testRunner: 'vitest',
  plugins: [`${STRYKER}/node_modules/@stryker-mutator/vitest-runner/dist/src/index.js`],
  vitest: { related: false },
  coverageAnalysis: 'perTest',
  concurrency: 1,
  timeoutMS: 10_000,
  // Nothing is compiled, and rewriting these files for the sandbox would need TypeScript beside Stryker.
  tsconfigFile: 'none',
  disableTypeChecks: false,
  // With `testFiles`, a mutant in a module's top level would still run every test.
  ignorePatterns: ['.cache', 'test/*.test.ts', ...SCOPES[SCOPE].tests.map((name) => `!test/${name}.test.ts`)],
  // Vitest finds no test below a folder named .cache.
  tempDirName: `${tmpdir()}/dsh-surgeon-mutants-${SCOPE}`,
  reporters: ['clear-text', 'progress-append-only', 'json'],
  clearTextReporter: { reportTests: false, logTests: false },
  jsonReporter: { fileName: `${STRYKER}/reports/${SCOPE}.json` },
}
