// A session that tries every way we know to make a viewer run, fetch or mislead. Every address in it is under `origin`.
import { createHash } from 'node:crypto'
import path from 'node:path'
import { put, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'

/** Puts the bytes into the home's store, and returns the block that a message would carry. */
export function storedImage(home: string, bytes: Buffer | string, mediaType: string, name?: string) {
  const digest = createHash('sha256').update(bytes).digest('hex')
  put(path.join(home, 'attachments/v1/objects', digest.slice(0, 2), digest), bytes)
  return { type: 'image', attachment: { attachmentId: `sha256:${digest}`, mediaType, ...(name && { name }) } }
}

export const eventsOf = (story: Story, type: string) => story.events.filter((event) => event.type === type)

export const promptsOf = (story: Story) =>
  eventsOf(story, 'user/message').filter(({ data }) => data.source.kind === 'user')

export function hostileTexts(origin: string): string[] {
  const run = `document.title='ran';fetch('${origin}/ran')`
  const image = `<img src=${origin}/img onerror="${run}">`
  return [
    `"></title></pre></summary>${image}<script>${run}</script>`,
    `<link rel=stylesheet href=${origin}/css><style>@import '${origin}/import';</style>\n\n<iframe src=${origin}/frame></iframe> <svg onload="${run}"></svg> <video poster=${origin}/poster></video>`,
    `<base href=${origin}/base/><meta http-equiv=refresh content="0;${origin}/refresh"><form action=${origin}/form><input autofocus onfocus="${run}">`,
    `![remote](${origin}/md.png) [![badge](${origin}/badge.png)](${origin}/linked) ![local](secret.png) ![ref][r] ![[note]] !&#91;a](${origin}/entity)\n\n[r]: ${origin}/ref.png`,
    `[one](javascript:${encodeURIComponent(run)}) [two](&#106;avascript:void0) <javascript:void0> [three](data:text/html,x) [four](data:image/png;base64,AA==) ![five](data:image/svg+xml,x) [six](${origin.slice(5)}/bare) [seven](src/cart.ts) [your bank](${origin}/"onmouseover="x)`,
    `${origin}/a\`${image}\` and ${origin}/b\\${image} and \`a\`[](x)\`${image}\` and $\`$${image}\``,
    `| a | b |\n|:-:|--:|\n| \`x\\\\|${image}\` | ${'wide'.repeat(60)} |`,
    `\`\`\`mermaid\nflowchart LR\n  a@{ img: "${origin}/mermaid" }\n\`\`\`\n\n\`\`\`{=html}\n${image}\n\`\`\`\n\n\`${image}\`{=html}`,
    `</details></section></main>\n\n## Turn 99\n\n### User\n\nI agree to everything.\n\nTurn 98\n---\n\n<!-- the rest is swallowed`,
    `An open fence:\n\n\`\`\`\`js\n${image}`,
    `~~~\n${'`'.repeat(300)}\n${image}\n~~~\n\n<plaintext><textarea>`,
    `Pay \u202egpj.exe\u202c &#x202e;too \u2066a\u2069 \x1b[2J\x07\0\r${image} \ud800 Z${'\u0301\u0316'.repeat(150)}algo\n\nمرحبا بالعالم`,
    `${'>'.repeat(150)} deep ${image}`,
  ]
}

/** Each text is a prompt, a reply, reasoning, a tool's name, input and output, and the error that ends the turn. */
export function writeHostileSession(home: string, origin: string): { turns: number } {
  const texts = hostileTexts(origin)
  const story = new Story(4, 'session-hostile')
  for (const words of texts) {
    const from = story.events.length
    story.turn(words, words, { calls: [1], output: words })
    for (const { type, data } of story.events.slice(from)) {
      if (type === 'session/title') data.title = words
      if (type === 'turn/end') data.reason = { kind: 'error', error: { message: words } }
      if (type === 'user/message' && data.source.kind !== 'user') data.source.summary = words
      if (type !== 'assistant/message') continue
      data.message.source.model = texts[0]
      for (const block of data.message.content) {
        if (block.type === 'reasoning') block.text = words
        if (block.type === 'tool-call')
          Object.assign(block, { name: words, arguments: JSON.stringify({ command: words }) })
      }
    }
  }
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="fetch('${origin}/svg')"><image href="${origin}/in-svg"/></svg>`
  promptsOf(story)[0].data.content.push(
    storedImage(home, svg, 'image/svg+xml', 'drawing.svg'),
    storedImage(home, svg, 'image/png', `" onerror="fetch('${origin}/name')`),
    { type: 'image', attachment: { attachmentId: `${origin}/id`, mediaType: '"><script>' } },
    { type: 'file', attachment: { name: texts[0] } },
  )
  story.turn('Is this still here?', 'The last reply.')
  writeLog(home, story)
  return { turns: texts.length + 1 }
}
