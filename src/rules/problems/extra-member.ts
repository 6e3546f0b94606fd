import { COSTS, problem } from '../problem.ts'

export const extraMember = problem({
  code: 'extra-member',
  title: { en: 'A payload has a member that migration does not know', zh: '某条记录含有迁移时无法识别的字段' },
  cause: {
    en: 'A plugin or a pre-release added a key, such as `origin` on `permission/preset`. The old host did not mind.',
    zh: '插件或预发布版本添加了字段，例如 `permission/preset` 上的 `origin`。旧版宿主并不在意。',
  },
  cost: COSTS.notMigrated,
  remedy: { en: '`repair` removes the member.', zh: '`repair` 会删除该字段。' },
  hostErrors: [/has unexpected (member|field)/],
  shape: { claims: (issue) => issue.kind === 'extra' },
})
