import type { SeqRange } from '../log/events.ts'
import { phrase } from '../text/phrase.ts'
import { seqRange } from '../text/words.ts'

export const cameBack = phrase<{ copy: string; turns: SeqRange[] }>('copy/came-back', ({ copy, turns }) => {
  const numbers = turns.map(seqRange)
  const isOne = turns.length === 1 && turns[0]?.[0] === turns[0]?.[1]
  return turns.length === 0
    ? { en: `Events outside any turn are restored from ${copy}.`, zh: `从 ${copy} 找回不属于任何一轮的事件。` }
    : {
        en: `Missing events of ${isOne ? 'turn' : 'turns'} ${numbers.join(', ')} are restored from ${copy}.`,
        zh: `从 ${copy} 找回第 ${numbers.join('、')} 轮缺失的事件。`,
      }
})

export const attachmentsCameBack = phrase<{ count: number }>('copy/attachments', ({ count }) => ({
  en: `${count} attached ${count === 1 ? 'file is' : 'files are'} restored from a copy.`,
  zh: `从副本找回 ${count} 个附件文件。`,
}))

export const wentAnotherWay = phrase<{ copy: string }>('copy/diverged', ({ copy }) => ({
  en: `The conversation continues differently in ${copy}, so the turns that differ are not taken. \`import\` keeps them as a session of their own.`,
  zh: `该会话在 ${copy} 中有不同的后续，因此不取用不一致的轮次。\`import\` 可以把它们保存为单独的会话。`,
}))

export const gaveNothing = phrase<{ copy: string }>('copy/gave-nothing', ({ copy }) => ({
  en: `Nothing is taken from ${copy}: it has nothing that fits into this session.`,
  zh: `不从 ${copy} 取用任何内容：其中没有可以补入该会话的内容。`,
}))

export const lacksSession = phrase<{ copy: string }>('copy/lacks-session', ({ copy }) => ({
  en: `${copy} does not have this session.`,
  zh: `${copy} 中没有该会话。`,
}))

export const unused = phrase<{ copy: string }>('copy/unused', ({ copy }) => ({
  en: `${copy} has nothing to add to any session of this home.`,
  zh: `${copy} 中没有可以补入这个主目录中任何会话的内容。`,
}))

export const withheld = phrase('copy/withheld', () => ({
  en: 'A copy holds content that you removed with rewind, trim or a similar command. It is left out. `undo` of that command brings it back.',
  zh: '副本中含有你用 rewind、trim 等命令移除过的内容，这些内容不予取用。对该命令执行 `undo` 可以恢复它们。',
}))

export const mayHoldSecret = phrase<{ command: string }>('copy/may-hold-secret', ({ command }) => ({
  en: `A secret was scrubbed from this session, and the restored part may hold it. Scrub it again: ${command}`,
  zh: `该会话曾清除过机密，而找回的内容可能仍含有它。请再次清除：${command}`,
}))

export const notMerged = phrase('copy/not-merged', () => ({
  en: 'A copy holds more of this session, but the host would not accept the log with those events, so they are left out.',
  zh: '副本中有该会话的更多内容，但加入这些事件后宿主将无法接受日志，因此不予取用。',
}))

export const copyWouldHelp = phrase<{ command: string }>('copy/would-help', ({ command }) => ({
  en: `A copy from before the damage would bring back what is missing, now or after more turns: ${command} --from <copy>`,
  zh: `如果有损坏之前的副本，现在或继续对话之后都可以找回缺失的内容：${command} --from <副本>`,
}))

export const backupAway = phrase<{ dir: string }>('copy/backup-away', ({ dir }) => ({
  en: `The backup in ${dir} could not be read, and its disk may not be mounted. When it is back, repair again to take what it holds.`,
  zh: `无法读取 ${dir} 中的备份，所在磁盘可能没有挂载。恢复之后请再次运行 repair，以取回其中的内容。`,
}))
