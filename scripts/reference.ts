// Writes the two reference pages from the code. A test fails when they are stale.
import fs from 'node:fs'
import { REFERENCE_PAGES } from './reference-pages.ts'

for (const [file, text] of Object.entries(REFERENCE_PAGES)) fs.writeFileSync(file, text)
