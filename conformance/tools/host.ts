// Installs and starts the makers' own builds of DeepSeek Harness, and keeps them on loopback.
import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

/** Whatever is fetched or recorded lies here. Git ignores it. */
export const CACHE = fileURLToPath(new URL('../../.cache', import.meta.url))

/** The releases on PyPI, by the log format that each writes. */
export const RELEASES = { v0: '0.1.2rc1', v3: '0.1.5rc1', v4: '0.2.1rc2' }

export const WEB_ARGS = ['--host', '127.0.0.1', '--port', '0', '--no-open']
/** Rows of the web profile that would reach beyond the scripted model. */
export const WEB_OUTBOUND = ['desktop-product-telemetry', 'product-analytics', 'account-controller']
/** Rows of every shipped profile that would. */
const OUTBOUND = [
  'session-telemetry-otel',
  'deepseek-account',
  'llm-deepseek-account',
  'plugin-manager',
  'web-fetch-http',
]

export const disabledRows = (ids: string[]): object[] => ids.map((id) => ({ id, disabled: true }))

/** Patch rows that turn on Teams, as the host's own Team profile does. */
export const TEAM_ROWS: object[] = [
  ...disabledRows(['tool-subagent-control', 'tool-subagent-list-agents', 'tool-subagent', 'tool-subagent-fork']),
  {
    insert: [
      { id: 'agent-team', name: '@deepseek-ai/dsh-experimental-agent-team' },
      {
        id: 'tool-agent-team',
        name: '@deepseek-ai/dsh-experimental-tool-agent-team',
        config: { freshProvider: 'spawn', forkProvider: 'fork' },
      },
    ],
  },
]

/** A folder of the cache, filled on first use. It appears whole or not at all, since checks run side by side. */
export function cached(name: string, fill: (folder: string) => void): string {
  const folder = path.join(CACHE, name)
  if (fs.existsSync(folder)) return folder
  fs.mkdirSync(path.dirname(folder), { recursive: true })
  const draft = fs.mkdtempSync(`${folder}.draft-`)
  try {
    fill(draft)
    fs.renameSync(draft, folder)
  } catch (error) {
    if (!fs.existsSync(folder)) throw error
  } finally {
    fs.rmSync(draft, { recursive: true, force: true })
  }
  return folder
}

const usualRelease = (): string => process.env.DSH_HOST_RELEASE ?? RELEASES.v4

/** The host's executable. The first call installs it from PyPI, which takes about 15 s and 310 MB. */
export function hostExecutable(release = usualRelease()): string {
  const installed = cached(`hosts/${release}`, (folder) => {
    const pip = ['-m', 'pip', 'install', '-q', '--pre', '--no-deps', '--target', folder]
    execFileSync('python3', [...pip, `deepseek-harness-runtime-bin==${release}`], { stdio: 'pipe' })
  })
  const runtime = path.join(installed, 'deepseek_harness_runtime', 'runtime')
  const name = fs.readdirSync(runtime).find((file) => /runtime.*(x64|arm64)$/.test(file))
  if (!name) throw new Error(`There is no executable in ${runtime}.`)
  return path.join(runtime, name)
}

export interface HostOptions {
  home: string
  /** Every URL that the host knows is pointed here. */
  modelUrl: string
  /** Given with `--patch`, so they leave no trace in the home. */
  rows?: object[]
  profile?: string
  args?: string[]
  cwd?: string
  env?: Record<string, string>
  /** A version on PyPI. The default is `$DSH_HOST_RELEASE`, or else the v4 host. */
  release?: string
}

export function startHost(options: HostOptions): ChildProcessWithoutNullStreams {
  const { home, modelUrl, rows = [], profile = 'sdk', args = [], cwd = home, env, release = usualRelease() } = options
  const executable = hostExecutable(release)
  const patchFolder = fs.mkdtempSync(path.join(tmpdir(), 'dsh-patch-'))
  const patch = path.join(patchFolder, 'patch.yml')
  fs.writeFileSync(patch, JSON.stringify([...disabledRows(OUTBOUND), ...rows]))
  const host = spawn(executable, ['--profile', profile, '--patch', patch, ...args], {
    cwd,
    env: {
      PATH: process.env.PATH,
      // The host unpacks its native modules under HOME, and must not read the user's own settings.
      HOME: path.join(CACHE, 'hosts', release),
      DSH_HOME: home,
      DEEPSEEK_API_KEY: 'mock',
      DSH_TELEMETRY_DISABLED: '1',
      DSH_TELEMETRY_MODE: 'DISABLED',
      DEEPSEEK_BASE_URL: modelUrl,
      DEEPSEEK_SEARCH_BASE_URL: modelUrl,
      DSH_TELEMETRY_OTLP_URL: modelUrl,
      ...env,
    },
  })
  host.on('exit', () => fs.rmSync(patchFolder, { recursive: true, force: true }))
  return host
}

export interface PluginRow {
  insert: [{ id: string; name: string; config: object }]
}

/** The patch row that loads a plugin file. It is copied under the home's profiles, where its imports reach the host's own packages. */
export function pluginRow(home: string, file: string, config: object = {}): PluginRow {
  const copy = path.join(home, 'profiles', path.basename(file))
  fs.cpSync(file, copy)
  return { insert: [{ id: `local-${path.basename(file)}`, name: copy, config }] }
}
