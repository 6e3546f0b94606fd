// The published packages of the older hosts as a judge: the v0 storage layer, the migrations up to v3, and the Team projection.
// The packages from 0.1.3 on import three things from sibling versions that cannot be installed, and STAND_INS supplies them.
// So these are the host's rules without the newer `Session.fromRestore` and the newer file layer; frames are split here.
import fs from 'node:fs'
import { createRequire, registerHooks } from 'node:module'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { zstdDecompressSync } from 'node:zlib'
import { CACHE } from './host.ts'

/** A parsed line of a log. Checks damage these on purpose, so no member is certain. */
export type Row = Record<string, any>

/** A whole log, as the host's migrations hand it on. */
export interface Artifact {
  header: Row
  inheritedEventCount: number
  events: Row[]
}

/** The v0 host's storage service. `load` may rewrite a log. */
export interface Persistence {
  list(): Promise<Row[]>
  load(id: string): Promise<{ events: Row[] }>
}

const installed = createRequire(path.join(CACHE, 'judge/package.json'))
const urlOf = (name: string): string => pathToFileURL(installed.resolve(`@deepseek-ai/${name}`)).href
/** The packages lie in the cache, where the type checker does not look. */
const load = (name: string): Promise<any> => import(urlOf(name))

const STAND_INS: [importer: string, specifier: string, source: string][] = [
  [
    'dsh-session-format-catalog',
    '@deepseek-ai/dsh-session',
    `
    export { KNOWN_SESSION_EVENT_TYPES, SessionId } from ${JSON.stringify(urlOf('dsh-session'))}
    export const SESSION_FORMAT_VERSION = 2
    export const SessionLogOffset = n => n
    export const Session = { fromRestore() { throw new Error('the 0.1.3 Session is not installed') } }`,
  ],
  // One record per chunk; the migration itself joins neighbouring records into runs.
  [
    'dsh-session-format-v1-to-v2',
    '@deepseek-ai/dsh-llm',
    `
    const need = (ok, chunk) => { if (!ok) throw new TypeError('(stand-in) malformed stream chunk ' + JSON.stringify(chunk)) }
    function toRecord({ time, chunk }) {
      const { type, index, text, id, name, argumentsDelta } = chunk
      need(Number.isSafeInteger(time), chunk)
      if (['block-start', 'block-end', 'usage', 'finish'].includes(type)) return { type: 'chunk', time, chunk }
      need(Number.isSafeInteger(index) && index >= 0, chunk)
      const run = { type: String(type).replace('-delta', '-chunks'), time0: time, index, dt: [] }
      if (type === 'text-delta' || type === 'reasoning-delta') return need(typeof text === 'string', chunk), { ...run, texts: [text] }
      need(type === 'tool-call-delta' && [id, argumentsDelta, name === undefined ? '' : name].every(v => typeof v === 'string'), chunk)
      if (id === '' || name === '') return { type: 'chunk', time, chunk }
      return { ...run, id, ...name === undefined ? {} : { name }, args: [argumentsDelta] }
    }
    export class AssistantStreamAccumulator {
      #records = []
      push(timed) { this.#records.push(toRecord(timed)) }
      snapshot() { return this.#records }
    }`,
  ],
  ['dsh-experimental-agent-team', '@deepseek-ai/dsh-brand', 'export const brandString = s => s'],
]

registerHooks({
  resolve(specifier, context, next) {
    const standIn = STAND_INS.find(
      ([importer, name]) => name === specifier && context.parentURL?.includes(`/@deepseek-ai/${importer}/`),
    )
    if (!standIn) return next(specifier, context)
    return { url: `data:text/javascript,${encodeURIComponent(standIn[2])}`, shortCircuit: true }
  },
})

const { Context } = await load('cordis')
const { default: SessionStore, KNOWN_SESSION_EVENT_TYPES } = await load('dsh-session')
const { default: JsonlPersistence } = await load('dsh-session-persistence-jsonl')
const { SessionFormatEventCollector } = await load('dsh-session-format')
const { sessionFormatCatalog } = await load('dsh-session-format-catalog')
const { restoreReleasedV2Artifact } = await load('dsh-session-format-v1-to-v2')
const { sessionFormatV2ToV3, releasedV3SessionFormatCodec, restoreReleasedV3Artifact } =
  await load('dsh-session-format-v2-to-v3')

/** Runs `use` against a freshly started storage service of the v0 host. */
export async function withHost<T>(
  root: string,
  use: (host: Persistence) => Promise<T>,
  config: object = {},
): Promise<T> {
  const ctx = new Context()
  try {
    await ctx.plugin(SessionStore)
    await ctx.plugin(JsonlPersistence, { root, ...config })
    return await use(ctx.sessionPersistence)
  } finally {
    await ctx.fiber.dispose()
  }
}

/** The plain text of each frame. A last frame that is cut off yields what it still can. */
export function readFrames(file: string): Buffer[] {
  const bytes = fs.readFileSync(file)
  if (!file.endsWith('.zstd')) return [bytes]
  const frames: Buffer[] = []
  for (let at = 0; at < bytes.length; ) {
    const { buffer, engine } = zstdDecompressSync(bytes.subarray(at), { info: true })
    if (engine.bytesWritten === 0) break
    frames.push(buffer)
    at += engine.bytesWritten
  }
  return frames
}

