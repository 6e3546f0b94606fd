// Bundles only the declarations that the exports need, so that a user's type check does not need Node's types.
import { rmSync } from 'node:fs'
import { rollup } from 'rollup'
import { dts } from 'rollup-plugin-dts'

const bundle = await rollup({
  input: 'dist/types/index.d.ts',
  plugins: [dts()],
  external: /^(node:|zod$)/,
  treeshake: { moduleSideEffects: false },
})
await bundle.write({ file: 'dist/index.d.ts' })
rmSync('dist/types', { recursive: true })
