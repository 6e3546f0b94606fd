// Started by `conformance/package`. The executable gets an empty PATH, and the clone that it was built in is gone.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { availableParallelism } from 'node:os'
import path from 'node:path'
import { test } from 'node:test'
import { zipSync } from 'fflate'
import { broken } from '../fixtures/builder/cases.ts'
import { put, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { shellWord } from '../src/text/words.ts'
import { snapshot } from '../test/support/run.ts'
import { liveHost } from './live-host.ts'
import { hostExecutable } from './tools/host.ts'

const EXECUTABLE = process.env.EXECUTABLE as string
const scratch = (): string => fs.mkdtempSync(path.join(process.env.TMPDIR as string, 'scratch-'))
const USER = scratch()

interface Start {
  env?: Record<string, string>
  program?: string
  /** Each answer is typed once its question has appeared. */
  answers?: [question: RegExp, answer: string][]
}

/** Runs a program, checks its exit code and returns all that it printed. Its input stays open, as a hang needs. */
async function run(exit: number, home: string, args: string[], { env, program, answers = [] }: Start = {}) {
  const child = spawn(program ?? EXECUTABLE, args, {
    cwd: path.dirname(EXECUTABLE),
    env: { PATH: '', HOME: USER, DSH_HOME: home, ...env },
    timeout: 120_000,
  })
  let out = ''
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => {
      out += text
      if (answers[0]?.[0].test(out)) child.stdin.write(answers.shift()?.[1])
    })
  const [code] = await once(child, 'close')
  assert.deepEqual([code, answers], [exit, []], `${args.join(' ')}: ${out}`)
  return out
}

const story = (id: string) => new Story(4, id).preset('workspace-write').turn('Hello', '**Done.**', { calls: [1] })

function damagedHome(): string {
  const home = scratch()
  writeLog(home, broken(story('hurt').turn('More', 'Done.'), 'unanswered-call'))
  return home
}

test('four first starts at once all work, and doctor writes nothing into the home', async () => {
  const home = damagedHome()
  const before = snapshot(home)
  for (const out of await Promise.all([1, 2, 3, 4].map(() => run(1, home, ['doctor']))))
    assert.match(out, /unanswered-call/)
  assert.deepEqual(snapshot(home), before)
  assert.equal(fs.readdirSync(path.join(USER, '.cache/dsh-surgeon')).length, 1)
})

test('with a cache that cannot be made it uses the temporary folder, and with no folder it says so', async () => {
  const [home, temporary] = [damagedHome(), scratch()]
  const file = put(path.join(scratch(), 'file'), '')
  await run(1, home, ['doctor'], { env: { XDG_CACHE_HOME: file, TMPDIR: temporary } })
  assert.deepEqual(fs.readdirSync(temporary), [`dsh-surgeon-${process.getuid?.()}`])
  fs.chmodSync(temporary, 0o777)
  const { error } = JSON.parse(await run(4, home, ['doctor', '--json'], { env: { DSH_SURGEON_UNPACK_DIR: temporary } }))
  assert.match(error.message, /another user can write to.*DSH_SURGEON_UNPACK_DIR/s)
})

test('a held lock refuses it; it repairs and installs; the real host loads the plugin and goes on', async (t) => {
  const home = damagedHome()
  const [lock] = fs.globSync(path.join(home, 'sessions/*/hurt')).map((folder) => path.join(folder, 'session.lock'))
  const refusal = await run(3, home, [lock, EXECUTABLE, 'repair', '--yes'], { program: '/usr/bin/flock' })
  assert.match(refusal, /A host has hurt open/)
  await run(0, home, ['repair', '--yes'])
  await run(0, home, ['install'])
  // The copy in the home must not lean on what was unpacked.
  fs.rmSync(path.join(USER, '.cache'), { recursive: true })
  const host = await liveHost({ home })
  t.after(() => host.stop())
  assert.equal((await host.use('hurt', 'session_doctor', {})).withErrors, 0)
  const signIn = await fetch(host.pageUrl() as string, { redirect: 'manual' })
  const headers = { cookie: signIn.headers.get('set-cookie')?.split(';')[0] ?? '' }
  const page = await (await fetch(new URL('/', host.pageUrl()), { headers })).text()
  assert.match(page, /dsh-surgeon\/client\.js/)
  assert.match(await run(3, home, ['rewind', 'hurt', '--to-turn', '1', '--yes']), /A host has hurt open/)
  await host.stop()
  const launcher = { program: hostExecutable(), env: { HOME: path.resolve(hostExecutable(), '../../..') } }
  assert.equal(JSON.parse(await run(0, home, ['doctor', '--json'], launcher)).sessions.length, 1)
})

