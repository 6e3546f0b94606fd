// Started by `conformance/windows`. This file runs on Linux, and all that it starts runs under Wine, but for PowerShell.
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { fromWindowsWord, windowsWord } from '../src/text/windows-word.ts'

const PREFIX = process.env.WINEPREFIX as string
const DRIVE = path.join(PREFIX, 'drive_c')
const NODE = 'C:\\tool\\node.exe'
const SESSION = 'sessions\\--tmp--\\session-rich'
const LOG = `${SESSION}\\session.jsonl.zstd`

interface Result {
  exit: number
  out: string
}
type Env = Record<string, string>

const onLinux = (file: string): string => path.join(DRIVE, ...file.split('\\').slice(1))
let count = 0

/** Node's Windows build cannot use Linux pipes, so its output goes to a file. */
async function wine(argv: string[], env: Env = {}, input = ''): Promise<Result> {
  const file = path.join(PREFIX, `stdio-${count++}`)
  fs.writeFileSync(`${file}.in`, input)
  const [from, to] = [fs.openSync(`${file}.in`, 'r'), fs.openSync(file, 'a')]
  const environment = { ...process.env, DSH_HOME: '', WINEPATH: 'C:\\tool', ...env }
  const child = spawn('wine', argv, { cwd: DRIVE, env: environment, stdio: [from, to, to], timeout: 60_000 })
  const [exit] = await once(child, 'exit')
  for (const fd of [from, to]) fs.closeSync(fd)
  return { exit, out: fs.readFileSync(file, 'utf8') }
}

async function dsh(exit: number, argv: string[], env: Env = {}): Promise<string> {
  const result = await wine([NODE, 'C:\\tool\\bin\\dsh', ...argv], env)
  assert.equal(result.exit, exit, `${argv.join(' ')}: ${result.out}`)
  return result.out
}

// Like the launcher that npm writes, it hands its arguments on through cmd.exe.
fs.writeFileSync(onLinux('C:\\tool\\dsh-surgeon.cmd'), `@${NODE} C:\\tool\\bin\\dsh %*\r\n`)

/** Types a line at the prompt of cmd.exe. */
async function paste(line: string): Promise<string> {
  return (await wine(['cmd'], {}, `${line}\r\nexit\r\n`)).out
}

function homeOf(name: string, folder = `home ${count++}`): string {
  fs.cpSync(path.join('fixtures/cases', name), path.join(DRIVE, folder), { recursive: true })
  return `C:\\${folder}`
}

function logsIn(home: string): Record<string, string> {
  const root = onLinux(`${home}\\sessions`)
  const names = fs.readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((name) => /\.(zstd|tmp)$/.test(name))
  return Object.fromEntries(names.map((name) => [name, fs.readFileSync(path.join(root, name), 'base64')]))
}

async function until(isSo: () => boolean): Promise<void> {
  for (const deadline = Date.now() + 30_000; !isSo(); await sleep(10)) assert.ok(Date.now() < deadline, `${isSo}`)
}

async function holding<T>(how: 'lock' | 'read', file: string, work: () => Promise<T>): Promise<T> {
  const signal = `C:\\signal-${count++}`
  const holder = wine([NODE, 'C:\\tool\\windows-holder.cjs', how, file, signal])
  await until(() => fs.existsSync(onLinux(signal)))
  try {
    return await work()
  } finally {
    fs.rmSync(onLinux(signal))
    await holder
  }
}

test('the executable is refused by a held lock and then repairs, with no Node and no package', async (t) => {
  const home = homeOf('unanswered-call', '我的 other home')
  const before = logsIn(home)
  const executable = async (exit: number, ...argv: string[]): Promise<string> => {
    const result = await wine(['C:\\Downloads\\dsh-surgeon.exe', ...argv], { WINEPATH: '', DSH_HOME: home })
    assert.equal(result.exit, exit, `${argv.join(' ')}: ${result.out}`)
    return result.out
  }
  await holding('lock', `${home}\\${SESSION}\\session.lock`, async () => {
    const [tool, away] = [onLinux('C:\\tool'), path.join(PREFIX, 'away')]
    fs.renameSync(tool, away)
    t.after(() => fs.renameSync(away, tool))
    assert.match(await executable(3, 'repair', '--yes'), /A host has session-rich open/)
  })
  assert.deepEqual(logsIn(home), before)
  // With no arguments and no terminal it only looks.
  assert.match(await executable(1), / C:\/Downloads\/dsh-surgeon\.exe repair/)
  await executable(0, 'repair', '--yes')
  await executable(0, 'doctor')
})

test('doctor, repair and undo, in a home with a Chinese name', async () => {
  const home = homeOf('unanswered-call', '我的 home')
  const before = logsIn(home)
  assert.match(await dsh(1, ['doctor', '--home', home]), /unanswered-call/)
  await dsh(0, ['repair', '--yes', '--home', home])
  await dsh(0, ['doctor', '--home', home])
  await dsh(0, ['undo', '--yes', '--home', home])
  assert.deepEqual(logsIn(home), before)
})

test('relocate and its undo', async () => {
  const home = homeOf('missing-cwd')
  const before = logsIn(home)
  fs.mkdirSync(onLinux('C:\\Project'))
  await dsh(0, ['relocate', '/no/such/project', 'C:\\Project', '--yes', '--home', home])
  assert.deepEqual(Object.keys(logsIn(home)), ['--C-Project--/session-rich/session.v4.jsonl.zstd'])
  assert.doesNotMatch(await dsh(0, ['doctor', '--home', home]), /missing-cwd/)
  await dsh(0, ['undo', '--yes', '--home', home])
  assert.deepEqual(logsIn(home), before)
})

