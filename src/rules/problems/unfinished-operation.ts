import { problem } from '../problem.ts'

/** Raised by the doctor itself, which alone can see the journal. */
export const unfinishedOperation = problem({
  code: 'unfinished-operation',
  title: 'One of our own operations was cut short',
  cause: 'dsh-surgeon was killed, or the machine stopped, between the files of one operation.',
  cost: 'Each log is whole, but some files have the change and some do not, a change of permissions included.',
  remedy: 'The next command that writes, such as `repair`, first completes the operation or rolls it back.',
  hostErrors: [],
})
