// The real host's web page in headless Chromium, on loopback. It needs `chromium` on the PATH.
//
//   const web = await openWeb({ home, modelUrl })
//   await web.pick('Fix the cart total'); await web.type('/doctor'); await web.page.screenshot({ path }); await web.close()
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { CACHE, cached, disabledRows, type HostOptions, startHost } from './host.ts'
import { unpackHost } from './unpack.ts'

export interface WebPage {
  /** Playwright's page. Playwright lies in the cache, where the type checker does not look. */
  page: any
  /** What the host has printed since its last start. */
  log(): string
  text(): Promise<string>
  /** Opens a session by its title in the sidebar. */
  pick(title: string): Promise<void>
  /** Sends a prompt or a slash command. */
  type(text: string): Promise<void>
  restart(): Promise<void>
  close(): Promise<void>
}

interface WebHost {
  url: string
  log(): string
  stop(): Promise<void>
}

const PLAYWRIGHT = '1.66.1'
/** Only a fault or a very busy machine makes anything wait this long. */
const PATIENCE_MS = 90_000
const CONTROLLER = 'dsh-api-workspace-controller'
const OFF = ['desktop-product-telemetry', 'product-analytics', 'directory-picker', 'workspace-controller']
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
]

export function launchBrowser(): Promise<any> {
  const folder = cached(`playwright-${PLAYWRIGHT}`, (draft) =>
    execFileSync('npm', ['install', '--silent', '--prefix', draft, `playwright-core@${PLAYWRIGHT}`]),
  )
  const executablePath = execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim()
  return createRequire(path.join(folder, 'index.js'))('playwright-core').chromium.launch({
    executablePath,
    args: QUIET,
  })
}

/**
 * Inside the one-file build the row `workspace-controller` cannot import its directory picker, which stops the whole page.
 * An unchanged copy of that package under the home can, so the row is swapped for it.
 */
async function pageRows(home: string): Promise<object[]> {
  const source = path.join(CACHE, 'host-source')
  if (!fs.existsSync(path.join(source, CONTROLLER))) await unpackHost(source)
  const copy = path.join(home, 'profiles/local', CONTROLLER)
  fs.cpSync(path.join(source, CONTROLLER), copy, { recursive: true })
  const insert = [
    { id: 'workspace-controller-copy', name: path.join(copy, 'lib/index.js') },
    { id: 'picker-browse', name: '@deepseek-ai/dsh-host-directory-picker-browse' },
    { id: 'ui-picker-browse', name: '@deepseek-ai/dsh-client-ui-directory-picker-browse' },
  ]
  return [...disabledRows(OFF), { insert }]
}

async function startWebHost(options: HostOptions, port: string): Promise<WebHost> {
  const host = startHost({ ...options, profile: 'web', args: ['--host', '127.0.0.1', '--port', port, '--no-open'] })
  const gone = once(host, 'exit')
  let log = ''
  for (const stream of [host.stdout, host.stderr]) stream.on('data', (chunk) => (log += chunk))
  async function stop(): Promise<void> {
    host.kill()
    await gone
  }
  for (const deadline = Date.now() + 60_000; Date.now() < deadline && host.exitCode === null; await sleep(150)) {
    const url = /http:\/\/127\.0\.0\.1:\d+\S*/.exec(log)?.[0]
    if (url) return { url, log: () => log, stop }
  }
  await stop()
  throw new Error(`the web host did not start: ${log.slice(-2000)}`)
}

export async function openWeb({
  rows = [],
  locale = 'en-US',
  ...rest
}: HostOptions & { locale?: string }): Promise<WebPage> {
  const options = { ...rest, rows: [...(await pageRows(rest.home)), ...rows] }
  const browser = await launchBrowser()
  let host = await startWebHost(options, '0').catch(async (error) => {
    await browser.close()
    throw error
  })
  const page = await browser.newPage({ viewport: { width: 1280, height: 850 }, locale })
  await page.route(
    ({ hostname }: URL) => hostname !== '127.0.0.1',
    (route: { abort(): void }) => route.abort(),
  )
  page.setDefaultTimeout(PATIENCE_MS)
  const web: WebPage = {
    page,
    log: () => host.log(),
    text: () => page.innerText('body'),
    pick: (title) => page.getByText(title, { exact: true }).first().click(),
    async type(text) {
      await page.locator('[contenteditable=true], textarea').last().click()
      // The trailing space closes the menu of commands, which takes a moment.
      await page.keyboard.type(`${text} `, { delay: text.startsWith('/') ? 15 : 0 })
      if (text.startsWith('/')) await sleep(800)
      await page.keyboard.press('Enter')
    },
    async restart() {
      await host.stop()
      host = await startWebHost(options, new URL(host.url).port)
      await page.goto(host.url)
    },
    async close() {
      await browser.close()
      await host.stop()
    },
  }
  // Only a home's first visit opens with a notice.
  await page.addLocatorHandler(page.getByRole('button', { name: /^(Continue|继续)$/ }), (button: any) => button.click())
  await page.goto(host.url).catch(async (error: unknown) => {
    await web.close()
    throw error
  })
  return web
}
