// Names each new file of src/rules/problems in the catalogue. A new problem goes first, since it is the more specific.
import fs from 'node:fs'

const CATALOGUE = 'src/rules/catalogue.ts'

let source = fs.readFileSync(CATALOGUE, 'utf8')
for (const file of fs.readdirSync('src/rules/problems')) {
  const from = `'./problems/${file}'`
  if (source.includes(from)) continue
  const name = /^export const (\w+) = problem\(/m.exec(fs.readFileSync(`src/rules/problems/${file}`, 'utf8'))?.[1]
  if (name === undefined) throw new Error(`src/rules/problems/${file} exports no problem.`)
  const imports = [...source.matchAll(/^import .* from ('\.\/problems\/.*')\n/gm)]
  const next = imports.find(([, other = '']) => other > from)?.index ?? source.indexOf('\n\n') + 1
  source = `${source.slice(0, next)}import { ${name} } from ${from}\n${source.slice(next)}`
  source = source.replace('const PROBLEMS = [\n', `$&  ${name},\n`)
}
fs.writeFileSync(CATALOGUE, source)
