// Bundles the source with the libraries that every diagnosis loads, so that a start reads one file and not hundreds.
import { createHash } from 'node:crypto'
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { setFlagsFromString } from 'node:v8'
import { Script } from 'node:vm'
import { build } from 'esbuild'

const { dependencies, dshSurgeon } = JSON.parse(readFileSync('package.json', 'utf8'))
/** The list is in the manifest because `install` reads it too, and copies only the other libraries. */
const BUNDLED = dshSurgeon.inlined

/** `--help` must not wait for the library, and both halves must have the same error class. */
const sharedFiles = {
  name: 'shared-files',
  setup: (bundler) =>
    bundler.onResolve({ filter: /\/(index|errors)\.ts$/ }, ({ path, resolveDir, kind }) => {
      const name = /^src[\\/](index|errors)\.ts$/.exec(relative('.', resolve(resolveDir, path)))?.[1]
      return name && kind !== 'entry-point' ? { path: `./${name}.cjs`, external: true } : undefined
    }),
}

/** Cached verdicts hold for one build only, since the rules can change while the version number stays. */
const sourceHash = createHash('sha256').update(readFileSync('package.json'))
for (const name of readdirSync('src', { recursive: true }).sort())
  if (name.endsWith('.ts')) sourceHash.update(readFileSync(`src/${name}`))

rmSync('dist', { recursive: true, force: true })
const common = {
  outdir: 'dist',
  bundle: true,
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  // zstddec would load Node's whole HTTP client to read its own embedded WebAssembly.
  define: { fetch: 'undefined', SOURCE_HASH: JSON.stringify(sourceHash.digest('hex')) },
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
}
await build({ ...common, entryPoints: ['src/index.ts'], format: 'esm' })
// The plugin and its thread share that one file.
const sharedLibrary = {
  name: 'shared-library',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^(\.\.\/)+index\.ts$/ }, () => ({ path: './index.js', external: true })),
}
await build({
  ...common,
  entryPoints: { plugin: 'src/plugin/index.ts', 'plugin-worker': 'src/plugin/worker.ts' },
  format: 'esm',
  plugins: [sharedLibrary],
})
await build({ ...common, entryPoints: { 'page-row': 'src/plugin/page/row.ts' }, format: 'esm' })
// The page runs this as a plain script, and hands it React and the components through `require`. If one of those is
// missing, the page starts without us.
await build({
  entryPoints: { client: 'src/client/index.tsx' },
  outdir: 'dist',
  bundle: true,
  external: ['react', '@deepseek-ai/*'],
  loader: { '.css': 'text' },
  format: 'cjs',
  target: 'es2022',
  logLevel: 'warning',
  banner: { js: "window.__ModuleLoader__.load({ id: 'dsh-surgeon', factory(require) { try { const module = {};" },
  footer: { js: 'return module.exports } catch (error) { console.warn(error); return { apply() {} } } } })' },
})
// secretlint's rules are an ES module, which Node 20.12 cannot `require`, and precompiled code cannot call `import()`.
// So the one line that loads them stays a file of its own.
await build({ ...common, entryPoints: ['src/secrets/load-preset.ts'], outExtension: { '.js': '.cjs' }, format: 'cjs' })
const presetLoader = {
  name: 'preset-loader',
  setup: (bundler) =>
    bundler.onResolve({ filter: /\/load-preset\.ts$/ }, () => ({ path: './load-preset.cjs', external: true })),
}
// The command is CommonJS, because Node's module loader takes half as long to start as Node itself.
await build({
  ...common,
  entryPoints: {
    main: 'src/cli/main.ts',
    launcher: 'src/cli/launcher.ts',
    index: 'src/index.ts',
    errors: 'src/errors.ts',
    precompiled: 'src/precompiled.ts',
    'crew-worker': 'src/operations/crew-worker.ts',
    'prefetch-worker': 'src/frames/prefetch-worker.ts',
  },
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
  plugins: [sharedFiles, presetLoader],
  supported: { 'dynamic-import': false },
  define: { ...common.define, 'import.meta.url': 'ownUrl' },
  banner: { js: "'use strict'; const ownUrl = require('node:url').pathToFileURL(__filename).href;" },
  minify: true,
})

for (const name of ['main', 'index', 'crew-worker']) {
  const code = `(function (module, require, __filename) {${readFileSync(`dist/${name}.cjs`, 'utf8')}\n})`
  // Otherwise the bytecode would hold only the outermost function.
  setFlagsFromString('--no-lazy')
  const script = new Script(code)
  setFlagsFromString('--lazy')
  writeFileSync(`dist/${name}.bundle.cjs`, code)
  writeFileSync(`dist/${name}.bundle.cjs.v8`, script.createCachedData())
  writeFileSync(`dist/${name}.cjs`, `module.exports = require('./precompiled.cjs').requirePrecompiled('${name}')\n`)
}

/** What the parser of tar brings into the bundle with it. */
const BROUGHT_ALONG = ['minipass', 'minizlib']
const licences = [...BUNDLED, ...BROUGHT_ALONG].map((name) => {
  const file = readdirSync(`node_modules/${name}`).find((entry) => /^licen[cs]e/i.test(entry))
  return `${name}\n\n${readFileSync(`node_modules/${name}/${file}`, 'utf8')}`
})
writeFileSync('dist/LICENSES.txt', licences.join('\n\n'))
