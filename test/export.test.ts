// What an export says, and what it must never contain. A browser has its say in conformance/export-page.check.ts.
import fs from 'node:fs'
import path from 'node:path'
import MarkdownIt from 'markdown-it'
import { describe, expect, test } from 'vitest'
import { writeLog } from '../fixtures/builder/files.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { Random } from '../fixtures/builder/random.ts'
import { pluginSource, richStory, Story, text } from '../fixtures/builder/story.ts'
import { proseAsMarkdown } from '../src/transcript/document/markdown-prose.ts'
import { Prose } from '../src/transcript/document/prose.ts'
import { eventsOf, promptsOf, storedImage, writeHostileSession } from './hostile-session.ts'
import { madeUpSecrets } from './made-up-secrets.ts'
import { cli, copyOfFixture, dsh, scratch } from './support/harness.ts'

/** Nothing here opens a page, so nothing is ever sent to it. */
const ORIGIN = 'http://127.0.0.1:9'
const eagerViewer = new MarkdownIt({ html: true, linkify: true })

function homeWith(story: { header: any; events: any[] }, home = scratch()): string {
  writeLog(home, story)
  return home
}

function numbered(count: number, format = 4): Story {
  const story = new Story(format, 'session-a')
  for (let turn = 1; turn <= count; turn++) story.turn(`ask ${turn}`, `answer ${turn}`, { calls: [1] })
  eventsOf(story, 'session/title')[0].data.title = 'Numbers'
  return story
}

const without = (story: Story, first: number, last: number) => ({
  header: story.header,
  events: story.events.filter(({ seq }) => seq < first || seq > last),
})
const exported = (home: string, format: string, ...flags: string[]) =>
  dsh(home, 'export', 'session-', '--format', format, ...flags)
const replying = async (reply: string, format: string): Promise<string> =>
  (await exported(homeWith(new Story(4, 'session-a').turn('Go.', reply)), format)).content
const tagsIn = (html: string) => new Set(Array.from(html.matchAll(/<([a-z][^\s>]*|!--)/gi), ([, tag]) => tag))
const PROSE_TAGS = 'p a em strong s code pre br hr blockquote ul ol li h4 h5 h6 table thead tbody tr th td'.split(' ')
const tagsBeyond = (html: string, more = '') =>
  [...tagsIn(html)].filter((tag) => ![...PROSE_TAGS, ...more.split(' ')].includes(tag))

test.each([
  ['a.html', 'html', '<!doctype html>'],
  ['a.HTM', 'html', '<!doctype html>'],
  ['a.jsonl', 'jsonl', '{"type":"session"'],
  ['a.txt', 'markdown', '# Why is'],
])('the name %s chooses %s', async (name, format, start) => {
  const out = path.join(scratch(), name)
  expect(await dsh(homeWith(richStory(4)), 'export', 'rich', '--out', out)).toMatchObject({ exit: 0, format })
  expect(fs.readFileSync(out, 'utf8').slice(0, start.length)).toBe(start)
})

test('the page is the same in every format, and has the title, date, model, summary and each call with its result', async () => {
  const pages = new Set<string>()
  for (const format of [0, 1, 2, 3, 4]) pages.add((await exported(homeWith(richStory(format)), 'html')).content)
  expect(pages.size).toBe(1)
  expect([...pages][0]).toMatch(
    /<title>Why is the cart total wrong\?<.*Sep 2\d, 2026.*deepseek-v4-flash.*3 turns.*Summary that replaced.*What was said so far.*>bash<\/span> <span class="detail">ls 1<\/span><\/summary>((?!<\/details).)*command: ls 1((?!<\/details).)*\nok</s,
  )
})

