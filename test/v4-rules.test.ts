// No v4 host package is published, so these cases were written from its source. Each rule has a log that passes and one that fails.
import { expect, test } from 'vitest'
import { writeLog } from '../fixtures/builder/files.ts'
import { replacing, resultMessage, richStory, Story, text } from '../fixtures/builder/story.ts'
import { dsh, scratch } from './support/harness.ts'

type Last = (type: string) => any
/** Edits a healthy log, which ends inside an open step, so that it keeps the rule or breaks it. */
type Rule = [name: string, code: string, format: number, edit: (story: Story, keeps: boolean, last: Last) => unknown]

const AT = { turn: 4, step: 1 }
const APPEND = { surfaceOp: 'append' }
const MARKER = 'session-log-deepseek/delivery-accepted'
const IMAGE = {
  type: 'image',
  attachment: { attachmentId: 'a', mediaType: 'image/png', bytes: 1, width: 1, height: 1 },
}
const user = (content: any, source: any = { kind: 'user' }) => ({ id: 'u', role: 'user', content, source })
const addition = (toolName = 'bash', more = {}) => [{ type: 'tool-addition', toolName, ...more }]
const developer = (story: Story, content: any, data = {}, role = 'developer') =>
  story.emit(
    'developer/message',
    { ...AT, ...data, message: { id: 'd', role, content, source: { kind: 'plugin:acme' } } },
    APPEND,
  )
const catalog = (more = {}) => ({
  version: 0,
  childId: 'c',
  childCreatedAt: 1,
  mode: 'continuable',
  label: 'l',
  ...more,
})

function notStarted(story: Story, id: (seq: number) => string): void {
  const block = { type: 'tool-call', id: 'c9', name: 'bash', arguments: '{}' }
  story.emit(
    'assistant/message',
    {
      ...AT,
      stream: [],
      message: { id: 'a', role: 'assistant', content: [block], source: { kind: 'model', provider: 'p', model: 'm' } },
    },
    APPEND,
  )
  const error = { name: 'ToolNotStartedError', code: 'TOOL_NOT_STARTED' }
  story.emit(
    'tool/result',
    { ...AT, message: resultMessage(4, id(story.nextSeq), 'c9', 'Not run.', true), error },
    APPEND,
  )
}

function prune(story: Story, target: any, edit: (data: any) => unknown, seq = target.seq): void {
  const data = structuredClone(target.data)
  edit(data)
  story.emit('tool/result', data, { sourceEventSeqs: [seq], surfaceOp: replacing(4, seq, seq) })
}

