// Exports in Chromium. Every address in the hostile session leads to a server of our own, which notes what reaches it.
// With SHOTS=<folder> the pages are also saved as pictures: light, dark, narrow and printed.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import path from 'node:path'
import { after, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import MarkdownIt from 'markdown-it'
import { hostileTexts, writeHostileSession } from '../test/hostile-session.ts'
import { dsh } from '../test/support/run.ts'
import { emptyHome } from './host.ts'
import { folderOf } from './real-logs.ts'
import { launchBrowser } from './tools/web.ts'

const WIDE = { width: 1000, height: 800 }
const NARROW = { width: 360, height: 740 }
const POLICY = /<meta http-equiv="Content-Security-Policy"[^>]*>/

let connections = 0
const server = createServer((_, response) => response.writeHead(404, { connection: 'close' }).end())
server.on('connection', () => connections++)
await once(server.listen(0, '127.0.0.1'), 'listening')
const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
const browser = await launchBrowser()
after(async () => {
  await browser.close()
  server.close()
})

const folder = emptyHome('pages')
const hostileHome = emptyHome('hostile')
const { turns } = writeHostileSession(hostileHome, origin)

async function exported(home: string, session: string, format = 'html'): Promise<string> {
  const { exit, content } = await dsh(home, 'export', session, '--format', format)
  assert.equal(exit, 0)
  return content
}

/** Opens the page from a file, as its recipient would, and unfolds everything. */
async function visit(name: string, html: string) {
  const file = path.join(folder, `${name}.html`)
  fs.writeFileSync(file, html)
  const address = pathToFileURL(file).href
  const page = await browser.newPage({ viewport: WIDE })
  const before = connections
  const requests: string[] = []
  const complaints: string[] = []
  page.on(
    'request',
    (request) => request.url() === address || request.url().startsWith('data:') || requests.push(request.url()),
  )
  page.on('console', (message) => complaints.push(message.text()))
  await page.goto(address)
  await unfold(page, true)
  // A handler or a refresh would need a moment.
  await sleep(300)
  const effects = { connections: connections - before, requests, ran: (await page.title()) === 'ran', complaints }
  return { page, effects }
}

const NO_EFFECTS = { connections: 0, requests: [], ran: false, complaints: [] }

function unfold(page: any, isOpen: boolean): Promise<void> {
  return page.$$eval('details', (folds, open) => folds.map((fold) => fold.toggleAttribute('open', open)), isOpen)
}

/** Elements and attributes that could act later, on a click or a hover. */
function activeParts(page: any): Promise<string[]> {
  return page.$$eval('body *', (elements) =>
    elements.flatMap((element) => [
      ...(/^(script|style|link|base|meta|iframe|object|embed|form|input|svg|video|img)$/.test(element.localName)
        ? [element.localName]
        : []),
      ...element.getAttributeNames().filter((name) => name.startsWith('on')),
      ...(element.localName === 'a' && element.protocol !== 'http:' ? [element.href] : []),
    ]),
  )
}

/** In both themes and at both widths, the page has its own colours and nothing sticks out at the side. */
async function assertLooks(name: string, page: any): Promise<void> {
  const shots = process.env.SHOTS
  const looks = [
    ['light', WIDE, 'light', 'rgb(255, 255, 255)'],
    ['dark', WIDE, 'dark', 'rgb(21, 21, 23)'],
    ['narrow', NARROW, 'light', 'rgb(255, 255, 255)'],
  ] as const
  for (const [look, viewport, colorScheme, background] of looks) {
    await page.setViewportSize(viewport)
    await page.emulateMedia({ colorScheme })
    await unfold(page, true)
    const seen = await page.evaluate(
      '[getComputedStyle(document.body).backgroundColor, document.documentElement.scrollWidth]',
    )
    assert.deepEqual(seen, [background, viewport.width], look)
    await unfold(page, look === 'dark')
    if (shots) await page.screenshot({ path: path.join(shots, `${name}-${look}.png`), fullPage: true })
  }
  await page.emulateMedia({ colorScheme: 'dark', media: 'print' })
  assert.equal(await page.evaluate('getComputedStyle(document.body).backgroundColor'), 'rgb(255, 255, 255)')
  if (shots) await page.pdf({ path: path.join(shots, `${name}.pdf`), format: 'A4' })
}

test('the hostile text does run and fetch in a page that takes it as it is', async () => {
  const { effects } = await visit('control', hostileTexts(origin)[0] as string)
  assert.ok(effects.ran && effects.connections > 0 && effects.requests.length > 0)
})

test('the page of a real session shows its turns and tools, and asks for nothing', async () => {
  const { page, effects } = await visit('real', await exported(folderOf('recorded/v4'), 'session-tools'))
  assert.deepEqual(effects, NO_EFFECTS)
  assert.deepEqual(await page.locator('h2').allInnerTexts(), ['Turn 1', 'Turn 2', 'Turn 3'])
  assert.match(
    await page.locator('details.tool', { hasText: 'wc -c' }).innerText(),
    /wc -c 问候.txt.*Output\s+\d+ 问候.txt/s,
  )
  await assertLooks('real', page)
})

test('an image that the real host stored is drawn', async () => {
  const { page, effects } = await visit('image', await exported(folderOf('recorded/v4'), 'session-pasted-image'))
  assert.deepEqual(effects, NO_EFFECTS)
  assert.deepEqual(await page.$$eval('img', (images) => images.map((image) => image.naturalWidth)), [2])
})

test('nothing in a hostile session runs, fetches or hides a turn', async (t) => {
  const html = await exported(hostileHome, 'hostile')
  const markdown = await exported(hostileHome, 'hostile', 'markdown')
  assert.match(html, POLICY)
  const pages = {
    hostile: html,
    'without its policy': html.replace(POLICY, ''),
    'as Markdown, in a viewer that allows HTML': `<meta charset="utf-8">${new MarkdownIt({ html: true, linkify: true }).render(markdown)}`,
  }
  for (const [name, content] of Object.entries(pages))
    await t.test(name, async () => {
      const { page, effects } = await visit(name, content)
      assert.deepEqual(effects, NO_EFFECTS)
      assert.deepEqual(await activeParts(page), [])
      const expected = Array.from({ length: turns }, (_, index) => `Turn ${index + 1}`)
      assert.deepEqual(await page.locator('h2').allInnerTexts(), expected)
      await unfold(page, false)
      assert.ok(await page.getByText('The last reply.').isVisible())
      if (name === 'hostile') await assertLooks(name, page)
    })
})

test('the policy alone stops markup that gets past the escaping', async () => {
  const html = await exported(hostileHome, 'hostile')
  const { effects } = await visit('policy', html.replace('<main>', `<main>${hostileTexts(origin)[0]}`))
  assert.deepEqual([effects.connections, effects.ran], [0, false])
  assert.match(effects.complaints.join(), /Content Security Policy/)
})
