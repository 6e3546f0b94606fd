// Bundles only the declarations that the exports need, so that a user's type check does not need Node's types.
import { rmSync } from 'node:fs'
import { rollup } from 'rollup'
import { dts } from 'rollup-plugin-dts'

const input = { index: 'dist/types/index.d.ts', plugin: 'dist/types/plugin/index.d.ts' }
const bundle = await rollup({
  input,
  plugins: [dts()],
  external: /^(node:|zod$)/,
  treeshake: { moduleSideEffects: false },
})
await bundle.write({ dir: 'dist', entryFileNames: '[name].d.ts', chunkFileNames: 'shared.d.ts' })
rmSync('dist/types', { recursive: true })