test('reasoning stands under the assistant, and a failed or unanswered call says so', async () => {
  const story = numbered(1).turn('ask 2', '', { calls: [1], crash: true })
  eventsOf(story, 'tool/result')[0].data.message.isError = true
  const { content } = await exported(homeWith(story), 'markdown')
  expect(content).toMatch(/### Assistant\n\n<details><summary>Reasoning.*ls 0 \(failed\).*Turn 2.*ls 0 \(no result\)/s)
  expect(content.match(/### Assistant/g)).toHaveLength(2)
})

test.each([0, 4])("a member's message in v%i is shown under its name, also with --words-only", async (format) => {
  const story = numbered(1, format)
  const source = { ...pluginSource(format, 'team-message', 'team-message'), senderName: 'reviewer' }
  story.emit(
    'user/message',
    { id: 'x', role: 'user', content: text('It is **fine**.'), source },
    { surfaceOp: 'append' },
  )
  const { content } = await exported(homeWith(story), 'markdown', '--words-only')
  expect(content).toContain('### Message from reviewer\n\nIt is **fine**.')
})

test('in Chinese, none of our own words is English', async () => {
  const { content } = await dsh(copyOfFixture('demo'), 'export', '7d1c', '--format', 'html', '--lang', 'zh')
  expect(content).toMatch(/<html lang="zh-CN">.*2026年9月.*第 2 轮.*缺失/s)
  expect(content.split('<body>')[1]).not.toMatch(/Turn|turns|User|Assistant|Reasoning|Missing|Input|Output|Injected/)
})

describe('a reply', () => {
  const USUAL = [
    '#### Found',
    'The **total** is *wrong* in `cart_total()`, ~~not~~ in snake_case: see [the docs](https://example.com/a?b=1&c=2).',
    '1. First\n   - inner\n2. Second',
    '```ts\nconst a = `<b>` && 1\n```',
    '> Quoted  \n> twice',
    '| a | b |\n| --- | ---: |\n| 1 | <https://example.com> |',
  ].join('\n\n')

  test('keeps its usual Markdown as it was written', async () => {
    expect(await replying(USUAL.replace('####', '##'), 'markdown')).toContain(`### Assistant\n\n${USUAL}\n\n`)
  })

  test('is rendered on the page', async () => {
    expect(await replying(USUAL, 'html')).toMatch(
      /<strong>total<\/strong>.*<a href="https:\/\/example.com\/a\?b=1&amp;c=2".*<ol>.*&lt;b&gt;.*<td class="right">/s,
    )
  })

  test('in Chinese ends its bold text and its addresses where the writer meant', async () => {
    expect(await replying(`**注意：**见${ORIGIN}/文档。然后清**“缓存”**即可`, 'html')).toMatch(
      /<strong>注意：<\/strong>见<a [^>]*>[^<]*文档<\/a>。然后清<strong>“缓存”<\/strong>即可/,
    )
  })

  test('names a local link and a remote image, and makes no link of a file name', async () => {
    const page = await replying(`[cart](src/购物车.ts), README.md, ![chart](${ORIGIN}/c.png)`, 'html')
    expect(page).toMatch(/<p>cart \(src\/购物车.ts\), README.md, <a href="[^"]*c.png"[^>]*>\[Image: chart\]<\/a>/)
  })

  test.each([
    ['deep quotes', `${'>'.repeat(5000)} needle`],
    ['deep lists', `${'- '.repeat(5000)}needle`],
    ['deep emphasis', `${'**'.repeat(5000)}needle${'**'.repeat(5000)}`],
    ['empty cells', `${'a|'.repeat(200)}\n${'-|'.repeat(200)}\n${'a\n'.repeat(200)}needle`],
    ['length', `${'word '.repeat(50_000)}needle`],
  ])('past the limit on %s is shown whole and unformatted', async (_, reply) => {
    for (const format of ['html', 'markdown']) {
      const content = await replying(reply, format)
      expect([/too deeply nested.*needle/s.test(content), content.length < 4 * reply.length + 20_000]).toEqual([
        true,
        true,
      ])
    }
  })
})

describe('hostile text', () => {
  const addressesIn = (html: string) =>
    Array.from(html.matchAll(/<[^>]* (?:href|src)="([^"]*)"/g), ([, address]) => address)
  const turnsIn = (html: string) => Array.from(html.matchAll(/<h2>(.*?)<\/h2>/g), ([, words]) => words)

  test.each([
    ['html', 'html head meta title style body header main section div span h1 h2 h3 details summary'],
    ['markdown', 'h1 h2 h3 details summary'],
  ])('in %s makes no element, no other link and no turn', async (format, ours) => {
    const home = scratch()
    const { turns } = writeHostileSession(home, ORIGIN)
    const { content } = await exported(home, format)
    const html = format === 'html' ? content : eagerViewer.render(content)
    expect(tagsBeyond(html, ours)).toEqual([])
    expect(addressesIn(html).filter((address) => !address.startsWith(`${ORIGIN}/`))).toEqual([])
    expect(turnsIn(html)).toEqual(Array.from({ length: turns }, (_, index) => `Turn ${index + 1}`))
    expect(html.match(/<details/g)?.length).toBe(html.match(/<\/details>/g)?.length)
    expect(html).toContain('<p>The last reply.</p>')
    expect(html).not.toMatch(/(?![\n\t])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]|language-mermaid/u)
  })

  test.each([
    ['**a ``b`**<i>``**', '**a b&#96;\\*\\*&lt;i>**'],
    ['~~`<i>`~~', '~~&lt;i>~~'],
    ['see //127.0.0.1/share', 'see /\\/127.0.0.1/share'],
  ])('such as %s, which some parsers read their own way, is written as plain text', async (reply, written) => {
    expect(await replying(reply, 'markdown')).toContain(`\n${written}\n`)
  })

  test('in any mixture stays inside its reply', async () => {
    const prose = await Prose.load('en')
    const marks = [
      '\n',
      '\n',
      '\n\n',
      ' ',
      '    ',
      '\t',
      '`',
      '``',
      '```',
      '~~~',
      '~~',
      '*',
      '**',
      '_',
      '- ',
      '1. ',
      '7) ',
      '> ',
    ]
    marks.push(
      '# ',
      '---',
      '=',
      '|',
      '\n-|-\n',
      '\\',
      '[',
      ']',
      '](x)',
      `](${ORIGIN})`,
      '!',
      ORIGIN,
      '<img src=x>',
      '<!--',
    )
    marks.push('字', '：', '&#32;', '&#10;', '&#96;', '&lt;', '&', 'a', ':')
    for (let seed = 0; seed < 3000; seed++) {
      const random = new Random(seed)
      const reply = Array.from({ length: random.int(1, 30) }, () => random.pick(marks)).join('')
      const html = eagerViewer.render(`${proseAsMarkdown(prose.tokensOf(reply) ?? [])}\n\n## Next`)
      expect([reply, tagsBeyond(html.replace(/<h2>Next<\/h2>\n$/, '')), html.endsWith('</h2>\n')]).toEqual([
        reply,
        [],
        true,
      ])
    }
  })
})

describe('images', () => {
  const GIF_START = Buffer.from('47494638396102000100800000', 'hex')
  const gifOf = (bytes: number, fill = 0) => Buffer.concat([GIF_START, Buffer.alloc(bytes, fill)])
  function showing(home: string, ...blocks: object[]) {
    const story = numbered(1)
    promptsOf(story)[0].data.content.push(...blocks)
    return exported(homeWith(story, home), 'html')
  }

  test('are embedded by the type of their bytes', async () => {
    const home = scratch()
    const bytes = fs.readFileSync(writeImage(home), 'base64')
    const { content, images } = await showing(home, {
      ...IMAGE,
      attachment: { ...IMAGE.attachment, mediaType: 'text/html' },
    })
    expect([images, content.includes(`src="data:image/gif;base64,${bytes}"`)]).toEqual([
      { embedded: 1, leftOut: {} },
      true,
    ])
  })

  test('that are missing, damaged, SVG or too large are marked, and the command says so', async () => {
    const home = scratch()
    writeImage(home, Buffer.from('not what its name says'))
    const { content, images } = await showing(
      home,
      IMAGE,
      { type: 'image', attachment: { attachmentId: `sha256:${'0'.repeat(64)}`, name: 'gone.png' } },
      storedImage(home, '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>', 'image/svg+xml'),
      storedImage(home, gifOf(9 * 2 ** 20), 'image/gif'),
      storedImage(home, Buffer.from('474946383961ffffffff800000', 'hex'), 'image/gif'),
    )
    expect(images).toEqual({ embedded: 0, leftOut: { damaged: 1, missing: 1, unsupported: 1, large: 2 } })
    expect(content).toContain('Image: gone.png (not shown: its file is missing)')
    expect((await cli(['export', 'a', '--format', 'html', '--home', home])).stderr).toMatch(/^5 images could not/)
  })

  test('stop at the limit for a page', async () => {
    const home = scratch()
    const story = numbered(1)
    promptsOf(story)[0].data.content.push(...Array(8).fill(storedImage(home, gifOf(7 * 2 ** 20), 'image/gif')))
    const { images } = await exported(homeWith(story, home), 'html', '--out', path.join(scratch(), 'a'), '--dry-run')
    expect(images).toEqual({ embedded: 6, leftOut: { full: 2 } })
  })
})

describe('--turns', () => {
  const said = (content: string) => [...new Set(content.match(/(ask|answer) \d/g))]

  test.each(['html', 'markdown', 'jsonl'])('gives only those turns in %s', async (format) => {
    const story = numbered(4)
    story.queue('ask 5')
    const { content, turns, unsent } = await exported(homeWith(story), format, '--turns', '2-3')
    expect([said(content), turns, unsent]).toEqual([['ask 2', 'answer 2', 'ask 3', 'answer 3'], [2, 3], []])
  })

  test('gives a prompt that follows a hole to its own turn', async () => {
    const story = numbered(4)
    const home = homeWith(without(story, eventsOf(story, 'turn/end')[1].seq, promptsOf(story)[2].seq - 1))
    const only = (turn: string) => exported(home, 'markdown', '--turns', turn)
    expect(said((await only('2')).content)).toEqual(['ask 2', 'answer 2'])
    expect((await only('3')).content).toMatch(/Turn 3 of 4.*Missing.*## Turn 3\n\n### User\n\n> ask 3/s)
    expect(await only('4-')).toMatchObject({ lost: [], losses: [], content: expect.not.stringContaining('Missing') })
  })

  test('marks a turn that is lost whole', async () => {
    const story = numbered(5)
    const [, first, , last] = eventsOf(story, 'turn/end')
    const { content, losses } = await exported(
      homeWith(without(story, first.seq + 1, last.seq)),
      'html',
      '--turns',
      '4',
    )
    expect(losses).toEqual([{ turn: 4, lost: 'turn' }])
    expect(content).toMatch(/could not be read.*<h2>Turn 4<\/h2>\n.*this turn was lost/s)
  })

  test.each([
    ['3', 'not-found'],
    ['0', 'usage'],
    ['2-1', 'usage'],
    ['last', 'usage'],
  ])('refuses %s, and leaves no file', async (turns, code) => {
    const out = path.join(scratch(), 'a.html')
    expect(await exported(homeWith(numbered(2)), 'html', '--turns', turns, '--out', out)).toMatchObject({
      exit: 2,
      error: { code },
    })
    expect(fs.existsSync(out)).toBe(false)
  })
})

test('--words-only keeps prompts, replies and holes, says so, and is not for JSONL', async () => {
  const home = copyOfFixture('demo')
  const { content } = await dsh(home, 'export', '7d1c', '--words-only')
  expect(content).toMatch(/Prompts and replies only.*Add a test.*Missing.*Done: add a test/s)
  expect(content).not.toMatch(/<details|ls 0|noon/)
  expect(await dsh(home, 'export', '7d1c', '--words-only', '--format', 'jsonl')).toMatchObject({ exit: 2 })
})

describe('a likely secret', () => {
  const secrets = madeUpSecrets(1)

  test.each(['html', 'markdown', 'jsonl'])('of each kind is noticed in %s', async (format) => {
    const story = numbered(1)
    for (const secret of secrets) story.turn('Look.', 'Seen.', { calls: [1], output: `It says:\n${secret.text}\n` })
    const found = (await exported(homeWith(story), format)).secrets
    const pairs = found.flatMap(({ kind, turns }) => turns.map((turn) => `${turn} ${kind}`))
    expect(pairs.sort()).toEqual(secrets.map(({ kind }, index) => `${index + 2} ${kind}`).sort())
  })

  test('is noticed wherever it lies in a long row', async () => {
    const story = numbered(1)
    const lengths = Array.from({ length: 20 }, (_, index) => 128 * 1024 - 20 * index)
    for (const length of lengths)
      story.turn('Look.', 'Seen.', {
        calls: [1],
        output: `${' '.repeat(length)}${secrets[0].text}${' '.repeat(20_000)}`,
      })
    expect((await exported(homeWith(story), 'jsonl')).secrets).toContainEqual({
      kind: 'deepseek',
      turns: lengths.map((_, index) => index + 2),
    })
  })

  test('is warned of without being shown, and only if it is in the export', async () => {
    const { value } = secrets[0]
    const home = homeWith(numbered(1).turn('Look.', 'Seen.', { calls: [1], output: value }))
    const run = (...flags: string[]) => cli(['export', 'a', '--home', home, ...flags])
    expect(await run()).toMatchObject({
      exit: 0,
      stderr: expect.stringMatching(/DeepSeek API key in turn 2\..*dsh scrub session-a --find --home/),
    })
    const { stdout, stderr } = await run('--json', '--out', path.join(scratch(), 'a.html'))
    expect(stdout + stderr + (await run()).stderr).not.toContain(value.slice(-4))
    expect([(await run('--words-only')).stderr, (await run('--turns', '1')).stderr]).toEqual(['', ''])
  })
})
