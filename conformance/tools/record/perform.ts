// Has one real host write the scenes into a home.
import { once } from 'node:events'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { disabledRows, pluginRow, startHost, TEAM_ROWS, WEB_ARGS, WEB_OUTBOUND } from '../host.ts'
import { blocksOf, type ModelRequest, type Reply, startModel } from '../mock-model.ts'
import { PICTURE, type Play, playFor } from './scenes.ts'

const PLUGIN = fileURLToPath(new URL('recorder-plugin.mjs', import.meta.url))
/** The older builds cannot load this row. In the newest it runs beside the turn, so its events would have no fixed place. */
const MODEL_TITLES = 'session-title-llm'
const PATIENCE_MS = 600_000
const LATE_MS = 2000

/** The next reply to the newest scripted prompt of a request. Summaries and the host's own rounds get a plain answer. */
async function nextReply({ replies, answeredLate }: Play, { messages }: ModelRequest): Promise<Reply> {
  const said = messages.filter(({ role }) => role === 'user').flatMap(blocksOf)
  const prompt = said.flatMap(({ text }) => [...replies.keys()].filter((one) => text?.includes(one))).at(-1) ?? ''
  const reply = replies.get(prompt)?.shift()
  if (reply && answeredLate.includes(prompt)) await sleep(LATE_MS)
  return reply ?? [{ text: 'Noted.' }]
}

/** `ids.json` in the home then gives the id of each scene's session. */
export async function perform(release: string, format: number, target: string): Promise<void> {
  // The host would read the instructions of this repository into a session that worked inside it.
  const work = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'dsh-record-')))
  const [home, project] = [path.join(work, 'home'), path.join(work, 'project')]
  const [out, streamingFile] = [path.join(work, 'outcome.json'), path.join(work, 'streaming')]
  fs.mkdirSync(path.join(project, 'shop'), { recursive: true })
  fs.writeFileSync(path.join(project, 'picture.gif'), PICTURE)
  const presets = format < 4 ? path.join(home, 'presets') : undefined
  const play = playFor(format)
  const model = await startModel(async (request) => {
    const reply = await nextReply(play, request)
    if ('unfinished' in reply) fs.writeFileSync(streamingFile, '')
    return reply
  })
  try {
    let ids: Record<string, string> = {}
    for (const { scenes, teams } of play.acts) {
      fs.writeFileSync(out, JSON.stringify({ error: 'It stopped or hung.' }))
      const rows = [
        ...disabledRows([...WEB_OUTBOUND, MODEL_TITLES]),
        ...(presets
          ? [
              {
                id: 'agent-presets',
                config: { default: 'standard', includeShippedRoot: false, roots: [{ path: presets, trust: 'system' }] },
              },
            ]
          : []),
        ...(teams ? TEAM_ROWS : []),
        pluginRow(home, PLUGIN, { scenes, project, known: ids, streamingFile, presets, out }),
      ]
      const env = { TMPDIR: work }
      const host = startHost({ home, release, rows, env, modelUrl: model.url, profile: 'web', args: WEB_ARGS })
      let printed = ''
      for (const stream of [host.stdout, host.stderr]) stream.on('data', (chunk) => (printed += chunk))
      const watchdog = setTimeout(() => host.kill('SIGKILL'), PATIENCE_MS)
      await once(host, 'exit')
      clearTimeout(watchdog)
      const outcome = JSON.parse(fs.readFileSync(out, 'utf8'))
      if (outcome.error)
        throw new Error(`The host ${release} was not recorded. ${outcome.error}\n${printed.slice(-2000)}`)
      ids = outcome.ids
    }
    const unplayed = [...play.replies].filter(([, left]) => left.length > 0).map(([prompt]) => prompt)
    if (unplayed.length > 0)
      throw new Error(`The host ${release} did not ask for all replies to: ${unplayed.join(' | ')}`)
    for (const part of ['sessions', 'attachments', 'storages']) {
      const from = path.join(home, part)
      if (fs.existsSync(from)) fs.cpSync(from, path.join(target, part), { recursive: true })
    }
    fs.writeFileSync(path.join(target, 'ids.json'), JSON.stringify(ids))
  } finally {
    model.close()
    fs.rmSync(work, { recursive: true, force: true })
  }
}
