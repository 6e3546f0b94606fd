import { takeoverOf } from '../../home/database.ts'
import { brief } from '../../json.ts'
import { problem } from '../problem.ts'
import { plainly, rule, WARNING } from '../rule.ts'

const gone = rule<{ name: string; id: string }>({
  id: 'missing-member/gone',
  effect: WARNING,
  message: ({ name, id }) =>
    plainly({
      en: `The log of the member ${name} (${id}) is gone, so it cannot be resumed`,
      zh: `成员 ${name}（${id}）的日志已不存在，因此无法恢复该成员`,
    }),
})

export const missingMember = problem({
  code: 'missing-member',
  title: { en: "A Team member's log is not in this home", zh: '主目录中找不到某个团队成员的日志' },
  cause: {
    en: "The lead was copied without its members, or the member's folder was deleted.",
    zh: '复制负责人会话时没有带上成员，或该成员的文件夹被删除了。',
  },
  cost: {
    en: 'The lead goes on, but every message to that member fails.',
    zh: '负责人可以继续，但发给该成员的消息都会失败。',
  },
  remedy: {
    en: "Put the member's folder back beside the lead's, or take the member off the roster with `delete <lead> --member <name>`.",
    zh: '把该成员的文件夹放回负责人的文件夹旁边，或用 `delete <lead> --member <name>` 把它从成员名单中移除。',
  },
  needsDiagnosis: true,
  pageAdvice: { en: 'Ask the lead to add a new member in its place.', zh: '请让队长添加一个新成员来代替它。' },
  hostErrors: [],
  passes: true,
  watch: ({ replay, home, entry, portable }, report) => ({
    end() {
      if (portable || entry.kind !== 'folder') return
      for (const { id, name, phase } of replay.team.members.values()) {
        if (phase !== 'active' || home.sessions.some((other) => other.id === id) || takeoverOf(home.root, id)) continue
        report(gone, { name: brief(name), id: brief(id) }, { fix: ['members', entry.id] })
      }
    },
  }),
})
