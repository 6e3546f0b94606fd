// The client part in the real page. Two hosts are started: one as it is, and one without the unofficial hooks.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { after, type TestContext, test } from 'node:test'
import { put } from '../fixtures/builder/files.ts'
import { dsh } from '../test/support/run.ts'
import { emptyHome, logsIn } from './host.ts'
import { fillHome, TITLES } from './page-home.ts'
import { blocksOf, startModel } from './tools/mock-model.ts'
import { openWeb } from './tools/web.ts'

const model = await startModel(({ messages }) => {
  const asked = messages.flatMap(blocksOf).findLast(({ text }) => text?.startsWith('Say '))
  return [{ text: `I say ${asked?.text.slice(4)}` }]
})
after(() => model.close())

function wardHome(): string {
  const home = emptyHome()
  fillHome(home, emptyHome('shop'))
  return home
}

async function visit(t: TestContext, home: string, locale?: string) {
  const web = await openWeb({ home, modelUrl: model.url, locale })
  t.after(() => web.close())
  const { page } = web
  const examined: string[] = []
  page.on('request', (request) => {
    if (request.url().endsWith('/dsh-surgeon/session')) examined.push(request.postDataJSON().payload.session)
  })
  const button = (name: string | RegExp, within = page) => within.getByRole('button', { name, exact: true })
  const sees = (text: string | RegExp, within = page) => within.getByText(text).last().waitFor()
  const row = (title: string) => page.getByRole('treeitem').filter({ hasText: title }).last()
  async function answers(word: string): Promise<void> {
    await sees('Yes. All tests pass.')
    await web.type(`Say ${word}`)
    await sees(new RegExp(`I say ${word}\\b`))
  }
  async function menu(title: string, item: string): Promise<void> {
    await row(title).hover()
    await row(title).getByRole('button').first().click()
    await page.getByRole('menuitem', { name: item }).click()
  }
  const [card, dialog] = [page.locator('.surgeon-dock'), page.getByRole('dialog')]
  return { web, page, card, dialog, examined, button, sees, row, answers, menu }
}

function addFaultyPlugin(home: string): void {
  const profile = path.join(home, 'profiles/web')
  const folder = path.join(profile, 'node_modules/dsh-meter')
  const bundle = { patch: './cordis.patch.yml' }
  put(path.join(folder, 'package.json'), { name: 'dsh-meter', version: '1.0.0', main: 'index.mjs', dsh: { bundle } })
  put(path.join(folder, 'index.mjs'), fs.readFileSync(new URL('faulty-plugin.mjs', import.meta.url)))
  const config = { loadedFile: path.join(home, 'loaded') }
  put(path.join(folder, 'cordis.patch.yml'), [{ insert: [{ id: 'meter', name: 'dsh-meter', config }] }])
  const manifest = JSON.parse(fs.readFileSync(path.join(profile, 'package.json'), 'utf8'))
  manifest.dsh.profile.bundles.push('dsh-meter')
  put(path.join(profile, 'package.json'), manifest)
}