for (const folder of ["Mia's home (2)", 'R&D %OS% $x ^!']) {
  test(`the suggested repair and undo, pasted into cmd.exe, in ${folder}`, async () => {
    const home = homeOf('unanswered-call', folder)
    const before = logsIn(home)
    const { fix } = JSON.parse(await dsh(1, ['doctor', '--json', '--home', home])).sessions[0].findings[0]
    const out = await paste(`${fix} --yes`)
    await dsh(0, ['doctor', '--home', home])
    await paste(`${/dsh-surgeon undo [^\r\n]*/.exec(out)?.[0]} --yes`)
    assert.deepEqual(logsIn(home), before)
  })
}

const WORDS = [
  ...[
    '--',
    '-a.b',
    'a,b',
    '@a',
    'a=b',
    'a;b',
    '#a',
    '(a)',
    "it's",
    '{U+0025}',
    'C:\\',
    'C:\\a b\\',
    '\\\\wsl$\\Ubuntu',
  ],
  ...['%OS%', '!OS!', '$HOME', '$(echo a)', '`n', 'a"b', 'a&echo', 'a|b>c', 'a^b'],
]
const ECHO = 'console.log(JSON.stringify(process.argv.slice(2)))'
const wordsIn = (out: string): string[] => JSON.parse(/\[".*"\]/.exec(out)?.[0] ?? out).map(fromWindowsWord)

test('awkward words come through cmd.exe and a .cmd launcher', async () => {
  fs.writeFileSync(onLinux('C:\\tool\\words.cjs'), ECHO)
  fs.writeFileSync(onLinux('C:\\tool\\words.cmd'), `@${NODE} C:\\tool\\words.cjs %*\r\n`)
  assert.deepEqual(wordsIn(await paste(`words ${WORDS.map(windowsWord).join(' ')}`)), WORDS)
})

test("awkward words come through PowerShell's Linux build and a .ps1 launcher", () => {
  const words = [...WORDS, '“我的” ‘项目’']
  const at = (name: string): string => path.join(PREFIX, name)
  fs.writeFileSync(at('words.cjs'), ECHO)
  fs.writeFileSync(at('words.ps1'), `& '${process.execPath}' '${at('words.cjs')}' $args`)
  fs.writeFileSync(at('pasted.ps1'), `./words.ps1 ${words.map(windowsWord).join(' ')}`)
  const quiet = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' }
  const env = {
    ...process.env,
    ...quiet,
    HOME: PREFIX,
    DOTNET_ROOT: path.join(process.env.PWSH as string, '../../lib/dotnet'),
  }
  const out = execFileSync(process.env.PWSH as string, ['-NoProfile', '-File', 'pasted.ps1'], {
    cwd: PREFIX,
    env,
    encoding: 'utf8',
  })
  assert.deepEqual(wordsIn(out), words)
})

test("the host's lock holds, by whichever path each of us reaches the home", async () => {
  const home = homeOf('unanswered-call')
  const before = logsIn(home)
  const [link, other] = ['C:\\link', 'C:\\other link']
  for (const name of [link, other]) fs.symlinkSync(onLinux(home), onLinux(name))
  const refused = async (ours: string, env: Env = {}): Promise<void> =>
    assert.match(await dsh(3, ['repair', '--yes', '--home', ours], env), /A host has session-rich open/)
  await holding('lock', `${home}\\${SESSION}\\session.lock`, async () => {
    for (const ours of [home, home.toUpperCase(), link]) await refused(ours)
  })
  await holding('lock', `${link}\\${SESSION}\\session.lock`, async () => {
    await refused(link)
    for (const ours of [home, other]) await refused(ours, { DSH_HOME: link })
  })
  assert.deepEqual(logsIn(home), before)
  await dsh(0, ['repair', '--yes', '--home', other], { DSH_HOME: link })
})

test('a reader that keeps a log open gets a hint, and nothing changes', async () => {
  const home = homeOf('unanswered-call')
  const before = logsIn(home)
  await holding('read', `${home}\\${LOG}`, async () => {
    // The second run meets the first one's backup, a link that could not be removed either.
    for (let run = 0; run < 2; run++) {
      const out = await dsh(4, ['repair', '--yes', '--home', home])
      assert.match(out, /session\.jsonl\.zstd be changed \(EPERM\)\. Close any program.*Nothing was changed/s)
    }
    assert.doesNotMatch(await dsh(1, ['doctor', '--home', home]), /unfinished-operation/)
  })
  assert.deepEqual(logsIn(home), before)
  await dsh(0, ['repair', '--yes', '--home', home])
  await dsh(0, ['doctor', '--home', home])
  assert.equal(fs.readdirSync(onLinux(`${home}\\surgeon\\operations`)).length, 1)
})

test('a reader that lets go is waited for', async () => {
  const home = homeOf('unanswered-call')
  const operations = onLinux(`${home}\\surgeon\\operations`)
  const isRenaming = (): boolean =>
    fs.existsSync(operations) &&
    fs.readdirSync(operations).some((id) => fs.existsSync(`${operations}/${id}/pending.json`))
  const { repair } = await holding('read', `${home}\\${LOG}`, async () => {
    const started = dsh(0, ['repair', '--yes', '--home', home])
    await until(isRenaming)
    await sleep(200)
    return { repair: started }
  })
  await repair
  await dsh(0, ['doctor', '--home', home])
})
