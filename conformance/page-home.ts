// A home with one session for each thing that the page can say, for the check of the page and for its screenshot.
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { GONE, onRoute } from '../fixtures/builder/choice-cases.ts'
import { framesOf, writeCache, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { type Log, Story } from '../fixtures/builder/story.ts'

const CLI = fileURLToPath(new URL('../bin/dsh', import.meta.url))

export const TITLES = {
  healthy: 'Plan the release',
  foreign: 'Fix the cart total',
  stuck: 'Rename the tables',
  unrouted: 'Tidy the logs',
  holed: 'Speed up the search',
  hostile: '<img src=x onerror="window.hacked=1"> **bold**',
}

const TURNS = [
  ['Why is the search slow?', 'It reads every row. An index on `name` would help.'],
  ['Add the index.', 'Added. A search takes 40 ms.'],
  ['What about accents?', 'They are folded before the lookup.'],
  ['Write a test for it.', 'The test covers accents and empty input.'],
  ['Is it ready to merge?', 'Yes. All tests pass.'],
] as const

function story(id: string, cwd: string): Story {
  const told = new Story(4, id, { cwd }).preset('workspace-write')
  for (const [prompt, reply] of TURNS) told.turn(prompt, reply, { calls: [1] })
  return told
}

/** The bytes of a log without the frames that hold its third turn. */
function withHole(log: Log): Buffer {
  const [start, end] = ['turn/start', 'turn/end'].map(
    (type) => log.events.find((event) => event.type === type && event.data.turn === 3).seq,
  )
  const kept = framesOf(log, 1).filter(({ rows }) => !rows.some(({ seq }) => seq >= start - 1 && seq <= end))
  return Buffer.concat(kept.map(({ bytes }) => bytes))
}

/** The host opens such a session, and then cannot send its history to the model. */
function nestResult({ events }: Log): void {
  const { message } = events.find(({ type }) => type === 'tool/result').data
  message.content = [message.content]
}

/** Each session has its key in `TITLES` for an id. */
export function fillHome(home: string, project: string, ids = Object.keys(TITLES)): void {
  for (const id of ids) {
    const log = story(id, project)
    const title = TITLES[id as keyof typeof TITLES]
    log.emit('session/title', { title, messageSeqs: [], source: { kind: 'user' } })
    if (id === 'foreign') log.emit('cost/step', { cents: 3 })
    // The sidebar folds away all but the five latest, and no check looks for this one there.
    if (id === 'hostile') log.header.createdAt -= 1000
    if (id === 'unrouted') onRoute(log, GONE)
    if (id === 'stuck') nestResult(log)
    writeLog(home, log, id === 'holed' || id === 'hostile' ? withHole(log) : undefined)
    writeCache(home, log, title, 2)
  }
  writeWorkspace(home, project, ids)
  execFileSync(process.env.PRODUCT_NODE ?? process.execPath, [CLI, 'install', '--profile', 'web', '--home', home])
}