test('in the page', async (t) => {
  const home = wardHome()
  addFaultyPlugin(home)
  const bytesOf = (id: string) => fs.readFileSync(logsIn(home).get(id) as string)
  const holed = bytesOf('holed')
  const { web, page, card, dialog, examined, button, sees, row, answers, menu } = await visit(t, home)

  await t.test('/doctor answers on New Session, and leads to the page for the home', async () => {
    await sees('Workspace Write')
    await web.type('/doctor')
    await button('Open Session health', dialog).click()
    await sees(/sessions checked/)
  })

  await t.test('a faulty plugin is named', () => sees(/^dsh-meter$/, page.getByLabel('Plugins at fault')))

  await t.test('a hostile title stays text, and Escape gives the focus back', async () => {
    await button(TITLES.hostile, page.getByLabel('Problems')).press('Enter')
    await button(/^Repair/, dialog).waitFor()
    assert.ok((await dialog.innerText()).includes(TITLES.hostile))
    await page.keyboard.press('Escape')
    await dialog.waitFor({ state: 'hidden' })
    assert.equal(await page.evaluate('document.activeElement.textContent'), TITLES.hostile)
    assert.deepEqual([await page.locator('img[src=x]').count(), await page.evaluate('window.hacked')], [0, undefined])
  })

  await t.test('a session that a plugin broke opens on the first click, says so, and answers', async () => {
    await row(TITLES.foreign).click()
    await sees('This session was repaired as it opened', card)
    await answers('one')
  })

  await t.test('a session that failed every prompt answers with no click', async () => {
    await row(TITLES.stuck).click()
    await sees(/^Rename the tables$/, page.locator('header'))
    await sees('This session was repaired as it opened', card)
    await answers('two')
  })

  await t.test('a session whose provider is gone answers after a choice and one click', async () => {
    await row(TITLES.unrouted).click()
    await sees(TITLES.unrouted, page.locator('header'))
    await sees('Yes. All tests pass.')
    await web.type('Say nothing')
    await card.getByRole('combobox').selectOption('deepseek-official/deepseek-flash')
    await button(/^Repair/, card).click()
    await sees('This session was repaired', card)
    await answers('again')
  })

  await t.test('a session with a hole waits for the button, and shows what is lost', async () => {
    await row(TITLES.holed).click()
    await sees(/Turn 3 is lost/, card)
    const cells = await card.getByRole('listitem').evaluateAll((items) => items.map((item) => item.ariaLabel))
    assert.deepEqual(cells, ['Turn 1: whole', 'Turn 2: whole', 'Turn 3: lost', 'Turn 4: whole', 'Turn 5: whole'])
    assert.deepEqual(bytesOf('holed'), holed)
  })

  await t.test('Undo brings back its bytes, and a second repair lets it answer, with no reload', async () => {
    await page.evaluate('window.isSameLoad = true')
    await button(/^Repair/, card).press('Enter')
    await sees('Yes. All tests pass.')
    await button('Undo', card).click()
    await sees('This session needs a repair', card)
    assert.deepEqual(bytesOf('holed'), holed)
    await button(/^Repair/, card).click()
    await answers('three')
    assert.equal(await page.evaluate('window.isSameLoad'), true)
  })

  await t.test('a healthy session is examined once, and shows nothing of ours', async () => {
    for (const title of [TITLES.healthy, TITLES.holed, TITLES.healthy]) {
      await row(title).click()
      await sees(title, page.locator('header'))
      await sees('Yes. All tests pass.')
    }
    await answers('four')
    assert.deepEqual([examined.filter((id) => id === 'healthy').length, await card.count()], [1, 0])
  })

  await t.test('the menu exports a session, and deletes one only after asking', async () => {
    const [download] = await Promise.all([page.waitForEvent('download'), menu(TITLES.healthy, 'Export')])
    assert.match(fs.readFileSync(await download.path(), 'utf8'), /I say four/)
    await page.keyboard.press('Escape')
    await menu(TITLES.healthy, 'Delete')
    await dialog.locator('.surgeon-danger:enabled').waitFor()
    assert.ok(logsIn(home).has('healthy'))
    await button('Delete', dialog).click()
    await sees('The session was deleted', dialog)
    assert.ok(!logsIn(home).has('healthy'))
    await row(TITLES.healthy).waitFor({ state: 'hidden' })
    await page.keyboard.press('Escape')
  })

  await t.test('the backup is set from the page', async () => {
    const dir = emptyHome('backup')
    await button('Session health').click()
    await page.getByLabel('Backup folder').fill(dir)
    await page.keyboard.press('Enter')
    await sees(/^Last backup: /)
    assert.ok(logsIn(dir).has('holed'))
  })

  await t.test('a plugin that is silent or answers nonsense does not break the page', async () => {
    await page.route('**/dsh-surgeon/home', (route) => route.fulfill({ status: 405 }))
    await button('Check again').click()
    await sees(/did not answer/)
    await page.route('**/dsh-surgeon/home', (route) => {
      const { rpcId } = route.request().postDataJSON()
      return route.fulfill({ json: { type: 'server-response', rpcId, result: { ok: true, value: {} } } })
    })
    await button('Check again').click()
    await page.locator('.surgeon-home').waitFor({ state: 'hidden' })
    await row(TITLES.holed).click()
    await answers('on')
  })
})

test('without the unofficial hooks the host starts and the buttons work, in Chinese too', async (t) => {
  const home = wardHome()
  // The host needs both names itself, so the installed plugin is made to ask for names that no host has.
  const plugin = path.join(home, 'profiles/node_modules/dsh-surgeon/dist/plugin.js')
  for (const hook of ['"cordis.original"', '"internal/dispatch"']) {
    const code = fs.readFileSync(plugin, 'utf8')
    assert.ok(code.includes(hook), hook)
    fs.writeFileSync(plugin, code.replaceAll(hook, '"gone"'))
  }
  const { page, card, button, sees, row, answers } = await visit(t, home, 'zh-CN')

  await row(TITLES.foreign).click()
  await button(/^修复/, card).click()
  await answers('five')

  // Viewing this one holds it open, so the host has to release it.
  await row(TITLES.stuck).click()
  await sees(TITLES.stuck, page.locator('header'))
  await sees('Yes. All tests pass.')
  await button(/^修复/, card).click()
  await sees('此会话已修复', card)
  await answers('six')
  assert.equal((await dsh(home, 'doctor', 'foreign', 'stuck')).exit, 0)
})