/** Parsed lines, header first, without an unterminated last line. */
export function readRows(file: string): Row[] {
  const lines = Buffer.concat(readFrames(file)).toString().split('\n')
  return lines.slice(0, -1).map((line) => JSON.parse(line))
}

/** Rows of v0, v1 or v2 through the migrations to v2. A production read is `recoverable`. */
export async function toV2(
  [header, ...rows]: Row[],
  recovery: 'recoverable' | 'strict' = 'recoverable',
): Promise<Artifact> {
  const restore = sessionFormatCatalog.createRestore(header, { recovery, validation: 'transformed' })
  for (const row of rows) restore.decodeRow(row)
  const artifact = restore.finish()
  // The catalogue leaves input that is already v2 to the Session package, so the v2 rules are applied here.
  return header?.version === 2 ? restoreReleasedV2Artifact(artifact, KNOWN_SESSION_EVENT_TYPES) : artifact
}

/** The rows that a v2 host stores. */
export function encodeV2({ header, inheritedEventCount, events }: Artifact): Row[] {
  const rows = events.map((event) => sessionFormatCatalog.encodeCurrentEvent(event))
  return [sessionFormatCatalog.encodeCurrentHeader(header, inheritedEventCount), ...rows]
}

/** The chain of 0.1.3 cannot hold the step to v3, so its stage is driven directly. */
export async function toV3(v2: Artifact): Promise<Artifact> {
  const header = sessionFormatV2ToV3.migrateHeader(v2.header)
  const stage = sessionFormatV2ToV3.createStage({
    sourceHeader: v2.header,
    targetHeader: header,
    sourceInheritedEventCount: v2.inheritedEventCount,
    sourceKind: 'decoded',
  })
  const out = new SessionFormatEventCollector()
  for (const event of v2.events) stage.transformEvent(event, out)
  const inheritedEventCount = stage.finish(out)
  const known = new Set([
    ...KNOWN_SESSION_EVENT_TYPES,
    'system/message',
    'tool/ptc-dispatch',
    'tool/ptc-dispatch-start',
  ])
  return restoreReleasedV3Artifact({ header, inheritedEventCount, events: out.values }, known)
}

const NEWER_TYPES = [
  'system/message',
  'tool/ptc-dispatch',
  'tool/ptc-dispatch-start',
  'subagent/catalog',
  'model/selection',
  'subagent/model-selection-policy',
  'assistant/attempt',
  'session-log-deepseek/delivery-accepted',
  'deliverables/presented',
  'workspace/changes',
  'image/offload',
  'working-directory/change',
  'job/registered',
  'job/settled',
]

/** Stored v3 rows through the v3 codec and its relationship rules. */
export async function restoreV3([header, ...rows]: Row[]): Promise<Artifact> {
  const decoder = releasedV3SessionFormatCodec.createDecoder(header, 'strict')
  const events: Row[] = []
  const sink = { emitEvent: (event: Row) => events.push(event), emitRun() {} }
  for (const row of rows) decoder.decodeRow(row, sink)
  const inheritedEventCount = decoder.finish(sink)
  return restoreReleasedV3Artifact(
    { header: decoder.header, inheritedEventCount, events },
    new Set([...KNOWN_SESSION_EVENT_TYPES, ...NEWER_TYPES]),
  )
}

const V3_PLUGIN: Record<string, string> = {
  'system-prompt': '@deepseek-ai/dsh-system-prompt',
  'compact-checkpoint': 'compact',
  'dsh-session-title-llm': 'dsh-session-title-llm',
}

function respelled(key: string, value: any): unknown {
  if (key === 'source' && value?.kind === 'plugin')
    throw new Error('format v4 message requires a producer-owned source kind')
  if (key === 'source' && V3_PLUGIN[value?.kind]) return { ...value, kind: 'plugin', plugin: V3_PLUGIN[value.kind] }
  if (key !== 'message' || value?.role !== 'tool') return value
  const { toolCallId, isError, content, ...rest } = value
  return { ...rest, role: 'user', content: [{ type: 'tool-result', toolCallId, content, isError }] }
}

/** No package of v4 is published, so v4 rows meet the relationship rules in the spelling of v3. */
function spellAsV3([header, ...rows]: Row[]): Row[] {
  for (const row of rows) {
    if (row.type === 'tool/result' && row.data.message?.role !== 'tool')
      throw new Error(`format v4 tool/result at seq ${row.seq} requires a tool-role message`)
  }
  return [{ ...header, version: 3 }, ...rows.map((row) => JSON.parse(JSON.stringify(row, respelled)))]
}

/** Rows of any format through every published rule on the way to the newest host. Throws the first refusal. */
export async function restoreAny(rows: Row[]): Promise<Artifact> {
  const { version } = rows[0] as Row
  return version <= 2 ? toV3(await toV2(rows, 'strict')) : restoreV3(version === 3 ? rows : spellAsV3(rows))
}

/** Folds events through the Team projection. The `failure` of its state is the first refusal. */
export async function foldTeam(id: string, events: Row[]): Promise<{ members: Row[]; failure?: string }> {
  const projection = new URL('lib/types/projection.js', urlOf('dsh-experimental-agent-team/package.json'))
  const { teamProjectionDefinition: team } = await import(projection.href)
  return events.reduce((state, event) => team.apply(state, event), team.init({ id })) as { members: Row[] }
}
