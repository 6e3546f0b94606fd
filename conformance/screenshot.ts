// Makes docs/page.png from the real page. `npm run screenshot` runs it.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { fillHome, TITLES } from './page-home.ts'
import { startModel } from './tools/mock-model.ts'
import { openWeb } from './tools/web.ts'

const MARGIN = 20
const scratch = fs.mkdtempSync(path.join(tmpdir(), 'dsh-screenshot-'))
const [home, project] = [path.join(scratch, 'home'), path.join(scratch, 'shop')]
fs.mkdirSync(project)
fillHome(home, project, ['holed'])
const model = await startModel()
const { page, pick, close } = await openWeb({ home, modelUrl: model.url })
try {
  await pick(TITLES.holed)
  await page
    .getByRole('button', { name: /^Repair/ })
    .first()
    .waitFor()
  await page.mouse.move(0, 0)
  // The host's own error is left out, since it names the folder of the log.
  const card = page.locator('.surgeon-dock')
  assert.ok(!(await card.innerText()).includes(scratch))
  const { x, y, width } = await card.boundingBox()
  const height = page.viewportSize().height - y + MARGIN
  await page.screenshot({
    path: 'docs/page.png',
    clip: { x: x - MARGIN, y: y - MARGIN, width: width + 2 * MARGIN, height },
  })
} finally {
  await close()
  model.close()
  fs.rmSync(scratch, { recursive: true })
}