test('the libraries that load on first use', async () => {
  const [home, out] = [scratch(), scratch()]
  const token = `ghp_${randomBytes(18).toString('hex')}`
  writeLog(home, story('well').turn(`My token is ${token}`, 'Noted.'))
  assert.match(await run(0, home, ['list']), /well/)
  assert.match(await run(1, home, ['scrub', '--find', '--json']), /github/i)
  await run(0, home, ['export', 'well', '--format', 'html', '--out', path.join(out, 'well.html')])
  assert.match(fs.readFileSync(path.join(out, 'well.html'), 'utf8'), /<strong>Done\.<\/strong>/)
  const [log] = fs.globSync('sessions/*/well/*.zstd', { cwd: home })
  fs.writeFileSync(path.join(out, 'well.zip'), zipSync({ [log]: fs.readFileSync(path.join(home, log)) }))
  const other = scratch()
  writeLog(other, story('other'))
  await run(0, other, ['import', path.join(out, 'well.zip'), '--yes'])
  assert.match(await run(0, other, ['list']), /well/)
  put(path.join(other, 'cordis.patch.yml'), '- id: permission\n  config: [\n')
  assert.match(await run(0, other, ['doctor', '--json']), /Flow sequence/)
})

test('both kinds of thread run to their end', async () => {
  // A thread that fails changes only the time, so this looks at the threads themselves.
  const probe = put(
    path.join(scratch(), 'probe.cjs'),
    "process.on('worker', (worker) => worker.on('exit', (code) => console.error('thread ended with', code)).ref())",
  )
  const env = { NODE_OPTIONS: `--require ${probe}` }
  const home = scratch()
  for (const id of ['a', 'b', 'c']) writeLog(home, story(id))
  assert.match(await run(0, home, ['doctor', '--threads', '2'], { env }), /thread ended with 0/)
  const long = story('long')
  for (let turn = 0; turn < 120; turn++) long.turn(randomBytes(40_000).toString('base64'), 'Noted.')
  writeLog(home, long)
  if (availableParallelism() > 1) assert.match(await run(0, home, ['doctor', 'long'], { env }), /thread ended with 0/)
})

test('suggested commands and shell-init use the name that it has', async () => {
  const home = damagedHome()
  const bash = { program: '/bin/bash' }
  assert.match(await run(1, home, ['-c', './surgeon doctor'], bash), / \.\/surgeon repair/)
  const onPath = { ...bash, env: { PATH: path.dirname(EXECUTABLE) } }
  assert.match(await run(1, home, ['-c', 'surgeon doctor'], onPath), / surgeon repair/)
  const { fix } = JSON.parse(await run(1, home, ['doctor', '--json'])).sessions[0].findings[0]
  const script = 'eval "$(./surgeon shell-init bash)"; cd /; dsh doctor'
  assert.match(await run(1, home, ['-c', script], bash), / dsh repair/)
  await run(0, home, ['-c', `cd /; ${fix} --yes`], bash)
})

test('with no arguments it offers the repair and waits in a terminal, and only looks without one', async () => {
  const home = damagedHome()
  const before = snapshot(path.join(home, 'sessions'))
  const inTerminal = (exit: number, ...answers: NonNullable<Start['answers']>) =>
    run(exit, home, ['-qec', shellWord(EXECUTABLE), '/dev/null'], {
      program: '/usr/bin/script',
      answers: [...answers, [/Press Enter to close/, '\n']],
    })
  assert.match(await run(1, home, []), /unanswered-call/)
  assert.match(await inTerminal(2, [/y\/N/, 'n\n']), /unanswered-call/)
  assert.deepEqual(snapshot(path.join(home, 'sessions')), before)
  await inTerminal(0, [/y\/N/, 'y\n'])
  assert.doesNotMatch(await inTerminal(0), /unanswered-call/)
})