const RULES: Rule[] = [
  [
    'V1 retired dispatch type',
    'unknown-event',
    4,
    (s, ok) => s.emit('tool/code-dispatch', {}, ok ? { ignorable: true } : {}),
  ],
  [
    'V2 header.system',
    'bad-payload',
    4,
    (_, ok, last) => ok || Object.assign(last('request/header').data.header, { system: 'x' }),
  ],
  [
    'V3 plugin source',
    'retired-source',
    4,
    (s, ok) =>
      s.emit('user/message', user(text('x'), ok ? { kind: 'plugin:a' } : { kind: 'plugin', plugin: 'a' }), APPEND),
  ],
  [
    'V3 in the inbox',
    'retired-source',
    4,
    (s, ok) =>
      s.emit('agent/inbox/spliced', {
        target: 'next-step',
        start: 0,
        inserted: [user(text('x'), ok ? undefined : { kind: 'plugin', plugin: 'a' })],
      }),
  ],
  [
    'V4 result wrapper',
    'message-shape',
    4,
    (s, ok) =>
      s.emit('user/message', user(ok ? text('x') : [{ type: 'tool-result', toolCallId: 'c', content: [] }]), APPEND),
  ],
  [
    'V5 tool role',
    'message-shape',
    4,
    (_, ok, last) => ok || Object.assign(last('tool/result').data.message, { role: 'user' }),
  ],
  [
    'V5 error metadata',
    'message-shape',
    4,
    (_, ok, last) =>
      Object.assign(last('tool/result').data, {
        error: { name: 'E', code: 'E' },
        message: { ...last('tool/result').data.message, isError: ok },
      }),
  ],
  [
    'V6 fork result',
    'not-started-result',
    4,
    (s, ok) => notStarted(s, (seq) => `forked-tool-result-c9-${ok ? seq : seq - 1}`),
  ],
  [
    'V7 system role',
    'message-shape',
    4,
    (_, ok, last) => ok || Object.assign(last('system/message').data.message, { role: 'user' }),
  ],
  [
    'V8 headerSeq without additions',
    'message-shape',
    4,
    (s, ok, last) => developer(s, text('x'), ok ? {} : { headerSeq: last('request/header').seq }),
  ],
  ['V9 developer role', 'message-shape', 4, (s, ok) => developer(s, text('x'), {}, ok ? 'developer' : 'user')],
  [
    'V9 tool change elsewhere',
    'message-shape',
    4,
    (s, ok) => s.emit('user/message', user(ok ? text('x') : addition()), APPEND),
  ],
  [
    'V10 inline definition',
    'message-shape',
    4,
    (s, ok, last) => developer(s, addition('bash', ok ? {} : { tool: {} }), { headerSeq: last('request/header').seq }),
  ],
  [
    'V10 deferLoading',
    'message-shape',
    4,
    (_, ok, last) => Object.assign(last('request/header').data.header.tools[0], { deferLoading: ok }),
  ],
  [
    'L1 source kind',
    'retired-source',
    4,
    (s, ok) => s.emit('user/message', user(text('x'), { kind: ok ? 'a' : '' }), APPEND),
  ],
  [
    'L2 throughSeq',
    'delivery-marker',
    4,
    (s, ok) => s.emit(MARKER, { sessionId: s.header.id, throughSeq: s.nextSeq - Number(ok), sessionFormatVersion: 4 }),
  ],
  [
    'L3 marker of another session',
    'delivery-marker',
    4,
    (s, ok) => s.emit(MARKER, { sessionId: 'other', throughSeq: 1, sessionFormatVersion: ok ? 3 : 4 }),
  ],
  [
    'L4 catalog fact',
    'child-catalog',
    4,
    (s, ok) => s.emit('subagent/catalog', catalog({ version: Number(ok), mode: 'unknown' })),
  ],
  [
    'L4 one entry a child',
    'child-catalog',
    4,
    (s, ok) => [s.emit('subagent/catalog', catalog()), s.emit('subagent/catalog', catalog(ok ? { childId: 'd' } : {}))],
  ],
  [
    'L37 added tool is defined',
    'broken-reference',
    4,
    (s, ok, last) => developer(s, addition(ok ? 'bash' : 'lint'), { headerSeq: last('request/header').seq }),
  ],
  [
    'L37 headerSeq names a header',
    'broken-reference',
    4,
    (s, ok, last) => developer(s, addition(), { headerSeq: last('request/header').seq + Number(!ok) }),
  ],
  ['U1 unknown type', 'unknown-event', 4, (s, ok) => s.emit('acme/note', {}, ok ? { ignorable: true } : {})],
  [
    'U2 fallback reason',
    'bad-payload',
    4,
    (_, ok, last) => Object.assign(last('request/header').data, { reason: ok ? 'resume' : 'fallback' }),
  ],
  [
    'U3 empty tools',
    'message-shape',
    4,
    (_, ok, last) => Object.assign(last('request/header').data.header, { tools: ok ? undefined : [] }),
  ],
  ['U4 surface keys on a record', 'bad-row', 4, (s, ok) => s.emit('plan/mode', { active: true }, ok ? {} : APPEND)],
  [
    'U5 exact replacement',
    'bad-row',
    4,
    (s, ok) => ok || Object.assign(s.events.find(({ surfaceOp }) => surfaceOp?.op).surfaceOp, { why: 1 }),
  ],
  [
    'U6 empty citation',
    'broken-reference',
    4,
    (s, ok) => s.emit('user/message', user(text('x')), { ...APPEND, sourceEventSeqs: ok ? [1] : [] }),
  ],
  [
    'U7 message id',
    'message-shape',
    4,
    (s, ok) => s.emit('user/message', { ...user(text('x')), id: ok ? 'u' : '' }, APPEND),
  ],
  [
    'U8 system source',
    'message-shape',
    4,
    (_, ok, last) => ok || Object.assign(last('system/message').data.message.source, { kind: 'plugin:a' }),
  ],
  [
    'U8 model source',
    'message-shape',
    4,
    (_, ok, last) => ok || Object.assign(last('assistant/message').data.message.source, { model: '' }),
  ],
  [
    'T1 effort',
    'bad-payload',
    4,
    (_, ok, last) => Object.assign(last('request/header').data.header.config, { reasoningEffort: ok ? 'high' : '' }),
  ],
  [
    'T2 adapterDefaults',
    'bad-payload',
    4,
    (_, ok, last) =>
      Object.assign(last('request/header').data.header, {
        adapterDefaults: { maxTokens: true },
        config: { provider: 'deepseek-official', model: 'm', maxTokens: ok ? 9 : undefined },
      }),
  ],
  [
    'T3 stream',
    'message-shape',
    4,
    (_, ok, last) => Object.assign(last('assistant/message').data, { stream: ok ? [] : undefined }),
  ],
  [
    'T4 a result replaces a result',
    'broken-reference',
    4,
    (s, ok, last) => prune(s, last('tool/result'), () => {}, last(ok ? 'tool/result' : 'assistant/message').seq),
  ],
  [
    'T5 only its content',
    'broken-reference',
    4,
    (s, ok, last) =>
      prune(s, last('tool/result'), ({ message }) =>
        Object.assign(message, ok ? { content: text('less') } : { isError: true }),
      ),
  ],
  [
    'T6 image offload',
    'broken-reference',
    4,
    (s, ok) =>
      s.emit('image/offload', {
        targets: [{ seq: s.emit('user/message', user([IMAGE]), APPEND) - Number(!ok), imageIndexes: [0] }],
      }),
  ],
  [
    'M23 developer/message in v3',
    'unknown-event',
    3,
    (s, ok) => s.emit('developer/message', {}, ok ? { ignorable: true } : {}),
  ],
  [
    'M24 nested result',
    'message-shape',
    3,
    (_, ok, last) =>
      ok ||
      last('tool/result').data.message.content[0].content.push({ type: 'tool-result', toolCallId: 'x', content: [] }),
  ],
  [
    'M25 plugin name',
    'source-members',
    3,
    (s, ok) => s.emit('user/message', user(text('x'), { kind: 'plugin', plugin: ok ? 'a' : 1 }), APPEND),
  ],
  [
    'M26 deferLoading in v3',
    'message-shape',
    3,
    (_, ok, last) => ok || Object.assign(last('request/header').data.header.tools[0], { deferLoading: true }),
  ],
  [
    'M28 marker of the next format',
    'delivery-marker',
    3,
    (s, ok) => s.emit(MARKER, { sessionId: s.header.id, throughSeq: 1, sessionFormatVersion: ok ? 3 : 4 }),
  ],
  [
    'P1 stream expands',
    'stream-mismatch',
    3,
    (_, ok, last) =>
      ok ||
      last('assistant/message').data.stream.unshift({ type: 'text-chunks', time0: 1, index: 0, dt: [1], texts: [''] }),
  ],
  [
    'P2 stream agrees',
    'stream-mismatch',
    3,
    (_, ok, last) =>
      Object.assign(
        last('assistant/message').data,
        { usage: { inputTokens: 1, outputTokens: 1 } },
        ok && { stream: [] },
      ),
  ],
  [
    'X1 inbox range',
    'inbox-splice',
    4,
    (s, ok) => s.emit('agent/inbox/spliced', { target: 'next-step', start: Number(!ok), inserted: [user(text('x'))] }),
  ],
  ['X2 catalog keys', 'child-catalog', 4, (s, ok) => s.emit('subagent/catalog', catalog(ok ? {} : { colour: 'red' }))],
  [
    'X3 route policy',
    'route-policy',
    4,
    (s, ok) => s.emit('subagent/model-selection-policy', { allowedModels: ok ? [{ provider: 'p', model: 'm' }] : [] }),
  ],
  ['X4 selection', 'bad-payload', 4, (s, ok) => s.emit('model/selection', { provider: 'p', model: ok ? 'm' : '' })],
  ['X6 auto', 'dangling-preset', 4, (s, ok) => s.preset('auto').preset(ok ? 'unheard-of' : 'auto', 'ask')],
]

