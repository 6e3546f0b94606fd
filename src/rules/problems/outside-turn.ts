import { problem } from '../problem.ts'
import { watchSlips } from '../support/slips.ts'

export const outsideTurn = problem({
  code: 'outside-turn',
  title: { en: 'An event was written after its turn had closed', zh: '一轮对话结束后又写入了属于它的事件' },
  cause: {
    en: "An edit plugin's message, a late sub-call or an idle prune pass was appended between turns.",
    zh: '编辑类插件的消息、迟到的子调用或空闲时的裁剪操作被追加到了两轮之间。',
  },
  cost: {
    en: 'Older hosts do not check this. A host that migrates the log, and every v4 host, refuses it.',
    zh: '旧版宿主不检查这一点。需要迁移该日志的宿主以及所有 v4 宿主都会拒绝它。',
  },
  remedy: {
    en: '`repair` moves the end of the step or turn behind the late event, so that nothing changes its order or its meaning.',
    zh: '`repair` 会把步骤或轮的结束位置移到迟到的事件之后，各事件的顺序和含义都不变。',
  },
  hostErrors: [/is outside an open turn|(system|developer)\/message does not match an open/],
  watch: (check, report) => watchSlips('outside-turn', check, report),
})
