import { describe, expect, test } from 'vitest'
import { explain, problemCodes } from '../src/operations/explain.ts'
import { cli, copyOfFixture, dsh, scratch } from './support/harness.ts'

describe('errors as the Chinese app shows them', () => {
  test.each([
    ['历史加载失败：corrupt session log: seq gap in committed region at line 60（gateway/internal）', 'seq-gap'],
    ['历史加载失败：turn/start has unexpected field extra（gateway/internal）', 'bad-row'],
    ['历史加载失败：session "a" not found（session/not-found）', 'not-found'],
    ['历史加载失败：something new（gateway/internal）', 'refused'],
    ['本轮运行失败format v4 message requires a producer-owned source kind\nUNKNOWN', 'outdated-plugin'],
    ['历史加载失败：format v4 message requires a producer-owned source kind（gateway/internal）', 'retired-source'],
    [
      '当前会话已被占用，可能是其他正在运行的 DSH 导致的（如其他 dsh web、桌面端），请退出其他正在运行的 DSH 后重试。',
      'session-locked',
    ],
    ['历史加载失败：subagent is unavailable（subagent/not-found）', 'not-resumable'],
    ['历史加载失败：subagent descriptor is corrupt（subagent/catalog-diagnostic）', 'bad-descriptor'],
    ['subagent cannot be resumed (subagent/not-resumable)', 'not-resumable'],
    ['无法加载子智能体', 'not-resumable'],
    ['父会话已离线，无法继续发送；仍可停止当前运行', 'parent-offline'],
    ['模型操作失败：agent-preset/not-found: Unknown agent preset: mine', 'missing-agent-preset'],
    ['本轮运行失败no adapter registered for provider "gone"\nNO_ADAPTER', 'missing-provider'],
    ['Select an available model before sending a message. (session/model-unavailable)', 'missing-provider'],
    ['本轮运行失败输入内容过长CONTEXT_WINDOW_EXCEEDED', 'context-overflow'],
    ['本轮运行失败Attachment object is missing.\nATTACHMENT_NOT_FOUND', 'broken-attachment'],
    ['图片发送失败（ATTACHMENT_CORRUPT），请重新添加图片后再试', 'broken-attachment'],
    ['图片发送失败（ATTACHMENT_WRITE_FAILED），请重新添加图片后再试', 'attachment-refused'],
    ['单张图片不能超过 20MB', 'attachment-refused'],
    ['图片加载失败，点击重试', 'image-not-shown'],
    ['历史加载失败：Session projection read failed（gateway/internal）', 'bad-payload'],
    ['历史加载失败：failed to project session "a": invalid persisted inbox splice（gateway/internal）', 'inbox-splice'],
    ['failed to project session "a": something new', 'refused'],
    ['团队持久记录无效：something new', 'frozen-team'],
  ])('%s', (text, code) => {
    expect(explain(text).code).toBe(code)
  })

  test('the session is read from inside the wrapper, with its own punctuation', () => {
    const text =
      '历史加载失败：history unavailable for session “甲（1）”: seq gap in committed region（gateway/internal）'
    expect(explain(text)).toMatchObject({ session: '甲（1）', host: 'v0' })
  })

  test('a failed turn alone is not guessed at', () => {
    expect(() => explain('本轮运行失败API 密钥无效\nAUTH')).toThrow('is not a problem code')
  })
})

test('the answer is in the language that was asked for', () => {
  expect(explain('session-locked').title).toBe('Another process has the session open')
  expect(explain('session-locked', { lang: 'zh' }).title).toBe('会话正被另一个进程占用')
  for (const { title } of problemCodes({ lang: 'zh' })) expect(title).toMatch(/\p{Script=Han}/u)
})

test.each([
  ['DeepSeek API stream from https://api.deepseek.com failed', 'stream-failed', 'doctor'],
  ['本轮运行失败DeepSeek API stream failed\nTRANSPORT', 'stream-failed', 'doctor'],
  ['token meter: assistant/message at seq 41 has no matching step/start event', 'turn-structure', 'repair --host v4'],
  ['token meter: step/start at seq 9 arrived before turn 1/step 1 ended', 'turn-structure', 'repair --host v4'],
  ['active Service "workspaceController" is unavailable', 'workspaces-unavailable', 'doctor'],
  ['workspaceController is unavailable', 'workspaces-unavailable', 'doctor'],
  ['working-directory: directory does not exist: "/old/shop"', 'missing-cwd', 'doctor'],
  ['DeepSeek Messages request failed (413)', 'context-overflow', 'doctor'],
  ['400 messages.1: `tool_use` ids were found without `tool_result` blocks', 'repeated-failure', 'doctor'],
])('%s is %s', (text, code, fix) => {
  expect(explain(text)).toMatchObject({ code, fix: `dsh-surgeon ${fix}` })
})

describe('a text that we do not know', () => {
  test('is still a failure, which shows what doctor finds', async () => {
    const home = copyOfFixture('demo')
    const { exit: _exit, ...doctor } = await dsh(home, 'doctor')
    expect(await dsh(home, 'explain', 'Something new')).toEqual({
      exit: 2,
      error: { code: 'not-found', message: expect.stringContaining('is not a problem code') },
      doctor,
    })
    const { exit, stdout, stderr } = await cli(['explain', 'Something new', '--home', home])
    expect([exit, stderr]).toEqual([2, expect.stringContaining('is not a problem code')])
    expect(stdout).toContain((await cli(['doctor', '--home', home])).stdout)
  })

  test('needs no home', async () => {
    expect(await dsh(`${scratch()}/absent`, 'explain', 'Something new')).toEqual({
      exit: 2,
      error: { code: 'not-found', message: expect.stringContaining('is not a problem code') },
    })
  })
})