async function errorsAfter(format: number, edit: (story: Story, last: Last) => unknown, ...argv: string[]) {
  const story = richStory(format)
  story.emit('turn/start', { turn: AT.turn })
  story.emit('step/start', AT)
  edit(story, (type) => story.events.findLast((event) => event.type === type))
  const home = scratch()
  writeLog(home, story)
  const codes = async (command: string[]) =>
    (await dsh(home, ...command, ...argv)).sessions[0].findings
      .filter(({ severity }) => severity === 'error')
      .map(({ code }) => code)
  return { found: await codes(['doctor']), left: await codes(['repair', '--yes']) }
}

test.each(RULES)('%s', async (_, code, format, edit) => {
  const verdict = (keeps: boolean) => errorsAfter(format, (story, last) => edit(story, keeps, last), '--host', 'v4')
  expect((await verdict(true)).found).toEqual([])
  expect(await verdict(false)).toEqual({ found: [code], left: [] })
})

test('M27 a v3 catalog entry must agree with the child', async () => {
  const verdicts: boolean[] = []
  for (const offset of [0, 1]) {
    const home = scratch()
    const lead = new Story(3, 'session-lead')
    const child = lead.spawn('child', 'helper')
    child.header.createdAt += offset
    for (const log of [lead, child]) writeLog(home, log)
    verdicts.push((await dsh(home, 'doctor', 'lead', '--host', 'v4')).sessions[0].opens)
  }
  expect(verdicts).toEqual([true, false])
})

test.each([
  ['job/registered', '0.1.7', ['unknown-event']],
  ['job/registered', 'v4', []],
  ['session/something-new', 'v4', []],
  ['session/something-new', '0.1.7', ['unknown-event']],
])('the type %s on host %s gives the errors %j', async (type, host, codes) => {
  expect((await errorsAfter(4, (story) => story.emit(type, {}), '--host', host)).found).toEqual(codes)
})
