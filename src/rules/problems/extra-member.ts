import { problem } from '../problem.ts'

export const extraMember = problem({
  code: 'extra-member',
  title: 'A payload has a member that migration does not know',
  cause: 'A plugin or a pre-release added a key, such as `origin` on `permission/preset`. The old host did not mind.',
  cost: 'A newer host refuses to migrate the session.',
  remedy: '`repair` removes the member.',
  hostErrors: [/has unexpected (member|field)/],
  shape: { claims: (issue) => issue.kind === 'extra' },
})
