import { problem } from '../problem.ts'
import { watchSlips } from '../support/slips.ts'

export const turnStructure = problem({
  code: 'turn-structure',
  title: { en: 'Turns and steps do not open and close in order', zh: '对话的轮和步骤没有按顺序开始和结束' },
  cause: {
    en: 'A `turn/end` is missing or came early, or a plugin or an importer numbered turns or steps its own way.',
    zh: '`turn/end` 缺失或提前出现，或者插件、导入工具按自己的方式给轮或步骤编了号。',
  },
  cost: {
    en: 'Older hosts open the log, though their token meter may fail on it. A host that migrates the log, and every v4 host, refuses it.',
    zh: '旧版宿主能打开这份日志，但它的 token 计量可能因此出错。需要迁移该日志的宿主以及所有 v4 宿主都会拒绝它。',
  },
  remedy: {
    en: '`repair` inserts or drops the boundary, and numbers turns and steps again.',
    zh: '`repair` 会补上或去掉相应的边界，并为轮和步骤重新编号。',
  },
  hostErrors: [
    /turn\/start (\S+ )?does not (open|close)|turn\/end (\S+ )?(has no matching|does not match|crosses an open step)/,
    /step\/start does not match|(turn|step) must be (positive|a non-negative)|(step\/end|assistant\/\w+|tool\/(call|result)) does not match an open turn and step/,
    /llm\/retry does not match the current turn/,
    /token meter: .{0,80}(has no matching step\/start|arrived before turn)/,
  ],
  watch: (check, report) => watchSlips('turn-structure', check, report),
})
